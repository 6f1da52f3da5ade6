"""Build PyCUDA from its sdist, for this Python, on a machine that need not have a GPU.

The wheels of PyCUDA and its dependencies go to build/wheels/, and are installed under
build/pycuda/, where the tests look for them. A second run does nothing, unless --offline.
Without the tools that the build needs it says so and builds nothing, and those tests skip.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = str(sys.implementation.cache_tag)
WHEELS = ROOT / "build" / "wheels" / PYTHON
INSTALLED = ROOT / "build" / "pycuda" / PYTHON

# What the GPU tests import, apart from PyTorch, which a GPU machine is taken to have.
TEST_NEEDS = ("pytest", "hypothesis", "expecttest", "ml_dtypes")


def cuda_root() -> Path | None:
    """The CUDA toolkit that CUDA_HOME names, else the one of nvcc, else the usual one."""
    nvcc = shutil.which("nvcc")
    candidates = (os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).parent.parent, "/usr/local/cuda")
    roots = (Path(candidate) for candidate in candidates if candidate)
    return next((root for root in roots if (root / "include" / "cuda.h").is_file()), None)


def missing_tools() -> list[str]:
    compiler = os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++"
    found = {
        "Linux": sys.platform == "linux",
        "cuda.h (set CUDA_HOME)": cuda_root(),
        "a C++ compiler": shutil.which(compiler.split()[0]),
        "Python's headers": Path(sysconfig.get_path("include"), "Python.h").is_file(),
    }
    return [name for name, is_present in found.items() if not is_present]


def pinned_version() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (requirement,) = project["optional-dependencies"]["gpu"]
    return str(requirement).removeprefix("pycuda==")


def is_built() -> bool:
    return (INSTALLED / f"pycuda-{pinned_version()}.dist-info").is_dir()


def pip(*arguments: str | Path, **environment: str) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    subprocess.run(command, check=True, env=os.environ | environment)


def build_wheel(scratch: Path, flags: list[str]) -> None:
    version = pinned_version()
    pip("download", "--no-deps", "--no-binary=pycuda", "--dest", scratch, f"pycuda=={version}")
    with tarfile.open(scratch / f"pycuda-{version}.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    source = scratch / f"pycuda-{version}"

    # The linker wants only the driver's name: the real library is found when PyCUDA is imported.
    empty_driver = ["-shared", "-Wl,-soname,libcuda.so.1", "-o", str(scratch / "libcuda.so")]
    subprocess.run(["cc", *empty_driver, "-x", "c", os.devnull], check=True)
    (source / "siteconf.py").write_text(
        f"CUDA_ROOT = {str(cuda_root())!r}\n"
        "CUDA_ENABLE_CURAND = False\n"
        f"CXXFLAGS = {flags!r}\n"
        f"CUDADRV_LIB_DIR = [{str(scratch)!r}]\n",
        encoding="utf-8",
    )
    pip("wheel", "--wheel-dir", WHEELS, source, LDFLAGS="-Wl,--no-as-needed -s")


def install(target: Path, *requirements: str) -> None:
    shutil.rmtree(target, ignore_errors=True)
    pip("install", "--no-index", "--find-links", WHEELS, "--target", target, *requirements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--offline", action="store_true", help="add the wheels for run_on_card.py")
    options = parser.parse_args()
    if options.offline or not is_built():
        if missing := missing_tools():
            print(f"PyCUDA was not built: it needs {' and '.join(missing)}.", file=sys.stderr)
            sys.exit(options.offline or os.environ.get("CI") == "true")
        print("Building PyCUDA, which takes a minute or more...", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            # Only a card, which may be timed, needs an optimised build.
            build_wheel(Path(scratch), [] if options.offline else ["-O0", "-g0"])
        install(INSTALLED, f"pycuda=={pinned_version()}")
    if options.offline:
        pip("download", "--only-binary=:all:", "--dest", WHEELS, *TEST_NEEDS)


if __name__ == "__main__":
    main()
