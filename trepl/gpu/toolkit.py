"""Where the parts of CUDA are: in NVIDIA's wheels, in a conda environment, or in a toolkit."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

OLDEST_MAJOR, NEWEST_MAJOR = 12, 13  # The versions of CUDA that trepl knows.
OWN = Path(sys.prefix, "share", "trepl", "cuda")  # Where `trepl install-gpu nvcc` puts it.


def has_wheels() -> bool:
    """As the markers in pyproject.toml say."""
    return sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")


def wheel_folders() -> list[Path]:
    """CUDA 13's wheels share nvidia/cu13. CUDA 12's have one each, such as nvidia/cublas."""
    return [folder for entry in sys.path for folder in sorted(Path(entry).glob("nvidia/*/"))]


def toolkit_folder() -> Path:
    return Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")


def libraries(pattern: str) -> Iterator[Path]:
    """The shared libraries of that name. Wheels come first, since trepl installs those."""
    folders = [folder / "lib" for folder in wheel_folders()]
    for folder in (*folders, Path(sys.prefix, "lib"), toolkit_folder() / "lib64"):
        yield from sorted(folder.absolute().glob(pattern))


def find_nvcc() -> str | None:
    places = (OWN / "nvidia/cu13/bin", None, toolkit_folder() / "bin")  # None is the PATH.
    return next(filter(None, (shutil.which("nvcc", path=place) for place in places)), None)
