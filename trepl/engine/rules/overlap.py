"""Whether views share memory, and what a write does about it.

Note [overlap]. A write may not reach an element twice. An input that shares memory with the
target is read as it was before the write, from a copy. PyTorch refuses the overlaps that it can
see, those of two dense tensors, and so do we.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import strides as layout
from trepl.core.errors import TensorError
from trepl.core.view import View
from trepl.engine.tensor import primitives, wrap
from trepl.engine.tensor.describe import arg_text

_MAX_WORK = 10_000  # Deciding whether two strided views overlap is NP-complete.
_FAKE_ADDRESS = 8  # Any address but 0, which NumPy refuses.


def has_internal_overlap(view: View) -> bool:
    """Whether two of its elements are at one address."""
    if view.is_contiguous or not layout.may_self_overlap(view.shape, view.strides):
        return False
    if view.numel > layout.span(view.shape, view.strides):
        return True
    offsets = np.zeros(1, np.int64)
    for size, stride in zip(view.shape, view.strides, strict=True):
        offsets = np.add.outer(offsets, np.arange(size) * stride).ravel()
    return len(np.unique(offsets)) < len(offsets)


def may_overlap(first: View, second: View) -> bool:
    """Whether the address ranges of two views intersect."""
    one, other = first.storage, second.storage
    if one is not other and not (one.backend is other.backend and (one.borrowed or other.borrowed)):
        return False
    first_size, second_size = (
        layout.span(view.shape, view.strides) * view.dtype.itemsize for view in (first, second)
    )
    distance = _distance(first, second)
    # One condition, so that a replay has one guard, whichever comes first.
    return bool(first_size and second_size and (-second_size < distance) & (distance < first_size))


def share_elements(first: View, second: View) -> bool:
    """Whether two views of one storage have a byte in common. True if it is too hard to tell."""
    try:
        return np.shares_memory(_fake_array(first), _fake_array(second), _MAX_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def check_no_overlap(target: View, source: View) -> None:
    shared = target.storage is source.storage and may_overlap(target, source)
    if shared and _is_dense(target) and _is_dense(source):
        raise TensorError(
            "some elements of the input and the written-to tensor refer to a single memory "
            f"location; clone() it first: {arg_text(written=wrap(target), read=wrap(source))}"
        )


def copy_if_overlapping(target: View, source: View, elementwise: bool = False) -> View:
    """`source`, or a copy if writing `target` could change it: see Note [overlap]."""
    if not may_overlap(target, source) or (elementwise and _same_elements(target, source)):
        return source
    check_no_overlap(target, source)
    return primitives.cloned(source)


def _distance(first: View, second: View) -> int:
    """The bytes from the start of one view to the start of another."""
    if first.storage is second.storage:
        return second.offset * second.dtype.itemsize - first.offset * first.dtype.itemsize
    return second.traced_address - first.traced_address


def _is_dense(view: View) -> bool:
    return view.permute(layout.memory_order(view.strides)).is_contiguous


def _same_elements(target: View, source: View) -> bool:
    strides = source.broadcast_to(target.shape).strides
    same_start = target.dtype is source.dtype and not _distance(target, source)
    return same_start and layout.same_strides(target.shape, target.strides, strides)


def _fake_array(view: View) -> NDArray[Any]:
    """An array laid out as the view is, on no memory: it must never be read."""
    size = view.dtype.itemsize
    interface = {
        "data": (_FAKE_ADDRESS + view.offset * size, True),
        "shape": view.shape,
        "strides": tuple(stride * size for stride in view.strides),
        "typestr": f"|V{size}",
        "version": 3,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
