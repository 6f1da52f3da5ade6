"""Run the GPU tests on a real card: `python3 -m scripts.run_on_card [--sanitize] [PYTEST ARGS]`.

It needs PyTorch and a CUDA compiler. PyCUDA, pytest and the rest are taken from
build/wheels/ if that exists (see build_pycuda.py), without a network or a change to this Python.
"""

import argparse
import os
import subprocess
import sys
from importlib.util import find_spec

from scripts.build_pycuda import PYTHON, ROOT, TEST_NEEDS, WHEELS, install

INSTALLED = ROOT / "build" / "card" / PYTHON
TESTS = (
    "tests/gpu",
    "tests/engine",
    "tests/torch/autograd",
    "tests/torch/cuda/test_kernels.py",
    "tests/torch/nn",
)
WITHOUT_A_CARD = ("card", "compilation", "emulator", "modes")
SANITIZER = (
    "compute-sanitizer",
    "--error-exitcode=1",
    "--report-api-errors=no",  # Some tests run out of memory on purpose.
    "--target-processes=application-only",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--sanitize", action="store_true", help="run under compute-sanitizer")
    options, pytest_arguments = parser.parse_known_args()

    missing = [name for name in ("pycuda", *TEST_NEEDS) if find_spec(name) is None]
    if missing and WHEELS.is_dir() and not INSTALLED.is_dir():
        install(INSTALLED, *missing)
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(INSTALLED)]))
    command = [
        *(SANITIZER if options.sanitize else ()),
        *(sys.executable, "-m", "pytest", "-o", f"testpaths={' '.join(TESTS)}"),
        *(f"--ignore=tests/gpu/test_{name}.py" for name in WITHOUT_A_CARD),
        *pytest_arguments,
    ]
    environment = os.environ | {"TREPL_GPU": "cuda", "PYTHONPATH": path}
    sys.exit(subprocess.run(command, cwd=ROOT, env=environment).returncode)


if __name__ == "__main__":
    main()
