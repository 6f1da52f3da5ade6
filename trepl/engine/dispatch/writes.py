"""What must hold before anything is written to an existing tensor.

Note [overlap]. A write may not reach an element twice. An input that shares memory with the
target is read as it was before the write, from a copy. PyTorch refuses the overlaps that it can
see, those of two dense tensors, and then so do we.
"""

from collections.abc import Callable

import numpy as np

from trepl.core import strides as layout
from trepl.core.dtypes import can_cast, dtype
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.view import View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.recording import check_writable_in_graph, invalidate_tied
from trepl.engine.autograd.saved_tensors import log_write
from trepl.engine.autograd.undo_log import open_undo_logs
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text


def has_internal_overlap(view: View) -> bool:
    if view.is_contiguous or not layout.may_self_overlap(view.shape, view.strides):
        return False
    if view.numel > layout.span(view.shape, view.strides):
        return True
    places = np.zeros(1, np.int64)
    for size, stride in zip(view.shape, view.strides, strict=True):
        places = np.add.outer(places, np.arange(size) * stride).ravel()
    return len(np.unique(places)) < len(places)


def check_target(target: Tensor, *sources: object) -> None:
    check_writable_in_graph(target, *sources)
    if has_internal_overlap(target._view):
        raise TensorError(
            "more than one element of the written-to tensor refers to a single memory location; "
            f"clone() it first: {arg_text(input=target, strides=target._view.strides)}"
        )


def check_castable(result: dtype, target: Tensor, name: str) -> None:
    if not can_cast(result, target._view.dtype):
        raise TensorTypeError(
            f"a result of {result} cannot be stored: {arg_text(**{name: target})}"
        )


def _address(view: View) -> int:
    return view.storage.backend.address(view)


def may_overlap(first: View, second: View) -> bool:
    one, other = first.storage, second.storage
    if one is not other and not (one.backend is other.backend and (one.borrowed or other.borrowed)):
        return False
    starts = [_address(view) for view in (first, second)]
    sizes = [
        layout.span(view.shape, view.strides) * view.dtype.itemsize for view in (first, second)
    ]
    return max(starts) < min(starts[0] + sizes[0], starts[1] + sizes[1])


def _is_dense(view: View) -> bool:
    return view.permute(layout.memory_order(view.strides)).is_contiguous


def _same_elements(target: View, source: View) -> bool:
    stretched = source.broadcast_to(target.shape)
    return (_address(target), target.dtype) == (_address(source), source.dtype) and all(
        size == 1 or one == other
        for size, one, other in zip(target.shape, target.strides, stretched.strides, strict=True)
    )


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


def begin_write(target: Tensor, reached: Callable[[], View] | None = None) -> View:
    """The view to write to, once every check has passed.

    If only some elements will be written, `reached` makes their mask, should autograd need it.
    """
    view = target._view
    storage = view.storage
    if open_undo_logs:
        for each in undo_log.here.journals:
            each.writing(target)
    storage.version += 1
    if storage.log is not None:
        log_write(view, reached)
    if storage.tied is not None:
        invalidate_tied(target)
    return view
