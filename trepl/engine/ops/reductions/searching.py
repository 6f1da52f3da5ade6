"""Distinct values, membership, insertion points and histograms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.engine.dispatch.registry import function, op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.creation.factories import as_tensor
from trepl.engine.ops.creation.ranges import linspace
from trepl.engine.ops.indexing.common import elements_along, read_selection
from trepl.engine.ops.indexing.gather import flat_nonzero
from trepl.engine.ops.shape.flip_repeat import arange_like
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import integer, wrap_dim
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor

_HISTOGRAM = named_results("histogram", "hist bin_edges")


def _unique(
    input: Tensor, dim: int | None, sorts: bool, return_inverse: bool, return_counts: bool
) -> Any:
    if dim is not None:
        input.size(dim)
        dim = wrap_dim(dim, input)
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
    """The distinct elements, or slices along `dim`, in order; on request, where and how often."""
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
    tensors = {
        name: each
        for name, each in (("input", first), ("other", second))
        if isinstance(each, Tensor)
    }
    checks.require(tensors, "expected at least one tensor", input=first, other=second)
    device = checks.same_device(**tensors).device
    common = promotion.common_type(
        each if isinstance(each, Tensor) else promotion.number(each, "value")
        for each in (first, second)
    )
    if not common.is_floating_point and any(
        not getattr(each, "ndim", 0) for each in (first, second)
    ):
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
    """Where each value would go in the sorted last dimension: before its equals, or after."""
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


@op()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its weights."""
    checks.require_kind(checks.INTEGERS, input=input)
    checks.require_rank(1, input=input)
    lowest, highest = map(int, input.aminmax()) if len(input) else (0, -1)
    checks.require(lowest >= 0, "the values cannot be negative", input=input, least=lowest)
    checks.require(integer(minlength, "minlength") >= 0, "expected a length", minlength=minlength)
    if weights is not None and weights.shape != input.shape:
        raise checks.size_mismatch(input=input, weights=weights)
    if weights is None or not len(input):
        weights = input.new_ones((), dtype=dtypes.int64).expand(len(input))
    elif weights.dtype is not dtypes.float32:
        weights = weights.double()
    checks.same_device(input=input, weights=weights)
    return weights.new_zeros(max(highest + 1, minlength)).index_add_(0, input.long(), weights)


@op(out=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range."""
    checks.require_kind(checks.FLOATS, input=input)
    checks.require(integer(bins, "bins") > 0, "bins must be positive", bins=bins)
    values = input.detach().flatten().to(dtypes.arithmetic_type(input.dtype))
    if min == max and len(values):
        min, max = map(float, values.aminmax())
    if min == max:
        min, max = min - 1, max + 1
    checks.require(-math.inf < min < max < math.inf, "expected a finite range", min=min, max=max)
    inside = values[(values >= min) & (values <= max)]
    places = ((inside - min) * bins / (max - min)).long().clamp_(0, bins - 1)
    return bincount(places, minlength=bins).to(input.dtype)


@op(out=True)
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    """Counts, or sums of weights, and the edges of the bins: as given, or even over a range."""
    checks.require_kind(checks.FLOATS, input=input)
    checks.same_type(input=input, weight=weight)
    if weight is not None and weight.shape != input.shape:
        raise checks.size_mismatch(input=input, weight=weight)
    values = input.detach().flatten()
    if isinstance(bins, Tensor):
        checks.same_type(input=input, bins=bins)
        checks.require_rank(1, bins=bins)
        checks.require(range is None, "give edges or a range", bins=bins, range=range)
        checks.require(len(bins) > 1 and (bins.diff() >= 0).all(), "edges must rise", bins=bins)
        edges = bins.detach().clone()
    else:
        checks.require(integer(bins, "bins") > 0, "bins must be positive", bins=bins)
        ends = range if range is not None else values.aminmax() if len(values) else (0, 1)
        checks.require(len(ends) == 2, "expected two ends", range=range)
        low, high = map(float, ends)
        checks.require(
            -math.inf < low <= high < math.inf, "expected a finite range", range=(low, high)
        )
        margin = 0.5 * (low == high)
        edges = linspace(
            low - margin, high + margin, bins + 1, dtype=input.dtype, device=input.device
        )
    inside = (values >= edges[0]) & (values <= edges[-1])
    places = searchsorted(edges[1:-1], values[inside], right=True)
    weights = None if weight is None else weight.detach().flatten()[inside]
    counts = bincount(places, weights, len(edges) - 1).to(input.dtype)
    return _HISTOGRAM(counts / counts.sum() / edges.diff() if density else counts, edges)
