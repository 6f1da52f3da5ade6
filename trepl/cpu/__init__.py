"""The CPU back end: NumPy, and compiled C where NumPy is slow.

In a session this package is also `torch.cpu`, so it has that module's few names.
"""

import importlib

from trepl.core.devices import device as Device
from trepl.core.errors import DeviceError

__all__ = [
    "current_device",
    "device_count",
    "is_available",
    "is_initialized",
    "set_device",
    "synchronize",
]
__dir__ = __all__.copy


def is_available() -> bool:
    """True: there is always a CPU."""
    return True


def is_initialized() -> bool:
    """True: the CPU needs no setting up."""
    return True


def device_count() -> int:
    """1: all the cores are one device."""
    return 1


def current_device() -> str:
    """The name of the one CPU device."""
    return "cpu"


def set_device(device: Device | str | int | None) -> None:
    """Choose the CPU, which is always chosen."""
    if not isinstance(device, int | None) and Device(device).type != "cpu":
        raise DeviceError(f"expected the CPU: device is {device}", "torch.cpu")


def synchronize(device: Device | str | int | None = None) -> None:
    """Return at once, since an operation on the CPU has finished when it returns."""
    set_device(device)


def __getattr__(name: str) -> object:
    if name == "amp":  # See core/import_finder.py.
        return importlib.import_module(f"{__name__}.amp")
    raise AttributeError(f"trepl has no torch.cpu.{name}", name=name)
