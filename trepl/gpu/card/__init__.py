"""Real GPUs, through PyCUDA, which is imported only when one is looked for."""

import sys
from functools import cache
from typing import NamedTuple

from trepl.core.errors import DeviceError
from trepl.gpu.card import libcuda
from trepl.gpu.driver import Driver


class Detection(NamedTuple):
    cards: int
    reason: str  # Why there are none, in one line.


@cache
def detect() -> Detection:
    if libcuda.load() is None:
        return Detection(0, "there is no NVIDIA driver")
    try:
        from trepl.gpu.card.driver import count_usable_cards

        if hasattr(sys.modules["pycuda.driver"], "IS_EMULATED"):
            return Detection(0, "PyCUDA is on the emulator, for want of a GPU or by TREPL_GPU")
        return Detection(count_usable_cards(), "")
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        missing = "PyCUDA" if package == "pycuda" else f"{package}, which PyCUDA needs,"
        return Detection(0, f"{missing} is not installed (trepl install-gpu)")
    except ImportError as error:
        reason = f"PyCUDA does not suit NVIDIA's driver ({error}): run trepl install-gpu"
    except DeviceError as error:
        reason = str(error)
    except Exception as error:  # Such as a build for another version of NumPy.
        reason = f"PyCUDA does not start ({type(error).__name__}: {error})"
    return Detection(0, " ".join(reason.split()))


def ordinal_of(address: int) -> int:
    """Which card an address is on."""
    if not detect().cards:
        raise DeviceError(f"the memory of a real GPU is out of reach, because {detect().reason}")
    from trepl.gpu.card import driver

    return driver.ordinal_of(address)


def open_driver(index: int) -> Driver:
    from trepl.gpu.card.driver import Card

    return Card(index)
