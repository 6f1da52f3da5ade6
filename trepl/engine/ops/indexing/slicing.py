"""Views of part of a tensor: `select`, `narrow`, `diagonal`, `unfold` and `as_strided`.

`select_scatter` and its kin are their out-of-place writes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from trepl.core.errors import TensorIndexError
from trepl.core.strides import ceil_div, contiguous_strides, replaced, span
from trepl.core.view import View
from trepl.engine.autograd.recording import alias, derive_view, record, strided_gradient, tracked
from trepl.engine.dispatch.registry import Replay, method, op
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes, integer, position, wrap_dim, wrap_dims
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text


def subview(operation: str, input: Tensor, view_fn: Callable[[View], View]) -> Tensor:
    """A differentiable view in which no element appears twice."""
    source = input._view
    result = alias(input, view_fn(source))
    if not tracked(input):
        return result
    # Where the result lies in a contiguous gradient.
    shape = source.shape
    part = view_fn(View(source.storage, source.dtype, shape, contiguous_strides(shape)))
    strides = part.strides

    def gradient(grad: Tensor, shift: int) -> Tensor:
        input_grad, sizes = grad.new_zeros(shape), grad._view.shape
        subview(operation, input_grad, lambda view: view.restride(sizes, strides, shift)).copy_(
            grad
        )
        return input_grad

    return record(operation, result, (input,), (gradient,), shift=part.offset)


def wrap_index(index: Any, dim: int, input: Tensor) -> int:
    """An integer index into one dimension, checked and made non-negative."""
    index, size = position(index, "index"), input._view.shape[dim]
    if not -size <= index < size:
        raise out_of_range(index, dim, size, input)
    return index + size if index < 0 else index  # type: ignore[no-any-return]


def out_of_range(
    index: int, dim: int | None, size: int, input: Tensor, name: str = "input"
) -> TensorIndexError:
    extent = f"{size} elements" if dim is None else f"dimension {dim} of size {size}"
    rule = f"index {index} is out of range for {extent}"
    return TensorIndexError(f"{rule}: {arg_text(**{name: input})}")


@op(replay=Replay.NUMBERS_VARY)
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at `index` along a dimension, without that dimension."""
    if not input.ndim:
        raise TensorIndexError(f"a 0-d tensor has no slices: {arg_text(input=input)}")
    dim = wrap_dim(dim, input)
    index = wrap_index(index, dim, input)

    def view_fn(view: View) -> View:
        shift = index * view.strides[dim]
        return view.restride(replaced(view.shape, dim), replaced(view.strides, dim), shift)

    return subview("select", input, view_fn)


@op(replay=Replay.NUMBERS_VARY)
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` elements along a dimension, from `start`."""
    checks.require_min_rank(1, input=input)
    dim, start, length = wrap_dim(dim, input), position(start, "start"), position(length, "length")
    size = input._view.shape[dim]
    first = start if start == size else wrap_index(start, dim, input)
    rule = f"the range does not fit dimension {dim}"
    checks.require_size(0 <= length <= size - first, rule, input=input, start=start, length=length)
    return subview("narrow", input, lambda view: view.narrow(dim, first, length))


@op()
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonal of two dimensions, as a new last one. A positive offset is above the main."""
    row_dim, col_dim = wrap_dims((dim1, dim2), input)
    row, column = max(-integer(offset, "offset"), 0), max(offset, 0)
    others = tuple(dim for dim in range(input.ndim) if dim not in (row_dim, col_dim))

    def view_fn(view: View) -> View:
        length = max(min(view.shape[row_dim] - row, view.shape[col_dim] - column), 0)
        rest = view.permute(others)
        shift = row * view.strides[row_dim] + column * view.strides[col_dim] if length else 0
        step = view.strides[row_dim] + view.strides[col_dim]
        return view.restride((*rest.shape, length), (*rest.strides, step), shift)

    return subview("diagonal", input, view_fn)


def _scatter_into_view(input: Tensor, src: Tensor, part: Callable[[Tensor], Tensor]) -> Tensor:
    checks.same_device(input=input, src=src)
    result = input.clone()
    target = part(result)
    if target.shape != src.shape:
        raise checks.size_mismatch(f"src must have size {list(target.shape)}", input=input, src=src)
    target.copy_(src)
    return result


@op()
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` in the place of `select(dim, index)`."""
    return _scatter_into_view(input, src, lambda copy: copy.select(dim, index))


@op(out=True)
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy with `src` in the place of a slice along one dimension."""
    key = (*[slice(None)] * wrap_dim(dim, input), slice(start, end, step))
    return _scatter_into_view(input, src, lambda copy: copy[key])


@op()
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` in the place of a `diagonal`."""
    return _scatter_into_view(input, src, lambda copy: copy.diagonal(offset, dim1, dim2))


@method()
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Every `step`th window of `size` along a dimension; a new last dimension runs through each."""
    dim, size, step = wrap_dim(dimension, input), integer(size, "size"), integer(step, "step")
    source = input._view
    length = source.shape[dim] if source.shape else 1
    checks.require(step > 0, "step must be positive", step=step)
    checks.require_size(0 <= size <= length, "the window does not fit", input=input, size=size)
    if not source.shape:
        return input.unsqueeze(0).narrow(0, 0, size)
    shape = (*replaced(source.shape, dim, (length - size) // step + 1), size)
    strides = (*replaced(source.strides, dim, source.strides[dim] * step), source.strides[dim])
    checks.layout(shape, strides)
    view = source.restride(shape, strides)
    return derive_view("unfold", input, view, lambda grad: unfold_backward(grad, dim, length, step))


def unfold_backward(windows: Tensor, dim: int, length: int, step: int) -> Tensor:
    """The gradient of `unfold`: where windows overlap, they add up."""
    *shape, size = windows._view.shape
    total = windows.new_zeros(replaced(tuple(shape), dim, length))
    targets, pieces = total.unfold(dim, size, step), windows.detach()
    # Add in pieces that do not overlap themselves: `step` offsets of all windows, or one window.
    split_dim, width = (-1, step) if ceil_div(size, step) <= shape[dim] else (dim, 1)
    for target, piece in zip(
        targets.split(width, split_dim), pieces.split(width, split_dim), strict=True
    ):
        target.add_(piece)
    return record("unfold", total, (windows,), (lambda grad: grad.unfold(dim, size, step),))


@op()
def as_strided(
    input: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None
) -> Tensor:
    """A view of the tensor's storage with any size, strides and offset."""
    source = input._view
    shape, strides = checks.layout(size, stride)
    offset = source.offset if storage_offset is None else position(storage_offset, "storage_offset")
    extent, capacity = span(shape, strides), source.storage.nbytes // source.dtype.itemsize
    fits = offset >= 0 and (not extent or offset + extent <= capacity)
    rule = f"out of bounds for a storage of {capacity} elements"
    checks.require_size(fits, rule, size=shape, stride=strides, storage_offset=offset)
    view = View(source.storage, source.dtype, shape, strides, offset)
    gradient, shift = strided_gradient(source, view)
    return derive_view("as_strided", input, view, gradient, shift=shift)
