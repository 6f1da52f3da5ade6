"""Set operations and binary search: `unique`, `isin`, `searchsorted` and `bucketize`."""

from __future__ import annotations

import math
from typing import Any

from trepl.core import dtypes
from trepl.engine.dispatch.registry import function, op
from trepl.engine.ops.creation.factories import as_tensor
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.gather import flat_nonzero
from trepl.engine.ops.indexing.selection import elements_along, read_selection
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor


def _unique(
    input: Tensor, dim: int | None, sorts: bool, return_inverse: bool, return_counts: bool
) -> Any:
    if dim is not None:
        input.size(dim)  # Raises for a 0-d tensor, which `wrap_dim` accepts.
        dim = checks.wrap_dim(dim, input)
    items = input.detach().flatten() if dim is None else input.detach().movedim(dim, 0)
    rows = items.reshape(len(items), math.prod(items.shape[1:]))
    checks.require_size(rows.size(1) or not len(rows), "the slices are empty", input=input, dim=dim)
    order = arange_like(len(rows), input)
    for column in reversed(range(rows.size(1)) if sorts else ()):
        order = order[rows[order, column].argsort()]
    ordered = rows[order]
    starts = rows.new_ones(len(rows), dtype=dtypes.bool)
    starts[1:] = (ordered[1:] != ordered[:-1]).any(1)
    firsts = flat_nonzero(starts)
    results = [items[order[firsts]].movedim(0, dim or 0)]
    if return_inverse:
        inverse = order.new_empty(len(rows)).index_copy_(0, order, starts.cumsum(0) - 1)
        results.append(inverse.view(input.shape) if dim is None else inverse)
    if return_counts:
        results.append(firsts.diff(append=firsts.new_full((1,), len(rows))))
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


def _binary_search(rows: Tensor, values: Tensor, right: bool) -> Tensor:
    """A binary search for all values at once, one bit of the answer at a time."""
    length = rows.size(-1)
    found = values.new_zeros(values.shape, dtype=dtypes.int64)
    for bit in reversed(range(length.bit_length())):
        trial = (found + (1 << bit)).clamp_max_(length)
        before = read_selection("searchsorted", rows, elements_along(rows.ndim - 1, trial - 1))
        found = found.where(before > values if right else before >= values, trial)
    return found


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
    if has_scalar and not common.is_floating_point:
        common = dtypes.int64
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
    flat = values.flatten() if rows.ndim == 1 else values
    found = _binary_search(rows, flat, right or side == "right").view(values.shape)
    return found.int() if out_int32 else found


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
    members = members[~members.isnan()].sort().values
    found = searchsorted(members, values) != searchsorted(members, values, right=True)
    return ~found if invert else found
