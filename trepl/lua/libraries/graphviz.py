"""Drawing a graph, for `graph.dot`."""

import shutil
import subprocess
import warnings
from pathlib import Path

from trepl.lua.errors import ArgError


def draw(name: str) -> None:
    """Make name.svg from name.dot, if Graphviz is installed."""
    if program := shutil.which("dot"):
        source = Path(f"{name}.dot").read_bytes()
        done = subprocess.run([program, "-Tsvg"], input=source, capture_output=True)
        if done.returncode:
            raise ArgError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
        Path(f"{name}.svg").write_bytes(done.stdout)
    else:
        warnings.warn(f"only {name}.dot is written: install Graphviz for an .svg", stacklevel=1)
