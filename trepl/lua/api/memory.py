"""Writing into Lua's tensors, and reporting their memory to Lua's garbage collector."""

import threading
from collections.abc import Callable

from trepl.core import replay
from trepl.core.process import low_memory
from trepl.core.strides import Shape
from trepl.engine.rules import checks, overlap
from trepl.engine.tensor import Tensor

_MIN_GC_THRESHOLD = 32 << 20
_BYTES_PER_TENSOR = 1024  # Python's objects for one, and Lua's.


class _GcPressure(threading.local):
    """To Lua a tensor is a few bytes, so its collector would let dead ones fill the machine.

    Each thread counts for its own Lua state.
    """

    def __init__(self) -> None:
        self.collect: Callable[[], float] = lambda: 0  # Collects, and gives the size of Lua's heap.
        self._until_gc = _MIN_GC_THRESHOLD

    def add(self, nbytes: int) -> None:
        self._until_gc -= nbytes + _BYTES_PER_TENSOR
        if self._until_gc < 0:
            # A collection takes time in proportion to the heap, so a large heap gets fewer.
            self._until_gc = max(_MIN_GC_THRESHOLD, 4 * int(self.collect()))

    def on_out_of_memory(self) -> bool:
        """A device is full. Only dead tensors go, so the user need not be told."""
        self.collect()
        return False


pressure = _GcPressure()
low_memory.release_hooks.append(pressure.on_out_of_memory)


def resize(tensor: Tensor, shape: Shape) -> Tensor:
    if tensor._view.shape != shape:
        before = tensor._view.storage.nbytes
        tensor.resize_(shape)
        if growth := tensor._view.storage.nbytes - before:
            replay.refuse("the collector must hear of new memory")
            pressure.add(growth)
    return tensor


def reshape_like(tensor: Tensor, source: Tensor) -> Tensor:
    """`source` in the shape of `tensor`: Torch7 asks only for as many elements."""
    shape = tensor._view.shape
    if source._view.shape == shape:
        return source
    if source._view.numel != tensor._view.numel:
        raise checks.size_mismatch("expected as many elements", tensor=tensor, other=source)
    return source.reshape(shape)


def copy_if_overlapping(target: Tensor, source: Tensor) -> Tensor:
    """`source`, or a copy if writing `target` element by element could change it first."""
    written, read = target._view, source._view
    if written.storage is not read.storage or target.is_set_to(source):
        return source
    return source.clone() if overlap.may_overlap(written, read) else source


def copy(target: Tensor, source: Tensor) -> Tensor:
    return target.copy_(copy_if_overlapping(target, reshape_like(target, source)))


def store(result: Tensor, value: Tensor) -> Tensor:
    """Resize `result` to hold `value`, and copy it in."""
    if value._view.storage is result._view.storage:
        value = value.clone()
    return resize(result, value._view.shape).copy_(value)
