"""`UntypedStorage`, `untyped_storage` and `share_memory_`."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.view import BorrowedStorage, Storage
from trepl.engine.dispatch.registry import Replay, method
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, DeviceLike, backend_for, cuda_device
from trepl.engine.tensor.primitives import bytes_of

_ALIGNMENT = 8  # The largest element's bytes.


class UntypedStorage:
    """The bytes under a tensor and all its views."""

    __slots__ = ("__dict__", "__weakref__", "_storage")  # As large as PyTorch's, to `getsizeof`.

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    @staticmethod
    def from_file(
        filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0
    ) -> UntypedStorage:
        """The start of a file, mapped into memory. Writes reach the file only if `shared`."""
        with errors_from("from_file"):
            checks.require(checks.integer(nbytes, "nbytes") >= 0, "expected a size", nbytes=nbytes)
            if shared:
                open(filename, "ab").close()  # NumPy lengthens a file, but does not create one.
            size = os.path.getsize(filename)
            checks.require(shared or nbytes <= size, f"the file has {size} bytes", nbytes=nbytes)
        if not nbytes:
            return UntypedStorage(primitives.allocate((0,), dtypes.uint8, CPU).storage)
        memory = np.memmap(filename, np.uint8, "r+" if shared else "c", shape=nbytes)
        storage = BorrowedStorage(CPU, np.asarray(memory), nbytes)
        return UntypedStorage(storage) if shared else _PrivateMapping(storage)

    def __getitem__(self, key: int | slice) -> Any:
        """One byte; or, on the CPU, a storage on a run of the same bytes."""
        part = wrap(bytes_of(self._storage))[key]
        if not part.ndim:
            return part.item()
        if not (isinstance(key, slice) and part.is_cpu and part.is_contiguous()):
            rule = "expected an integer, or on the CPU a slice without a step"
            raise TensorTypeError(f"{rule}: key is {key!r}", "UntypedStorage")
        return UntypedStorage(BorrowedStorage(CPU, part.numpy(), len(part)))

    @property
    def device(self) -> Any:
        return self._storage.backend.device

    def to(self, *, device: DeviceLike, non_blocking: bool = False) -> UntypedStorage:
        """The storage on a device: a copy, unless it is there already."""
        moved = primitives.moved(bytes_of(self._storage), backend_for(device)).storage
        return self if moved is self._storage else UntypedStorage(moved)

    def untyped(self) -> UntypedStorage:
        return self

    def cpu(self) -> UntypedStorage:
        return self.to(device="cpu")

    def cuda(self, device: DeviceLike | None = None, non_blocking: bool = False) -> UntypedStorage:
        return self.to(device=cuda_device(device))

    def data_ptr(self) -> int:
        return wrap(bytes_of(self._storage)).data_ptr()

    def nbytes(self) -> int:
        return self._storage.nbytes

    size = __len__ = nbytes

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()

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


class _PrivateMapping(UntypedStorage):
    """A file's bytes. Kernels need aligned elements, so a slice that starts unaligned is a copy."""

    def __getitem__(self, key: int | slice) -> Any:
        part = super().__getitem__(key)
        is_unaligned = isinstance(part, UntypedStorage) and part.data_ptr() % _ALIGNMENT
        return part.clone() if is_unaligned else part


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
