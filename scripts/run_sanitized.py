"""Run the C code's tests under AddressSanitizer and UBSan. Further arguments go to pytest.

They run in a copy of the checkout, in build/sanitized/, so the ordinary build is left alone.
Without GCC's sanitizers it says so and runs nothing, which fails only in CI.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.build_native import ROOT

COPY = ROOT / "build" / "sanitized"
WHOLE = (
    *("tests/cpu", "tests/native", "tests/engine/dispatch"),
    *(f"tests/gpu/emulator/test_{name}.py" for name in ("language", "memory_instructions")),
    *(f"tests/gpu/emulator/test_{name}.py" for name in ("integers", "floats", "mma", "packed")),
)
SAMPLED = {
    "tests/engine/autograd/test_graph.py": 40,
    "tests/engine/autograd/test_inplace_writes.py": 40,
    "tests/torch/autograd": 40,
    "tests/opdb/test_opdb.py": 60,
    "tests/gpu/emulator/test_counters.py": 8,
    "tests/torch/cuda/test_races.py": 20,
    "tests/torch/cuda/test_unset.py": 10,
}

_FLAGS = "-O1 -g1 -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all"
# ASan looks for the C++ runtime as it starts, and PyTorch's first exception would come too late.
_PRELOADED = ("libasan.so", "libstdc++.so.6")
_SETTINGS = {
    "TREPL_NATIVE": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONMALLOC": "malloc",  # Python's own allocator would hide the ends of small blocks.
    # Python frees little at exit, and some tests ask for more memory than there is. An abort
    # makes pytest print the Python stack.
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:abort_on_error=1",
    "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
}


def _gcc_library(name: str) -> str | None:
    if sys.platform != "linux" or not shutil.which("gcc"):
        return None
    found = subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
    return found if os.path.isabs(found) else None


def _build() -> None:
    """The copy keeps its objects, so that only what has changed is compiled again."""
    for folder in ("trepl", "tests", "scripts"):
        shutil.rmtree(COPY / folder, ignore_errors=True)
        shutil.copytree(ROOT / folder, COPY / folder, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(ROOT / "pyproject.toml", COPY)
    command: list[str | Path] = [sys.executable, COPY / "scripts/build_native.py", "--best"]
    settings = {"CC": "gcc", "CFLAGS": _FLAGS, "TREPL_NATIVE": "1"}
    if status := subprocess.run(command, env=os.environ | settings).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    _, pytest_arguments = parser.parse_known_args()
    if missing := [name for name in (*_PRELOADED, "libubsan.so") if not _gcc_library(name)]:
        print(f"The sanitized tests were skipped: they need Linux and GCC's {missing[0]}.")
        sys.exit(os.environ.get("CI") == "true")
    _build()
    command = [
        *(sys.executable, "-m", "pytest", "-o", f"testpaths={' '.join([*WHOLE, *SAMPLED])}"),
        *(f"--at-most={path}={count}" for path, count in SAMPLED.items()),
        "--capture=sys",  # Else a report would be lost with the process that it ends.
        *("-m", "not exhaustive"),
        *pytest_arguments,
    ]
    preloaded = " ".join(filter(None, map(_gcc_library, _PRELOADED)))
    settings = _SETTINGS | {"LD_PRELOAD": preloaded, "PYTHONPATH": str(COPY)}
    sys.exit(subprocess.run(command, cwd=COPY, env=os.environ | settings).returncode != 0)


if __name__ == "__main__":
    main()
