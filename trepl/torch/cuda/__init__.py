"""`torch.cuda`: devices, streams, memory and generators, and users' own kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from trepl.core import dtypes
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import OutOfMemoryError
from trepl.core.import_finder import export
from trepl.core.process import lazy
from trepl.engine.generators import manual_seed_all
from trepl.engine.ops.creation.typed_constructors import TYPES
from trepl.engine.tensor import backends
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.unsupported import module_getattr
from trepl.gpu import device_count, is_available
from trepl.torch.cuda import gpus
from trepl.torch.cuda.memory import (
    empty_cache,
    ipc_collect,
    max_memory_allocated,
    max_memory_reserved,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    memory_stats,
    memory_summary,
    reset_max_memory_allocated,
    reset_peak_memory_stats,
)
from trepl.torch.cuda.random import (
    get_rng_state,
    get_rng_state_all,
    initial_seed,
    manual_seed,
    seed,
    seed_all,
    set_rng_state,
    set_rng_state_all,
)
from trepl.torch.cuda.streams import (
    Event,
    Stream,
    StreamContext,
    current_stream,
    default_stream,
    set_stream,
    stream,
)

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "CompileError",
    "DoubleTensor",
    "Event",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "Kernel",
    "LongTensor",
    "Module",
    "OutOfMemoryError",
    "ShortTensor",
    "Stream",
    "StreamContext",
    "Variable",
    "compile",
    "current_device",
    "current_stream",
    "default_stream",
    "device",
    "device_count",
    "empty_cache",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "get_rng_state",
    "get_rng_state_all",
    "init",
    "initial_seed",
    "ipc_collect",
    "is_available",
    "is_bf16_supported",
    "is_initialized",
    "manual_seed",
    "manual_seed_all",
    "max_memory_allocated",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "memory_summary",
    "reset_max_memory_allocated",
    "reset_peak_memory_stats",
    "seed",
    "seed_all",
    "set_device",
    "set_rng_state",
    "set_rng_state_all",
    "set_stream",
    "stream",
    "synchronize",
]

if TYPE_CHECKING:
    from trepl.torch.cuda import amp as amp
    from trepl.torch.cuda import nvtx as nvtx
    from trepl.torch.cuda.kernels import Kernel, Module, Variable, compile
else:

    def __getattr__(name: str) -> object:
        if name in ("amp", "nvtx"):
            return lazy.import_module(f"{__name__}.{name}")
        if name in ("Kernel", "Module", "Variable", "compile"):
            return export(getattr(lazy.import_module(f"{__name__}.kernels"), name), name, __name__)
        return module_getattr(__name__)(name)

    def __dir__() -> list[str]:
        return [*__all__, "amp", "nvtx"]


BoolTensor = TYPES[dtypes.bool, True]
ByteTensor = TYPES[dtypes.uint8, True]
CharTensor = TYPES[dtypes.int8, True]
ShortTensor = TYPES[dtypes.int16, True]
IntTensor = TYPES[dtypes.int32, True]
LongTensor = TYPES[dtypes.int64, True]
HalfTensor = TYPES[dtypes.float16, True]
BFloat16Tensor = TYPES[dtypes.bfloat16, True]
FloatTensor = TYPES[dtypes.float32, True]
DoubleTensor = TYPES[dtypes.float64, True]


def init() -> None:
    """Start the current GPU now, and not at its first use."""
    gpus.backend_of(None)


def is_initialized() -> bool:
    """Whether any GPU has been used."""
    return bool(backends.opened_gpus)


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """trepl's kernels take bfloat16 on every GPU. The hardware does from capability 8.0 on."""
    return is_available() and (including_emulation or get_device_capability() >= (8, 0))


def current_device() -> int:
    """The GPU that "cuda" means in this thread."""
    return backends.current.gpu


def set_device(device: DeviceLike) -> None:
    """Choose the GPU that "cuda" means in this thread. A negative number changes nothing."""
    if not (isinstance(device, int) and device < 0):
        backends.current.gpu = gpus.index_of(gpus.backend_of(device).device)


class device:
    """`set_device` for a `with` block."""

    def __init__(self, device: DeviceLike | None) -> None:
        self._wanted = device

    def __enter__(self) -> None:
        self._outer = current_device()
        if self._wanted is not None:
            set_device(self._wanted)

    def __exit__(self, *exception: object) -> None:
        backends.current.gpu = self._outer


class _Properties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    warp_size: int = 32


def get_device_properties(device: DeviceLike | None = None) -> _Properties:
    """The GPU's `name`, compute capability (`major`, `minor`), `total_memory` and so on."""
    driver = gpus.backend_of(device).driver
    return _Properties(driver.name, *driver.capability, driver.memory_info()[1], driver.processors)


def get_device_name(device: DeviceLike | None = None) -> str:
    """The GPU's name. The emulator's says that it is one."""
    return gpus.backend_of(device).driver.name


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """The GPU's compute capability."""
    return gpus.backend_of(device).driver.capability


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait until the GPU has done all that it was given."""
    if backend := gpus.backend_if_initialized(device):
        backend.driver.synchronize()
