"""`trepl install-gpu`: what a real GPU needs, from NVIDIA's wheels, to suit the driver."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from trepl.gpu import cublas, toolkit
from trepl.gpu.card import libcuda
from trepl.gpu.card.compilers import Nvcc
from trepl.gpu.card.libcuda import Release
from trepl.gpu.install import pycuda_build
from trepl.gpu.install.pip import InstallError, Pip, installed_versions

__all__ = ["DEFAULT_PARTS", "PARTS", "InstallError", "install"]

_WITHOUT_A_DRIVER = Release(13, 0)

# NVRTC, then its headers. CUDA 12 keeps those of crt/ in its wheel of nvcc.
_NVRTC_WHEELS = {12: ("nvrtc", "runtime", "cccl", "nvcc"), 13: ("nvrtc", "runtime", "cccl", "crt")}
_NVCC = "cuda-toolkit[nvcc,cudart,cccl]==13.0.*"


def install(parts: Sequence[str], cuda: Release | None = None) -> None:
    """Add the parts that are missing. `cuda` overrides the driver's version."""
    if not toolkit.has_wheels():
        raise InstallError("install-gpu needs Linux on x86-64 or AArch64. On Windows, use WSL")
    release = _choose_release(cuda)
    with tempfile.TemporaryDirectory(prefix="trepl-") as scratch:
        pip = Pip(Path(scratch))
        chosen = [part for part in PARTS if part in parts]
        for number, part in enumerate(chosen, start=1):
            print(f"[{number}/{len(chosen)}] ", end="", flush=True)
            PARTS[part](pip, release)
    print("Done. `trepl doctor` shows what trepl will use.")


def _choose_release(asked: Release | None) -> Release:
    if asked:
        release, why = asked, "as asked"
    elif driver := libcuda.release():
        releases = (libcuda.release_for(driver, each) for each in libcuda.capabilities())
        release = min(releases, default=driver)
        why = "the driver's version" if release == driver else "the last that knows this card"
    else:
        release, why = _WITHOUT_A_DRIVER, "as there is no NVIDIA driver (--cuda names another)"
    if release.major < toolkit.OLDEST_MAJOR:
        raise InstallError(f"CUDA {release} is too old: trepl needs a driver for CUDA 12 or later")
    release = min(release, Release(toolkit.NEWEST_MAJOR, 9))
    print(f"Installing for CUDA {release}, {why}.")
    return release


def _pycuda(pip: Pip, release: Release) -> None:
    name = f"PyCUDA {pycuda_build.VERSION}"
    if installed_versions().get("pycuda") == pycuda_build.VERSION and _pycuda_suits_the_driver():
        print(f"{name} is installed already.")
        return
    print(f"{name}: building it, which takes a minute or two", flush=True)
    wheel = pycuda_build.build_wheel(pip, release.major)
    pip.run("install", "--force-reinstall", "--no-deps", wheel)
    pip.run("install", wheel)  # Its dependencies, which need not be installed again.


def _pycuda_suits_the_driver() -> bool:
    """One that was built for a newer driver does not load."""
    trial = [sys.executable, "-c", "import pycuda.driver"]
    return libcuda.load() is None or not subprocess.run(trial, capture_output=True).returncode


def _nvrtc(pip: Pip, release: Release) -> None:
    present = installed_versions()
    names = [_wheel(f"nvidia-cuda-{part}", release) for part in _NVRTC_WHEELS[release.major]]
    if version := present.get(names[0]):  # The headers should be no newer than the compiler.
        release = Release(release.major, int(version.split(".")[1]))
    if missing := [_up_to(name, release) for name in names if name not in present]:
        print("NVRTC and its headers:", flush=True)
        pip.install(*missing)
    else:
        print(f"NVRTC {release} is installed already.")


def _cublas(pip: Pip, release: Release) -> None:
    if library := cublas.find_library(release.major):
        print(f"cuBLAS is installed already: {library._name}")
    else:
        print("cuBLAS:", flush=True)
        pip.install(_up_to(_wheel("nvidia-cublas", release), release))


def _nvcc(pip: Pip, release: Release) -> None:
    """In a folder of its own, since it works only with headers of its own version."""
    if (program := toolkit.find_nvcc()) and Nvcc(program).major >= toolkit.OLDEST_MAJOR:
        print(f"nvcc is installed already: {program}")
    else:
        print("nvcc:", flush=True)
        pip.show("install", "--upgrade", "--no-warn-conflicts", "--target", toolkit.OWN, _NVCC)


def _wheel(name: str, release: Release) -> str:
    return f"{name}-cu12" if release.major == 12 else name


def _up_to(name: str, release: Release) -> str:
    return f"{name}>={release.major},<{release.major}.{release.minor + 1}"


PARTS: dict[str, Callable[[Pip, Release], None]] = {
    "pycuda": _pycuda,
    "nvrtc": _nvrtc,
    "cublas": _cublas,
    "nvcc": _nvcc,
}
DEFAULT_PARTS = ("pycuda", "nvrtc", "cublas")
