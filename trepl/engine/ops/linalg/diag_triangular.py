"""Triangles and diagonals of matrices: `tril`, `triu`, `diag`, `block_diag` and `trace`."""

from __future__ import annotations

import functools

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.engine.dispatch.registry import function, method, op
from trepl.engine.ops.creation.factories import full
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.shape.cat_split import stack
from trepl.engine.ops.shape.views import atleast_2d
from trepl.engine.rules import checks
from trepl.engine.rules.checks import integer
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike


def _above_diagonal(input: Tensor, diagonal: int) -> Tensor:
    checks.require_min_rank(2, input=input)
    rows, columns = input._view.shape[-2:]
    offset = max(-rows, min(diagonal, columns))
    return arange_like(columns, input) - arange_like(rows, input).unsqueeze(1) > offset


@op(out=True, in_place=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal."""
    return input.masked_fill(_above_diagonal(input, integer(diagonal, "diagonal")), 0)


@op(out=True, in_place=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal."""
    return input.masked_fill(~_above_diagonal(input, integer(diagonal, "diagonal") - 1), 0)


def _define_triangle_indices(name: str) -> None:
    def indices(
        row: int,
        col: int,
        offset: int = 0,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
    ) -> Tensor:
        checks.one_of((None, dtypes.int32, dtypes.int64), dtype=dtype)
        least = min(integer(row, "row"), integer(col, "col"))
        checks.require(least >= 0, "a size cannot be negative", row=row, col=col)
        kept: Tensor = getattr(full((row, col), True, device=device), name)(offset)
        return stack(kept.nonzero(as_tuple=True)).to(dtype or dtypes.int64)

    indices.__name__ = f"{name}_indices"
    indices.__doc__ = f"The rows, and under them the columns, of what `{name}` keeps of a matrix."
    function(factory=True)(indices)


_define_triangle_indices("tril")
_define_triangle_indices("triu")


@op()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices of zeros, each with one of the input's last rows on a diagonal."""
    size = input.size(-1) + abs(integer(offset, "offset"))
    result = input.new_zeros((*input._view.shape[:-1], size, size))
    result.diagonal(offset, -2, -1).copy_(input)
    return result.movedim((-2, -1), (dim1, dim2)).contiguous()


@op(out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A vector as a diagonal matrix, or a copy of a matrix's diagonal."""
    checks.require_rank((1, 2), input=input)
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal).clone()


@op()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix of zeros with all the elements on a diagonal."""
    return diag_embed(input.flatten(), offset)


@function()
def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix of zeros with these matrices along its diagonal. A vector is a row."""
    if not tensors:
        return full((1, 0), 0.0)
    named = checks.tensor_list(tensors)
    checks.same_device(**named)
    checks.require_rank((0, 1, 2), **named)
    blocks = [atleast_2d(each) for each in tensors]
    dtype = functools.reduce(dtypes.promote_types, (block.dtype for block in blocks))
    shape = [sum(block.size(dim) for block in blocks) for dim in (0, 1)]
    result: Tensor = blocks[0].new_zeros(shape, dtype=dtype)
    top = left = 0
    for block in blocks:
        height, width = block.shape
        result[top : top + height, left : left + width] = block
        top, left = top + height, left + width
    return result


@method()
def fill_diagonal_(input: Tensor, fill_value: float, wrap: bool = False) -> Tensor:
    """Set the elements whose indices are all equal. With `wrap`, a tall matrix has several."""
    checks.require_min_rank(2, input=input)
    rule = "with more than two dimensions, all must have one size"
    checks.require_size(input.ndim == 2 or len(set(input.shape)) == 1, rule, input=input)
    for block in input.split(input.size(1) + 1) if wrap else (input,):
        while block.ndim > 1:
            block = block.diagonal()
        block.fill_(fill_value)
    return input


@op()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    checks.require_rank(2, input=input)
    checks.require_kind(checks.NUMBERS, input=input)
    return input.diagonal().sum()
