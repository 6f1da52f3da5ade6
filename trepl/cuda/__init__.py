"""The GPUs: how many there are, their memory, their clocks and their random streams."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any, NamedTuple

from trepl.core import dtypes
from trepl.core.devices import device as Device
from trepl.core.errors import DeviceError, OutOfMemoryError, blaming
from trepl.engine import backends, generators
from trepl.engine.backends import DeviceLike
from trepl.engine.generators import manual_seed_all
from trepl.engine.ops.conversion import gpu_named
from trepl.engine.ops.typed import TYPES
from trepl.engine.tensor import Tensor
from trepl.engine.unsupported import module_getattr
from trepl.gpu import device_count, is_available
from trepl.gpu.backend import GpuBackend

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "Event",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "OutOfMemoryError",
    "ShortTensor",
    "current_device",
    "device",
    "device_count",
    "empty_cache",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "get_rng_state",
    "initial_seed",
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
    "reset_peak_memory_stats",
    "set_device",
    "set_rng_state",
    "synchronize",
]

if TYPE_CHECKING:
    from trepl.cuda import amp as amp
else:

    def __getattr__(name: str) -> object:
        if name == "amp":
            return importlib.import_module(f"{__name__}.amp")
        return module_getattr(__name__)(name)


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


def _index(device: DeviceLike | None) -> int:
    place = gpu_named(device)
    return current_device() if place.index is None else place.index


def _gpu(device: DeviceLike | None) -> GpuBackend:
    with blaming("torch.cuda"):
        backend = backends.backend_for(_index(device))
    assert isinstance(backend, GpuBackend)
    return backend


def _in_use(device: DeviceLike | None) -> GpuBackend | None:
    """Asking about an unused GPU must not start it, nor the emulator."""
    return _gpu(device) if _index(device) in backends.opened_gpus else None


def is_initialized() -> bool:
    """Whether any GPU has been used."""
    return bool(backends.opened_gpus)


def is_bf16_supported() -> bool:
    """Whether there is a GPU: trepl's kernels take bfloat16 on all of them."""
    return is_available()


def current_device() -> int:
    """The GPU that "cuda" means in this thread."""
    return backends.current.gpu


def set_device(device: DeviceLike) -> None:
    """Choose the GPU that "cuda" means in this thread. A negative number changes nothing."""
    if not (isinstance(device, int) and device < 0):
        backends.current.gpu = _index(_gpu(device).device)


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


def get_device_properties(device: DeviceLike | None = None) -> _Properties:
    """The GPU's `name`, its compute capability `major` and `minor`, and `total_memory`."""
    backend = _gpu(device)
    return _Properties(backend.name, *backend.capability, backend.memory_info()[1])


def get_device_name(device: DeviceLike | None = None) -> str:
    """The GPU's name. The emulator's says that it is one."""
    return _gpu(device).name


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """The GPU's compute capability."""
    return _gpu(device).capability


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait until the GPU has done all that it was given."""
    if backend := _in_use(device):
        backend.synchronize()


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """The GPU's free and total bytes."""
    return _gpu(device).memory_info()


def _figure(name: str, device: DeviceLike | None) -> int:
    backend = _in_use(device)
    return getattr(backend.memory, name) if backend else 0


def memory_allocated(device: DeviceLike | None = None) -> int:
    """The bytes that tensors hold."""
    return _figure("allocated", device)


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The most bytes that tensors have held."""
    return _figure("peak_allocated", device)


def memory_reserved(device: DeviceLike | None = None) -> int:
    """The bytes taken from the driver: those of tensors, and those cached for the next."""
    return _figure("reserved", device)


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    """The most bytes that have been taken from the driver."""
    return _figure("peak_reserved", device)


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Count the two peaks again from now."""
    if backend := _in_use(device):
        backend.memory.reset_peaks()


def empty_cache() -> None:
    """Give the cached memory of every GPU back to the driver."""
    for index in list(backends.opened_gpus):
        _gpu(index).memory.empty_cache()


class Event:
    """A mark in a GPU's queue of work. `blocking` is a hint for speed."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._timed = enable_timing
        self._mark: Any = None
        self.device: Device | None = None

    def record(self) -> None:
        """Place the mark after all that the current GPU has been given."""
        backend = _gpu(None)
        self._mark, self.device = backend.record_event(), backend.device

    def query(self) -> bool:
        """Whether the GPU has reached the mark."""
        return self._mark is None or self._mark.is_done()

    def synchronize(self) -> None:
        """Wait until the GPU has reached the mark."""
        if self._mark is not None:
            self._mark.wait()

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this mark to a later one, once the GPU has reached both."""
        if not (self._timed and end_event._timed):
            raise DeviceError("both events need enable_timing=True", "elapsed_time")
        if self.device is None or self.device != end_event.device:
            raise DeviceError("both events must have been recorded, on one GPU", "elapsed_time")
        self.synchronize()
        end_event.synchronize()
        return float(self._mark.milliseconds_until(end_event._mark))


def manual_seed(seed: int) -> None:
    """Seed the current GPU's default generator. Without a GPU, this starts nothing."""
    generators.seed_gpu(current_device(), seed)


def initial_seed() -> int:
    """The last seed of the current GPU's default generator."""
    return generators.default_for(_gpu(None)).initial_seed()


def get_rng_state(device: DeviceLike | None = None) -> Tensor:
    """The state of a GPU's default generator."""
    return generators.default_for(_gpu(device)).get_state()


def set_rng_state(new_state: Tensor, device: DeviceLike | None = None) -> None:
    """Put a GPU's default generator back to what `get_rng_state` gave."""
    generators.default_for(_gpu(device)).set_state(new_state)
