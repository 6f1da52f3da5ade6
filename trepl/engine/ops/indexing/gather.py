"""Reading by indices or a mask: `gather`, `index_select`, `take`, `masked_select`, `nonzero`."""

from __future__ import annotations

from math import prod
from typing import Any

from trepl.core import dtypes
from trepl.core.strides import Shape, replaced
from trepl.engine.dispatch.registry import function, op
from trepl.engine.ops.indexing.selection import (
    checked_index,
    elements_along,
    flat_elements,
    on_device_of,
    read_selection,
    slices_along,
)
from trepl.engine.ops.shape.cat_split import stack
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes, wrap_dim
from trepl.engine.tensor import Tensor, limits, primitives, wrap


def check_index_fits(index: Tensor, dim: int | None, **others: Tensor) -> None:
    """The size rule of `gather` and `scatter`: no larger than the others, `dim` aside."""
    index_sizes = index._view.shape or (1,)
    for name, other in others.items():
        sizes = other._view.shape or (1,)
        if len(sizes) != len(index_sizes):
            rule = "expected the same number of dimensions"
        elif any(size > sizes[axis] for axis, size in enumerate(index_sizes) if axis != dim):
            rule = "index is too large" + ("" if dim is None else f" outside dimension {dim}")
        else:
            continue
        raise checks.size_mismatch(rule, **{name: other, "index": index})


@op(out=True, no_overlap=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """result[i][j] = input[i][index[i][j]], for dim 1."""
    checks.require(not sparse_grad, "sparse tensors are not supported", sparse_grad=sparse_grad)
    dim = wrap_dim(dim, input)
    if index.numel():
        check_index_fits(index, dim, input=input)
        index = checked_index(index, input, dim)
    return read_selection("gather", input, elements_along(dim, index))


def vector_index(input: Tensor, dim: int, index: Tensor, allow_negative: bool = False) -> Tensor:
    checks.require_rank((0, 1), index=index)
    return checked_index(index.reshape(-1), input, dim, allow_negative)


@op(out=True, no_overlap=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at `index` along a dimension."""
    dim = wrap_dim(dim, input)
    vector = vector_index(input, dim, index)
    if not input.ndim:
        checks.require_size(len(vector) == 1, "a scalar takes one index", input=input, index=index)
        return input.clone()
    return read_selection("index_select", input, slices_along(input, dim, vector))


@op(out=True, no_overlap=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at `index`, which indexes the flattened tensor."""
    index = checked_index(index, input, None, allow_negative=True)
    return read_selection("take", input, flat_elements(input, index))


@op(out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with the two broadcast against each other outside `dim`."""
    if dim is None:
        return take(input, indices.flatten())
    dim = wrap_dim(dim, input)
    if input.ndim != indices.ndim:
        raise checks.size_mismatch("expected equal ranks", input=input, indices=indices)
    indices = checked_index(indices, input, dim, allow_negative=True)
    if input.ndim:
        shape = checks.broadcast(replaced(each._view.shape, dim, 1) for each in (input, indices))
        if shape is None:
            raise checks.size_mismatch(input=input, indices=indices)
        input, indices = (each.expand(replaced(shape, dim, -1)) for each in (input, indices))
    return read_selection("take_along_dim", input, elements_along(dim, indices))


def flat_nonzero(mask: Tensor) -> Tensor:
    """The indices of the nonzero elements in the flattened tensor, as `np.flatnonzero`."""
    return wrap(primitives.nonzero(primitives.converted(mask._view, dtypes.bool)))


@op(out=True, no_overlap=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where the boolean mask is true."""
    checks.require_kind(checks.BOOLS, mask=mask)
    shape = checks.common_shape(input=input, mask=mask)
    chosen = flat_nonzero(on_device_of(input, mask).expand(shape))
    input = input.expand(shape)
    return read_selection("masked_select", input, flat_elements(input, chosen))


def _unravel(flat: Tensor, shape: Shape) -> tuple[Tensor, ...]:
    coordinates = []
    for size in shape[:0:-1]:
        coordinates.append(flat % size)
        flat = flat // size
    return flat, *reversed(coordinates)


@op(out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the nonzero elements: a row each, or a vector per dimension."""
    flat = flat_nonzero(input)
    coordinates = _unravel(flat, input._view.shape)
    if as_tuple:
        return coordinates
    return stack(coordinates, 1) if input.ndim else flat.new_empty(len(flat), 0)


@op()
def argwhere(input: Tensor) -> Tensor:
    """The indices of the nonzero elements, a row each."""
    return nonzero(input)  # type: ignore[no-any-return]


@function()
def unravel_index(indices: Tensor, shape: Sizes) -> tuple[Tensor, ...]:
    """Flat indices into a tensor of that shape, as a tensor of coordinates per dimension."""
    checks.require_kind(checks.INTEGERS, indices=indices)
    sizes = limits.check_shape(checks.integers(shape, "shape"))
    checks.require_size(prod(sizes), "the shape has no elements", shape=shape)
    if indices.dtype is dtypes.uint64:
        indices = indices % prod(sizes)
    return _unravel(indices.long() % prod(sizes), sizes)[: len(sizes)]
