"""Tensors that processes share: moving a storage to shared memory, and sending it."""

import sys
import threading
import time
from types import FrameType
from typing import Any

import numpy as np

from trepl import native
from trepl.core.errors import TensorError, TensorTypeError, errors_from
from trepl.core.process import forks
from trepl.core.process.interrupts import uninterrupted
from trepl.core.process.shared_memory import Segment, SharedFile, segment_of
from trepl.core.view import Storage, View, describe_storage
from trepl.engine.tensor import Tensor, make_tensor, own_attributes, primitives
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.meta import no_values
from trepl.engine.tensor.primitives import bytes_of

_MAX_ATTEMPTS = 100
_WRITING_MODULES = ("trepl.engine.", "trepl.optim.", "trepl.cpu.")
_LIBRARY_PACKAGES = {"trepl", "numpy", *sys.stdlib_module_names}

_moving = forks.lock()
_sharing_threads: set[int] = set()  # The threads that are in `share`, and so write nothing.


class SharedStorage(Storage):
    """Memory that other processes may hold too."""

    __slots__ = ()
    borrowed = True

    def __reduce__(self) -> tuple[Any, ...]:
        return storage_on, (self.buffer.base, self.nbytes)


describe_storage(SharedStorage)


def storage_on(memory: Any, nbytes: int) -> Storage:
    """A CPU storage on a writable buffer, which is a shared one if the buffer is a segment."""
    kind = SharedStorage if isinstance(memory, Segment) else Storage
    return kind(CPU, np.ndarray(nbytes, np.uint8, memory), nbytes)


def share(tensor: Tensor) -> None:
    """Move its storage to shared memory, under all its views at once."""
    storage = tensor._view.storage
    if tensor.is_meta:
        raise no_values()
    if storage.backend is not CPU:
        rule = "processes cannot share a GPU's memory; use cpu() first"
        raise TensorTypeError(f"{rule}: {arg_text(input=tensor)}")
    _sharing_threads.add(threading.get_ident())
    try:
        with _moving:
            moved = isinstance(storage, SharedStorage) or any(
                _try_to_move(storage) for _ in range(_MAX_ATTEMPTS)
            )
    finally:
        _sharing_threads.discard(threading.get_ident())
    if not moved:
        rule = "another thread keeps writing to the tensor; call share_memory_() before it starts"
        raise TensorError(f"{rule}: {arg_text(input=tensor)}")


def _try_to_move(storage: Storage) -> bool:
    """Copy to shared memory, unless another thread writes meanwhile.

    Queues and pools pickle in a thread of their own, while the program goes on. A write bumps
    `version` before it starts, so none is lost if those under way end before the copy, and the
    version is the same after it.
    """
    version = storage.version
    _wait_for_running_operations()
    content = primitives.to_host(bytes_of(storage)).data if storage.nbytes else memoryview(b"\0")
    segment = segment_of(SharedFile.from_bytes(content))
    return _swap_if_unchanged(storage, storage_on(segment, storage.nbytes), version)


@uninterrupted
def _swap_if_unchanged(storage: Storage, shared: Storage, version: int) -> bool:
    if storage.version != version:
        return False
    storage.buffer, storage.__class__ = shared.buffer, SharedStorage
    return True


def _wait_for_running_operations() -> None:
    running = _running_operations()
    started = native.extension.replay_numbers()[1] if native.is_available else 0
    while running or (started and native.extension.replay_numbers()[0] < started):
        time.sleep(0.001)
        running &= _running_operations()


def _running_operations() -> set[FrameType]:
    """Our frames in other threads, but for those that have called back into the user's code."""
    found = set()
    for thread, innermost in sys._current_frames().items():
        frame = None if thread in _sharing_threads else innermost
        while frame:
            module = str(frame.f_globals.get("__name__"))
            if module.partition(".")[0] not in _LIBRARY_PACKAGES:
                break
            if module.startswith(_WRITING_MODULES):
                found.add(frame)
            frame = frame.f_back
    return found


def reduce_shared(tensor: Tensor) -> Any:
    """How `multiprocessing` pickles a tensor: the other process gets the same memory."""
    with errors_from("multiprocessing"):
        require_leaf(tensor)
        share(tensor)
    return reduce_over_storage(tensor, tensor._view)


def require_leaf(tensor: Tensor) -> None:
    if not tensor.is_leaf:
        rule = "no gradient can flow between processes; detach() the tensor first"
        raise TensorError(f"{rule}: {arg_text(tensor=tensor)}")


def reduce_over_storage(tensor: Tensor, view: View) -> tuple[Any, ...]:
    """The storage is left to the pickler, so views that travel together still share it."""
    layout = view.dtype, view.shape, view.strides, view.offset
    arguments = type(tensor), tensor.requires_grad, view.storage, *layout
    return _rebuild_tensor, arguments, own_attributes(tensor)


def _rebuild_tensor(cls: type[Tensor], requires_grad: bool, *view_fields: Any) -> Tensor:
    return make_tensor(cls, View(*view_fields), requires_grad)
