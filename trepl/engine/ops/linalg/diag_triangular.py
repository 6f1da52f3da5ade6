"""Triangles and diagonals of matrices: `tril`, `triu`, `diag`, `block_diag` and `trace`."""

from __future__ import annotations

import functools
from math import prod

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.dispatch.registry import function, method, op
from trepl.engine.ops.creation.factories import full
from trepl.engine.ops.shape.views import atleast_2d
from trepl.engine.rules import checks
from trepl.engine.rules.checks import integer
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.settings import resolve_backend

_DIFFERENCE_EXCEEDS = Formula("difference_exceeds", lambda a, b, c: a - b > c, "a - b > c", True)
_QUOTIENT = Formula("quotient", np.floor_divide, "truncated_quotient(a, b)")
_REST = Formula("rest", lambda a, b, c: a - b * c, "a - b * c")


def _beyond_diagonal(shape: Shape, diagonal: int, above: bool, backend: Backend) -> View:
    """The mask of a matrix's elements that lie above a diagonal, or below it."""
    rows, columns = shape
    mask = primitives.allocate(shape, dtypes.bool, backend)
    positions = primitives.iota(max(shape), backend)
    row, column = positions.restride((rows, 1), (1, 1)), positions.narrow(0, 0, columns)
    offset = max(-rows - 1, min(diagonal, columns + 1))
    operands = (column, row, offset) if above else (row, column, -offset)
    return primitives.map_into(mask, _DIFFERENCE_EXCEEDS, dtypes.int64, operands)


def _zero_beyond(input: Tensor, diagonal: int, above: bool) -> Tensor:
    diagonal, view = integer(diagonal, "diagonal"), input._view
    checks.require_min_rank(2, input=input)
    mask = _beyond_diagonal(view.shape[-2:], diagonal, above, view.storage.backend)
    return input.masked_fill(wrap(mask), 0)


@op(out=True, in_place=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal."""
    return _zero_beyond(input, diagonal, above=True)


@op(out=True, in_place=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal."""
    return _zero_beyond(input, diagonal, above=False)


def _count_below(rows: int, columns: int, diagonal: int) -> int:
    """How many elements lie below a diagonal: a triangle, less what sticks out of the matrix."""

    def triangle(side: int) -> int:
        return side * (side - 1) // 2 if side > 0 else 0

    in_endless_rows = triangle(diagonal + rows) - triangle(diagonal)
    return in_endless_rows - triangle(diagonal + rows - columns) + triangle(diagonal - columns)


def _define_triangle_indices(name: str, above: bool) -> None:
    def indices(
        row: int,
        col: int,
        offset: int = 0,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
    ) -> Tensor:
        checks.one_of((None, dtypes.int32, dtypes.int64), dtype=dtype)
        shape = integer(row, "row"), integer(col, "col")
        checks.require(min(shape) >= 0, "a size cannot be negative", row=row, col=col)
        backend, border = resolve_backend(device), integer(offset, "offset") + (-1 if above else 1)
        # The count is known, so the host need not wait for the mask.
        mask = _beyond_diagonal(shape, border, above, backend).restride((prod(shape),), (1,))
        count = _count_below(*shape[::-1], -border) if above else _count_below(*shape, border)
        out = primitives.allocate((2, count), dtypes.int64, backend)
        if count:
            rows, columns = (out.restride((count,), (1,), start) for start in (0, count))
            backend.nonzero(columns, mask)
            backend.map(_QUOTIENT, dtypes.int64, rows, (columns, shape[1]))
            backend.map(_REST, dtypes.int64, columns, (columns, rows, shape[1]))
        return wrap(out).to(dtype or dtypes.int64)

    indices.__name__ = f"{name}_indices"
    indices.__doc__ = f"The rows, and under them the columns, of what `{name}` keeps of a matrix."
    function(factory=True)(indices)


_define_triangle_indices("tril", above=False)
_define_triangle_indices("triu", above=True)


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
