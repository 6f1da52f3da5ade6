"""Seconds from Python's launch until `torch` and a library built on it are imported."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from tests.libraries.environment import run_pytorch, run_trepl

# Both sides get the same copies of the libraries. Those that load lazily are asked for a class.
STATEMENTS = {
    "torchvision": "import torchvision.transforms.v2",
    "transformers": "from transformers import AutoTokenizer, LlamaForCausalLM",
    "peft": "import peft",
    "timm": "import timm",
    "einops": "import einops.layers.torch",
    "torchmetrics": "import torchmetrics",
    "torchinfo": "import torchinfo",
    "Lightning": "import lightning",
}
Launcher = Callable[..., subprocess.CompletedProcess[str]]
LAUNCHERS: dict[str, Launcher] = {
    "trepl": run_trepl,
    "PyTorch": run_pytorch,
    "control": run_pytorch,
}


def seconds_to_import(run: Launcher, statement: str) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, PYTHONDONTWRITEBYTECODE=""),  # As after an install by pip.
    ):
        program = Path(folder, "program.py")
        program.write_text(f"import time, torch\n{statement}\nprint(time.time())\n")
        start = time.time()
        done = run(program, cwd=folder)
    assert done.returncode == 0, done.stderr
    return float(done.stdout.split()[-1]) - start
