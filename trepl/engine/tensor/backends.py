"""Which back end serves which device."""

import threading
from collections.abc import Callable

from trepl import native
from trepl.core import replay
from trepl.core.backend import Backend
from trepl.core.devices import device, unknown_device
from trepl.core.errors import DeviceError
from trepl.core.process import forks
from trepl.engine.tensor.meta import MetaBackend

if native.is_available:
    from trepl.cpu.compiled.backend import CompiledBackend as CpuBackend
else:
    from trepl.cpu.backend import NumpyBackend as CpuBackend  # type: ignore[assignment]

DeviceLike = device | str | int

CPU = CpuBackend()
META: Backend = MetaBackend()
replay.describe_constants(CpuBackend)
replay.describe_constants(MetaBackend)
opened_gpus: dict[int, Backend] = {}
gpu_open_hooks: list[Callable[[Backend], None]] = []  # Called before a GPU's first use.
_opening = forks.lock()


class _Current(threading.local):
    _gpu = 0
    _mode = replay.Mode(_gpu, per_thread=True)

    @property
    def gpu(self) -> int:
        return self._gpu

    @gpu.setter
    def gpu(self, index: int) -> None:
        self._gpu = index
        self._mode.set(index)


current = _Current()


def backend_for(where: DeviceLike) -> Backend:
    named = where if isinstance(where, device) else device(where)
    if named.type == "cpu":
        return CPU
    if named.type == "meta":
        return META
    if named.type != "cuda":
        raise unknown_device(str(named))
    index = current.gpu if named.index is None else named.index
    if index not in opened_gpus:
        from trepl import gpu  # A session that stays on the CPU never loads it.

        with _opening:
            if index not in opened_gpus:
                backend = gpu.open_backend(index)
                replay.describe_constants(type(backend))
                for hook in gpu_open_hooks:
                    hook(backend)
                opened_gpus[index] = backend
    return opened_gpus[index]


def synchronize_all() -> None:
    """Wait for every device that has been used."""
    for backend in list(opened_gpus.values()):
        backend.synchronize()


def is_real(backend: Backend) -> bool:
    """False for the tracing back end of `torch.fuse`."""
    return backend is CPU or backend is META or backend in opened_gpus.values()


def cuda_device(spec: DeviceLike | None) -> device:
    resolved = device("cuda" if spec is None else spec)
    if resolved.type != "cuda":
        raise DeviceError(f"expected a GPU: device is {resolved}", "cuda")
    return resolved
