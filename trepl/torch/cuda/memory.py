"""Statistics of the caching allocator, and emptying its cache."""

from __future__ import annotations

from trepl.engine.tensor import backends
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.cuda import gpus


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """The GPU's free and total bytes."""
    return gpus.backend_of(device).driver.memory_info()


def _statistic(name: str, device: DeviceLike | None) -> int:
    backend = gpus.backend_if_initialized(device)
    return getattr(backend.memory, name) if backend else 0


def memory_allocated(device: DeviceLike | None = None) -> int:
    """The bytes that tensors hold."""
    return _statistic("allocated", device)


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The most bytes that tensors have held."""
    return _statistic("peak_allocated", device)


def memory_reserved(device: DeviceLike | None = None) -> int:
    """The bytes taken from the driver: those of tensors, and those cached for the next."""
    return _statistic("reserved", device)


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    """The most bytes that have been taken from the driver."""
    return _statistic("peak_reserved", device)


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Count the two peaks again from now."""
    if backend := gpus.backend_if_initialized(device):
        backend.memory.reset_peaks()


reset_max_memory_allocated = reset_peak_memory_stats


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The four statistics above, under PyTorch's keys."""
    return {
        "allocated_bytes.all.current": memory_allocated(device),
        "allocated_bytes.all.peak": max_memory_allocated(device),
        "reserved_bytes.all.current": memory_reserved(device),
        "reserved_bytes.all.peak": max_memory_reserved(device),
    }


def memory_summary(device: DeviceLike | None = None, abbreviated: bool = False) -> str:
    """`memory_stats` as text."""
    return "\n".join(f"{key:28}{value:>16,}" for key, value in memory_stats(device).items())


def ipc_collect() -> None:
    """There is nothing to collect, as trepl shares no GPU memory between processes."""


def empty_cache() -> None:
    """Give the cached memory of every GPU back to the driver."""
    for index in list(backends.opened_gpus):
        gpus.backend_of(index).memory.empty_cache()
