"""`torch.device`, and each thread's default device."""

from __future__ import annotations

import re
import threading

from trepl.core import replay
from trepl.core.errors import DeviceError, TensorTypeError
from trepl.core.process.real_pytorch import refuse_pytorch_objects

# PyTorch's, which programs name in order to compare. No tensor can be put there.
_OTHER_TYPES = "hip|hpu|ipu|lazy|mps|mtia|privateuseone|vulkan|xla|xpu"


def unknown_device(name: str) -> DeviceError:
    rule = "the devices are 'cpu', 'cuda', 'cuda:N' and 'meta'"
    return DeviceError(f"{rule}: got {name!r}", "device")


class device:
    """Where a tensor lives: `"cpu"`, `"cuda"`, `"cuda:1"`, or `"meta"` for sizes alone."""

    __slots__ = ("index", "type")
    type: str
    index: int | None

    def __init__(self, type: str | int | device, index: int | None = None) -> None:
        if isinstance(type, bool) or not isinstance(type, str | int | device):
            refuse_pytorch_objects(device=type)
            raise TensorTypeError(f"expected a device, its name or its number: {type!r}", "device")
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        if index is not None:
            name = f"{name}:{index}"
        parts = re.fullmatch(rf"(cpu|cuda|meta|{_OTHER_TYPES})(?::([0-9]+))?", name)
        if parts is None:
            raise unknown_device(name)
        self.type = parts[1]
        self.index = None if parts[2] is None else int(parts[2])

    def __eq__(self, other: object) -> bool:
        if isinstance(other, device):
            return (self.type, self.index) == (other.type, other.index)
        refuse_pytorch_objects(other=other)
        return False

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return device, (str(self),)

    def __enter__(self) -> device:
        """Be this thread's default device within the block."""
        device_stack.set([*device_stack.devices, self])
        return self

    def __exit__(self, *exception: object) -> None:
        device_stack.set(device_stack.devices[:-1])


replay.describe(device, {"type": replay.Field.KEYED, "index": replay.Field.KEYED})
_DEFAULT_DEVICE = replay.Mode(device("cpu"), per_thread=True)


class _DeviceStack(threading.local):
    def __init__(self) -> None:
        self.devices = [device("cpu")]  # The last is the default.

    def set(self, devices: list[device]) -> None:
        self.devices = devices
        _DEFAULT_DEVICE.set(devices[-1])


device_stack = _DeviceStack()
