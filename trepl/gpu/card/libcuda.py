"""What NVIDIA's driver says of itself, asked without PyCUDA."""

import ctypes
import sys
from typing import NamedTuple

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*


class Release(NamedTuple):
    """A version of CUDA."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def load() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def release() -> Release | None:
    """The newest CUDA that the driver runs."""
    library, number = load(), ctypes.c_int()
    if library is None or library.cuDriverGetVersion(ctypes.byref(number)):
        return None
    return Release(number.value // 1000, number.value % 1000 // 10)


def capabilities() -> list[tuple[int, int]]:
    """The compute capability of each card. This starts the driver."""
    library, count = load(), ctypes.c_int()
    if library is None or library.cuInit(0) or library.cuDeviceGetCount(ctypes.byref(count)):
        return []

    def ask(attribute: int, card: int) -> int:
        value = ctypes.c_int()
        library.cuDeviceGetAttribute(ctypes.byref(value), attribute, card)
        return value.value

    cards = range(count.value)
    return [(ask(_CAPABILITY_MAJOR, card), ask(_CAPABILITY_MINOR, card)) for card in cards]


def release_for(driver: Release, capability: tuple[int, int]) -> Release:
    """CUDA 13 dropped the cards before Turing, though its first driver still runs them."""
    return driver if capability >= (7, 5) else min(driver, Release(12, 9))
