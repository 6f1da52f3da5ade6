"""The parser of `to`'s arguments, for modules that override `to`."""

from typing import Any

from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.engine.ops.creation.conversion import parse_to_arguments
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.memory_format import memory_format as MemoryFormat
from trepl.engine.tensor.unsupported import module_getattr

__getattr__ = module_getattr(__name__)


def _parse_to(
    *targets: Any,
    device: DeviceLike | None = None,
    dtype: DType | None = None,
    tensor: Any = None,
    non_blocking: bool = False,
    memory_format: MemoryFormat | None = None,
) -> tuple[Device | None, DType | None, bool, MemoryFormat | None]:
    device, dtype, flags = parse_to_arguments((*targets, tensor), device, dtype)
    non_blocking = flags[0] if flags else non_blocking
    return None if device is None else Device(device), dtype, non_blocking, memory_format
