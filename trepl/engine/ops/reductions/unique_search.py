"""Set operations and binary search: `unique`, `isin`, `searchsorted` and `bucketize`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, SUM, Formula
from trepl.core.view import View
from trepl.engine.dispatch.registry import function, op
from trepl.engine.ops.creation.factories import as_tensor
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.gather import flat_nonzero
from trepl.engine.ops.indexing.selection import (
    elements_along,
    read_selection,
    slices_along,
    write_selection,
)
from trepl.engine.ops.reductions.positions import map_positions, reduce_pairs
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor, primitives, wrap

# Up to here, one pass over all pairs takes less time than the steps of a search or of a sort.
_FEW_PAIRS = 1 << 11
_FEW_ROWS = 32
_FEW_PAIRS_IN_ROWS = 1 << 20

_EQUAL = Formula("equal", np.equal, "a == b", predicate=True)
_UNEQUAL = Formula("unequal", np.not_equal, "a != b", predicate=True)
_IS_EVEN = Formula("is_even", lambda a: a & 1 == 0, "(a & 1) == 0", predicate=True)
# At column `c`: 2c if `a` sorts before `b`, one more if after, and `d` if they tie.
_DIFFERENCE = Formula(
    "difference",
    lambda a, b, c, d: np.where((a == b) | (a != a) & (b != b), d, 2 * c + ((a > b) | (a != a))),
    "a == b || (a != a && b != b) ? d : a > b || a != a ? 2 * c + 1 : 2 * c",
)

# Each is indexed by `right`. The element `a` is at position `c`, and `b` is sought.
_POSITION_IF_AFTER = (
    Formula("position_if_ge", lambda a, b, c, d: np.where(a >= b, c, d), "a >= b ? c : d"),
    Formula("position_if_gt", lambda a, b, c, d: np.where(a > b, c, d), "a > b ? c : d"),
)
_ADVANCE_IF_BEFORE = (
    Formula("advance_if_lt", lambda a, b, c, d: c + (a < b) * d, "a < b ? c + d : c"),
    Formula("advance_if_le", lambda a, b, c, d: c + (a <= b) * d, "a <= b ? c + d : c"),
)


def _slices(input: Tensor, index: Tensor) -> Tensor:
    """`input[index]`, for an index that needs no check."""
    return read_selection("unique", input, slices_along(input, 0, index))


def _lexicographic_order(rows: Tensor) -> Tensor:
    count, width = rows.shape
    if 0 < count <= _FEW_ROWS and count * count * width <= _FEW_PAIRS_IN_ROWS:
        columns, tie = arange_like(width, rows)._view, 2 * width + 1
        pairs = rows.unsqueeze(0)._view, rows.unsqueeze(1)._view
        first = reduce_pairs(_DIFFERENCE, MINIMUM, dtypes.int64, *pairs, columns, tie)
        ranks = primitives.map_reduce(_IS_EVEN, SUM, (count, 1), dtypes.int64, (first,))
        return wrap(ranks).view(count).argsort()
    order = arange_like(count, rows)
    for column in reversed(range(width)):
        order = _slices(order, _slices(rows[:, column], order).argsort())
    return order


def _unique(
    input: Tensor, dim: int | None, sorts: bool, return_inverse: bool, return_counts: bool
) -> Any:
    if dim is not None:
        input.size(dim)  # Raises for a 0-d tensor, which `wrap_dim` accepts.
        dim = checks.wrap_dim(dim, input)
    items = input.detach().flatten() if dim is None else input.detach().movedim(dim, 0)
    count, width = len(items), math.prod(items.shape[1:])
    checks.require_size(width or not count, "the slices are empty", input=input, dim=dim)
    order = None
    if sorts and width == 1:
        items, order = items.sort(0)
    elif sorts:
        order = _lexicographic_order(items.reshape(count, width))
        items = _slices(items, order)
    rows = items.reshape(count, width)
    is_edge = rows.new_ones(count + 1, dtype=dtypes.bool)  # Of a run of equals: both ends are.
    differs = rows[1:] != rows[:-1]
    is_edge[1:-1] = differs[:, 0] if width == 1 else differs.any(1)
    edges = flat_nonzero(is_edge)
    results = [_slices(items, edges[:-1]).movedim(0, dim or 0)]
    if return_inverse:
        inverse = is_edge[:-1].cumsum(0).sub_(1)
        if order is not None:
            places = elements_along(0, order.view(count))
            inverse = write_selection("unique", order.new_empty(count), places, inverse, None)
        results.append(inverse.view(input.shape) if dim is None else inverse)
    if return_counts:
        results.append(edges.diff())
    return results[0] if len(results) == 1 else tuple(results)


@op()
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The sorted distinct elements, or slices along `dim`; on request, the inverse and counts."""
    return _unique(input, dim, True, return_inverse, return_counts)


@op()
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, but only neighbours are merged."""
    return _unique(input, dim, False, return_inverse, return_counts)


def _bisect(rows: View, values: View, right: bool) -> tuple[View, View]:
    """For all values at once, the first element of their row that they go before, and its position.

    Where there is none, it is some other element. The rows' length is not 0.
    """
    backend, length = rows.storage.backend, rows.shape[1]
    positions = primitives.full(values.shape, 0, dtypes.int64, backend)
    probed = backend.allocate(values.shape, rows.dtype)
    gather = primitives.backend_of(rows).gather
    left = length  # The positions that each value may still get.
    while left > 1:
        half = left // 2
        gather(probed, rows.narrow(1, half - 1, length - half + 1), 1, positions)
        map_positions(positions, _ADVANCE_IF_BEFORE[right], probed, values, positions, half)
        left -= half
    gather(probed, rows, 1, positions)
    return probed, positions


def _search(rows: Tensor, values: Tensor, right: bool, result: dtypes.dtype) -> Tensor:
    """For each value, the position of the first element of its row that it goes before."""
    length, formula = rows.size(1), _POSITION_IF_AFTER[right]
    if length * values.numel() <= _FEW_PAIRS:
        pairs = rows.unsqueeze(1)._view, values.unsqueeze(2)._view
        positions = arange_like(length, rows)._view
        return wrap(reduce_pairs(formula, MINIMUM, result, *pairs, positions, length))
    probed, positions = _bisect(rows._view, values._view, right)
    return wrap(map_positions(positions, formula, probed, values._view, positions, length)).to(
        result
    )


def _promote_pair(first: Operand, second: Operand) -> tuple[Tensor, Tensor]:
    """Two tensors of one dtype, wide enough for both."""
    given = {"input": first, "other": second}
    tensors = {name: each for name, each in given.items() if isinstance(each, Tensor)}
    checks.require(tensors, "expected at least one tensor", input=first, other=second)
    device = checks.same_device(**tensors).device
    common = promotion.common_type(
        each if isinstance(each, Tensor) else promotion.number(each, "value")
        for each in (first, second)
    )
    has_scalar = any(not getattr(each, "ndim", 0) for each in (first, second))
    if not common.is_floating_point and dtypes.uint64 in (each.dtype for each in tensors.values()):
        for name, each in given.items():
            if getattr(each, "dtype", None) is not dtypes.uint64:
                is_negative = checks.any_true(as_tensor(each < 0))
                checks.require(not is_negative, "uint64 has no negative values", **{name: each})
        common = dtypes.uint64
    elif has_scalar and not common.is_floating_point:
        common = dtypes.int64
    elif common in dtypes.FLOAT8_TYPES:
        common = dtypes.float32
    return as_tensor(first, common, device).detach(), as_tensor(second, common, device).detach()


@function(out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Each value's insertion index in the sorted last dimension: before its equals, or after."""
    checks.one_of((None, "left", "right"), side=side)
    checks.require(not (right and side == "left"), "the two disagree", right=right, side=side)
    checks.require_min_rank(1, sorted_sequence=sorted_sequence)
    rows, values = _promote_pair(sorted_sequence, input)
    if sorter is not None:
        if sorter.shape != rows.shape:
            raise checks.size_mismatch(sorted_sequence=rows, sorter=sorter)
        rows = rows.gather(-1, sorter)
    if rows.ndim > 1 and rows.shape[:-1] != values.shape[:-1]:
        raise checks.size_mismatch(sorted_sequence=rows, input=values)
    result, length = dtypes.int32 if out_int32 else dtypes.int64, rows.size(-1)
    if not (length and values.numel()):
        return values.new_zeros(values.shape, dtype=result)
    rows = rows.reshape(-1, length)
    found = _search(rows, values.reshape(len(rows), -1), bool(right) or side == "right", result)
    return found.view(values.shape)


@function(out=True)
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """The bucket of each value, among those that a sorted vector of boundaries makes."""
    checks.require_rank(1, boundaries=boundaries)
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@function(out=True)
def isin(
    elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each element is among `test_elements`."""
    values, members = _promote_pair(elements, test_elements)
    if not (values.numel() and members.numel()):
        return values.new_full(values.shape, bool(invert), dtype=dtypes.bool)
    if values.numel() * members.numel() <= _FEW_PAIRS:
        formula, combine = (_UNEQUAL, MINIMUM) if invert else (_EQUAL, MAXIMUM)
        pairs = values.reshape(-1, 1)._view, members.reshape(1, -1)._view
        return wrap(reduce_pairs(formula, combine, dtypes.bool, *pairs)).view(values.shape)
    flat, ordered = values.reshape(1, -1), members.reshape(1, -1).sort().values
    nearest = wrap(_bisect(ordered._view, flat._view, right=False)[0])
    return (nearest != flat if invert else nearest == flat).view(values.shape)
