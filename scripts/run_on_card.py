"""Run the tests on a real card: `python3 -m scripts.run_on_card [--sanitize] [PYTEST ARGS]`.

The machine needs a C compiler, SciPy and a CUDA build of PyTorch. The rest comes from the
wheels that `--prepare` has put in build/wheels/, without a network or a change to its Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = str(sys.implementation.cache_tag)
WHEELS = ROOT / "build" / "wheels" / PYTHON
RESULTS = ROOT / "build" / "card"
INSTALLED = RESULTS / PYTHON

TESTS = (
    "tests/gpu",
    "tests/torch/cuda",
    "tests/opdb/test_opdb.py",
    "tests/torch/optim",
    "tests/engine",
    "tests/torch/autograd",
    "tests/torch/nn",
    "tests/torch/amp",
)
# No test here shows a widget, and PyTorch brings NVRTC with the runtime's headers.
NOT_CARRIED = ("ipywidgets", "nvidia-")
CARRIED = (
    *("pytest", "pytest-xdist", "hypothesis", "expecttest", "pexpect", "psutil", "pyte"),
    *("nvidia-cuda-cccl==13.0.*", "nvidia-cuda-crt==13.0.*"),
)
MODULES = ("pycuda", "pytest", "xdist", "hypothesis", "expecttest", "ml_dtypes", "platformdirs")
SANITIZER = (
    "compute-sanitizer",
    "--error-exitcode=1",
    "--report-api-errors=no",  # Some tests run out of memory on purpose.
    "--target-processes=application-only",
)

BUILD_PYCUDA = """
import pathlib, sys
from trepl.gpu.install import pip, pycuda_build
pycuda_build.build_wheel(pip.Pip(pathlib.Path(sys.argv[1])), 12)  # It suits later drivers too.
"""
PROBE = """
import sys, torch, trepl
if not torch.cuda.is_available():
    sys.exit(f"PyTorch {torch.__version__} finds no GPU")
x = trepl.ones(8, 8, device="cuda")
assert (x @ x).sum().item() == 512
print(f"{trepl.cuda.get_device_name()}, PyTorch {torch.__version__}, Python {sys.version}")
"""


def python(*arguments: str | Path, under: tuple[str, ...] = (), **environment: str) -> None:
    command = [*under, sys.executable, *arguments]
    if status := subprocess.run(command, cwd=ROOT, env=os.environ | environment).returncode:
        sys.exit(status)


def pip(*arguments: str | Path) -> None:
    python(
        "-m",
        "pip",
        "--quiet",
        "--disable-pip-version-check",
        *arguments,
        PIP_ROOT_USER_ACTION="ignore",
    )


def prepare() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [each for each in project["dependencies"] if not each.startswith(NOT_CARRIED)]
    with tempfile.TemporaryDirectory() as scratch:
        pycuda = list(WHEELS.glob("pycuda-*.whl"))
        if not pycuda:
            pip("install", "--no-compile", "--target", Path(scratch, "site"), *needs)
            # PyCUDA's build imports NumPy too, and its own PYTHONPATH is this folder.
            pip("install", "--no-compile", "--target", Path(scratch, "tools"), "numpy")
            python("-c", BUILD_PYCUDA, scratch, PYTHONPATH=f"{scratch}/site", TREPL_NATIVE="0")
            pycuda = list(Path(scratch).glob("pycuda-*.whl"))
        for older in set(WHEELS.glob("*.whl")) - set(pycuda):
            older.unlink()
        pip("download", "--only-binary=:all:", "--dest", WHEELS, *pycuda, *needs, *CARRIED)
    for wheel in WHEELS.glob("numpy-*.whl"):  # The machine's own suits its PyTorch.
        wheel.unlink()
    size = sum(wheel.stat().st_size for wheel in WHEELS.glob("*.whl"))
    print(f"Copy the checkout with {WHEELS.relative_to(ROOT)} ({size / 2**20:.0f} MiB).")


def install_wheels() -> None:
    if wheels := sorted(WHEELS.glob("*.whl")):
        pip("install", "--no-index", "--no-deps", "--upgrade", "--target", INSTALLED, *wheels)
    elif missing := [name for name in MODULES if find_spec(name) is None]:
        version = "python{}.{}".format(*sys.version_info)
        sys.exit(
            f"This Python lacks {', '.join(missing)}, and {WHEELS.relative_to(ROOT)} has no wheels."
            f"\nOn a machine with a network, run `{version} -m scripts.run_on_card --prepare`,"
            " and copy that folder here."
        )
    if missing := [name for name in ("torch", "scipy") if find_spec(name) is None]:
        sys.exit(f"This Python lacks {' and '.join(missing)}, which the tests compare with.")


def run_tests(sanitize: bool, arguments: list[str]) -> None:
    path = [str(ROOT), str(INSTALLED), os.environ.get("PYTHONPATH")]
    os.environ.update(
        PYTHONPATH=os.pathsep.join(filter(None, path)),
        TREPL_GPU="cuda",
        OMP_NUM_THREADS="1",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",  # The machine's own plugins are none of ours.
    )
    os.environ.pop("CI", None)  # Those that need two cards may skip.
    python("scripts/build_native.py", "--best")
    python("-c", PROBE)

    workers = min(len(os.sched_getaffinity(0)), 16)  # Each has a context, of about 0.5 GB.
    python(
        *("-m", "pytest", "-p", "xdist", "-p", "tests.card", "-m", "not exhaustive"),
        *("-n", "0" if sanitize else str(workers), "--dist=worksteal"),
        *("-o", f"testpaths={' '.join(TESTS)}", "--continue-on-collection-errors"),
        *("-q", "--tb=short", "--durations=5", f"--junitxml={RESULTS / 'results.xml'}"),
        *arguments,
        under=SANITIZER if sanitize else (),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--prepare", action="store_true", help="fetch and build the wheels")
    parser.add_argument("--sanitize", action="store_true", help="run under compute-sanitizer")
    options, pytest_arguments = parser.parse_known_args()
    if options.prepare:
        prepare()
    else:
        install_wheels()
        run_tests(options.sanitize, pytest_arguments)


if __name__ == "__main__":
    main()
