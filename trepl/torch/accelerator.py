"""`torch.cuda`, under the names that do not say which kind of accelerator there is."""

from trepl.core.devices import device
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.cuda import current_device as current_device_index
from trepl.torch.cuda import device as device_index
from trepl.torch.cuda import (
    device_count,
    empty_cache,
    is_available,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
    synchronize,
)
from trepl.torch.cuda import mem_get_info as get_memory_info
from trepl.torch.cuda import set_device as set_device_index

__all__ = [
    "current_accelerator",
    "current_device_index",
    "device_count",
    "device_index",
    "empty_cache",
    "get_memory_info",
    "is_available",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "reset_peak_memory_stats",
    "set_device_index",
    "synchronize",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


def current_accelerator(check_available: bool = False) -> device | None:
    """`device("cuda")` if there is a GPU, else None."""
    return device("cuda") if is_available() else None
