"""Resolving a `device` argument to a GPU's index and back end."""

from trepl.core.errors import errors_from
from trepl.engine.tensor import backends
from trepl.engine.tensor.backends import DeviceLike, cuda_device
from trepl.gpu.backend import GpuBackend


def index_of(device: DeviceLike | None) -> int:
    place = cuda_device(device)
    return backends.current.gpu if place.index is None else place.index


def backend_of(device: DeviceLike | None) -> GpuBackend:
    with errors_from("torch.cuda"):
        backend = backends.backend_for(index_of(device))
    assert isinstance(backend, GpuBackend)
    return backend


def backend_if_initialized(device: DeviceLike | None) -> GpuBackend | None:
    """Asking about an unused GPU must not start it, nor the emulator."""
    return backend_of(device) if index_of(device) in backends.opened_gpus else None
