"""`UntypedStorage`, `untyped_storage` and `share_memory_`."""

from __future__ import annotations

from typing import Any

from trepl.core.view import Storage
from trepl.engine.dispatch.registry import Replay, method
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import DeviceLike, backend_for, cuda_device
from trepl.engine.tensor.primitives import bytes_of


class UntypedStorage:
    """The bytes under a tensor and all its views."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    @property
    def device(self) -> Any:
        return self._storage.backend.device

    def to(self, *, device: DeviceLike, non_blocking: bool = False) -> UntypedStorage:
        """The storage on a device: a copy, unless it is there already."""
        moved = primitives.moved(bytes_of(self._storage), backend_for(device)).storage
        return self if moved is self._storage else UntypedStorage(moved)

    def cpu(self) -> UntypedStorage:
        return self.to(device="cpu")

    def cuda(self, device: DeviceLike | None = None, non_blocking: bool = False) -> UntypedStorage:
        return self.to(device=cuda_device(device))

    def data_ptr(self) -> int:
        return wrap(bytes_of(self._storage)).data_ptr()

    def nbytes(self) -> int:
        return self._storage.nbytes

    size = __len__ = nbytes

    def tolist(self) -> list[int]:
        return wrap(bytes_of(self._storage)).tolist()  # type: ignore[no-any-return]

    def clone(self) -> UntypedStorage:
        return UntypedStorage(primitives.cloned(bytes_of(self._storage)).storage)

    def share_memory_(self) -> UntypedStorage:
        wrap(bytes_of(self._storage)).share_memory_()
        return self

    def is_shared(self) -> bool:
        return wrap(bytes_of(self._storage)).is_shared()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor.untyped_storage, (wrap(bytes_of(self._storage)),)

    def __repr__(self) -> str:
        return f"[torch.UntypedStorage of {self.nbytes()} bytes on {self.device}]"


@method(replay=Replay.NEVER)
def untyped_storage(input: Tensor) -> UntypedStorage:
    """The bytes under this tensor and all its views."""
    return UntypedStorage(input._view.storage)


@method(replay=Replay.NEVER)
def share_memory_(input: Tensor) -> Tensor:
    """Move the storage to shared memory, so that child processes' writes reach this one."""
    from trepl.engine.exchange import sharing

    sharing.share(input)
    return input


@method(replay=Replay.NEVER)
def is_shared(input: Tensor) -> bool:
    """Whether the storage is in shared memory."""
    from trepl.engine.exchange import sharing

    return isinstance(input._view.storage, sharing.SharedStorage)
