"""What all indexing by tensors shares: bounds checks, and one differentiable gather and scatter.

An operation turns its indices into a `Selection`. `read_selection` and `write_selection` lower that
to the back end's gather or scatter along one dimension, and each is the other's gradient.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import SUM, Formula
from trepl.core.errors import TensorIndexError
from trepl.core.strides import Shape, coalesce_dims, contiguous_strides, replaced
from trepl.core.view import View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.recording import record, record_write, tracked
from trepl.engine.dispatch import writes
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.ops.indexing.slicing import out_of_range
from trepl.engine.rules import checks, overlap
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import Algorithms

_WRAP_NEGATIVE = Formula("wrap_index", lambda a, b: np.where(a < 0, a + b, a), "a < 0 ? a + b : a")

# Maps a view and the indices to the arguments (table, dim, index) of a gather or scatter.
Locator = Callable[[View, list[Tensor]], tuple[View, int, View]]


class Selection(NamedTuple):
    """Some elements of any tensor of one shape. The indices are int64, in bounds, on its device."""

    shape: Shape
    locate: Locator
    indices: list[Tensor]


def on_device_of(input: Tensor, index: Tensor) -> Tensor:
    """Unlike PyTorch, we take a CPU index for a GPU tensor."""
    current, wanted = index._view.storage.backend, input._view.storage.backend
    if current is not wanted and current is not CPU:
        raise checks.device_mismatch(input=input, index=index)
    return index if current is wanted else index.to(input.device)


def checked_index(
    index: Tensor, input: Tensor, dim: int | None, allow_negative: bool = False, name: str = "input"
) -> Tensor:
    """`index` as in-bounds, non-negative int64 on input's device. With `dim` None it is flat."""
    if index.dtype not in (dtypes.int64, dtypes.int32):
        error = TensorIndexError(f"expected an index of long or int: {arg_text(index=index)}")
        raise error._with_mismatch("integer", {"index": index})
    size = input._view.numel if dim is None or not input.ndim else input._view.shape[dim]
    distinct = primitives.unexpanded(index._view)
    if primitives.holds_anywhere(OUTSIDE, dtypes.int64, distinct, 0, size - 1):
        lowest = -size if allow_negative else 0
        if primitives.holds_anywhere(OUTSIDE, dtypes.int64, distinct, lowest, size - 1):
            values = primitives.to_host(distinct).astype(np.int64)
            bad_index = values[OUTSIDE.numpy(values, lowest, size - 1)][0]
            raise out_of_range(bad_index, dim, size, input, name)
        wrapped = primitives.allocate(distinct.shape, dtypes.int64, distinct.storage.backend)
        primitives.map_into(wrapped, _WRAP_NEGATIVE, dtypes.int64, (distinct, size))
        index = wrap(wrapped.broadcast_to(index._view.shape))
    return on_device_of(input, index.long())


def as_vector_if_scalar(view: View) -> View:
    return view if view.shape else view.restride((1,), (1,))


def elements_along(dim: int, index: Tensor) -> Selection:
    """The elements that `gather` reads along `dim`."""

    def locate(view: View, indices: list[Tensor]) -> tuple[View, int, View]:
        table, index = as_vector_if_scalar(view), as_vector_if_scalar(indices[0]._view)
        shape = replaced(index.shape, dim, table.shape[dim])
        return table.restride(shape, table.strides), dim, index

    return Selection(index._view.shape, locate, [index])


def slices_along(input: Tensor, dim: int, index: Tensor) -> Selection:
    """The slices that `index_select` reads along `dim`."""
    return advanced_index(input._view.shape, [range(dim, dim + 1)], [index])


def flat_elements(input: Tensor, index: Tensor) -> Selection:
    """The elements that `take` reads: `index` is into the flattened tensor."""
    return advanced_index(input._view.shape, [range(input.ndim)], [index])


def advanced_index(shape: Shape, groups: Sequence[range], indices: list[Tensor]) -> Selection:
    """NumPy's advanced indexing. Each index is flat over its group of adjacent dimensions.

    The indices broadcast together. Their shape takes the groups' place if those are all
    adjacent, and otherwise comes first.
    """
    index_shape = checks.broadcast(index._view.shape for index in indices)
    if index_shape is None:
        named = {f"index {number}": index for number, index in enumerate(indices)}
        raise TensorIndexError(f"the indices do not broadcast together: {arg_text(**named)}")
    others = tuple(dim for dim in range(len(shape)) if not any(dim in group for group in groups))
    adjacent = groups[-1].stop - groups[0].start == sum(map(len, groups))
    insert_at = groups[0].start if adjacent else 0

    def inserted(values: Shape, *middle: int) -> Shape:
        return (*values[:insert_at], *middle, *values[insert_at:])

    def locate(view: View, indices: list[Tensor]) -> tuple[View, int, View]:
        size, step, flat_index = _flattened_index(view, groups, indices)
        count = prod(index_shape)
        flat_view = primitives.reshaped(flat_index._view.broadcast_to(index_shape), (count,))
        rest = view.permute(others)
        table = view.restride(inserted(rest.shape, size), inserted(rest.strides, step))
        strides = inserted((0,) * len(others), *flat_view.strides)
        return table, insert_at, flat_view.restride(inserted(rest.shape, count), strides)

    sizes = tuple(shape[dim] for dim in others)
    return Selection(limits.check_shape(inserted(sizes, *index_shape)), locate, indices)


def _flattened_index(
    view: View, groups: Sequence[range], indices: list[Tensor]
) -> tuple[int, int, Tensor]:
    """Merge the indexed dimensions into one: its size, its stride, and the index into it."""
    terms: list[tuple[int, int, Tensor]] = []
    for group, index in zip(groups, indices, strict=True):
        part = view.permute(tuple(group))
        sizes, (steps,) = coalesce_dims(part.shape, (part.strides,))
        for size, step in zip(sizes[:0:-1], steps[:0:-1], strict=True):
            terms.append((size, step, index % size))
            index = index // size
        terms.append((sizes[0], steps[0], index))
    if len(terms) == 1:
        return terms[0]
    (_, first_step, first), *rest = terms
    offsets = first * first_step
    for _, step, index in rest:
        offsets = offsets.add(index, alpha=step)
    return 1 + sum((size - 1) * step for size, step, _ in terms), 1, offsets


def read_selection(operation: str, input: Tensor, selection: Selection) -> Tensor:
    shape, locate, indices = selection
    if 0 in shape:
        out = primitives.allocate(shape, input.dtype, input._view.storage.backend)
    else:
        out = primitives.gather(*locate(input._view, indices))
        out = out.restride(shape, contiguous_strides(shape))
    input_shape = input._view.shape

    def gradient(grad: Tensor, indices: list[Tensor]) -> Tensor:
        selected = Selection(shape, locate, indices)
        return write_selection(operation, grad.new_zeros(input_shape), selected, grad, SUM)

    return record(operation, wrap(out), (input,), (gradient,), indices=indices)


def write_selection(
    operation: str, target: Tensor, selection: Selection, source: Tensor, combine: Formula | None
) -> Tensor:
    """Set the selected elements to `source`, which broadcasts, or add it to them.

    With any other `combine`, the caller records the gradient.
    """
    shape, locate, indices = selection
    writes.check_target(target, source)
    values = overlap.copy_if_overlapping(target._view, source._view).broadcast_to(shape)
    indices = [
        index.clone() if overlap.may_overlap(target._view, index._view) else index
        for index in indices
    ]

    def written_mask() -> View:
        backend = target._view.storage.backend
        mask = primitives.full(target._view.shape, False, dtypes.bool, backend)
        if 0 not in shape:
            true = primitives.full((), True, dtypes.bool, backend).broadcast_to(shape)
            _scatter(None, mask, Selection(shape, locate, indices), true)
        return mask

    out = writes.begin_write(target, written_mask)
    if 0 not in shape:
        _scatter(combine, out, Selection(shape, locate, indices), values)
        if combine and target.is_cuda and out.dtype.is_floating_point:
            undo_log.pin_result(out)  # Atomics come in any order.
    if combine not in (None, SUM) or not tracked(target, source):
        return target

    def grad_target(grad: Tensor, indices: list[Tensor]) -> Tensor:
        if combine is SUM:
            return grad
        selected = Selection(shape, locate, indices)
        return write_selection(operation, grad.clone(), selected, grad.new_zeros(()), None)

    def grad_source(grad: Tensor, indices: list[Tensor]) -> Tensor:
        return read_selection(operation, grad, Selection(shape, locate, indices))

    gradients = grad_target, grad_source
    return record_write(operation, target, (target, source), gradients, indices=indices)


def _scatter(combine: Formula | None, out: View, selection: Selection, values: View) -> None:
    if combine not in (None, SUM) and out.dtype in dtypes.FLOAT8_TYPES:
        raise dtypes.unsupported(out.dtype)  # Sums stay, as the gradient of indexing.
    if combine is not None and out.dtype.itemsize < 4:
        # Atomics work on 32-bit words, and a 16-bit sum that rounds at each step stops growing.
        wide = dtypes.float32 if out.dtype.is_floating_point else dtypes.int32
        totals = primitives.cloned(out, wide)
        widened = primitives.cloned(primitives.unexpanded(values), wide)
        _scatter(combine, totals, selection, widened.broadcast_to(values.shape))
        primitives.copy(out, totals)
        return
    rounds = combine is not None and out.dtype.is_floating_point
    if rounds and Algorithms.deterministic and out.storage.backend.device.type == "cuda":
        # A GPU's atomics come in any order, and so round differently from run to run.
        totals = primitives.cloned(primitives.moved(out, CPU))
        indices = [wrap(primitives.moved(index._view, CPU)) for index in selection.indices]
        selection = selection._replace(indices=indices)
        _scatter(combine, totals, selection, primitives.moved(values, CPU))
        primitives.copy(out, totals)
        return
    table, dim, index = selection.locate(out, selection.indices)
    values = primitives.reshaped(values, index.shape)
    primitives.backend_of(out).scatter(combine, table, dim, index, values)
