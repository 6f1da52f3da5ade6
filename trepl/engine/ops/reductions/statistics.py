"""Statistics: `var`, `std`, `cov`, `corrcoef`, `bincount`, `histc` and `histogram`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.core.codegen.formula import SUM, Formula
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.creation.ranges import linspace
from trepl.engine.ops.indexing.selection import elements_along, write_selection
from trepl.engine.ops.reductions.sums import reduced_count, reduced_dims
from trepl.engine.ops.reductions.unique_search import searchsorted
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Dims, integer
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, limits, primitives

_HISTOGRAM = named_results("histogram", "hist bin_edges")
_FEW_VALUES = 1 << 12
_IS_NO_RANGE = Formula(
    "is_no_range",
    lambda a, b: ~((a < b) & (b - a < math.inf)),
    "!(a < b && b - a < FLOAT_INFINITY)",
    predicate=True,
)


def safe_sqrt(squares: Tensor) -> Tensor:
    """A square root whose gradient at 0 is 0, as for norms and deviations in PyTorch."""
    if not squares.requires_grad:
        return squares.sqrt()
    zero = squares == 0
    return squares.masked_fill(zero, 1).sqrt().masked_fill(zero, 0)


def _define_var_std(name: str, doc: str, root: bool, with_mean: bool) -> None:
    def var_or_std(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        at_most_one = None in (unbiased, correction)
        checks.require(at_most_one, "give one of the two", unbiased=unbiased, correction=correction)
        checks.require_kind(FLOATS, input=input)
        ddof = correction if correction is not None else 1 if unbiased is None else int(unbiased)
        dims = reduced_dims(input, dim)
        # Two passes: the mean of the squares minus the square of the mean cancels badly.
        # In float32 the squares would overflow long before the deviation does.
        mean = input.mean(dims, keepdim=True)
        squares = (input - mean).double().square().sum(dims, keepdim)
        variance = squares / max(reduced_count(input, dims) - ddof, 0)
        result = (safe_sqrt(variance) if root else variance).to(input.dtype)
        return (result, mean.view(result.shape)) if with_mean else result

    var_or_std.__name__ = name
    var_or_std.__doc__ = (
        f"{doc} The divisor is the count minus `correction`, which is 1 by default."
    )
    op(method=not with_mean, out=not with_mean)(in_float32(var_or_std))


_define_var_std("var", "The variance.", root=False, with_mean=False)
_define_var_std("std", "The standard deviation.", root=True, with_mean=False)
_define_var_std("var_mean", "The variance and the mean.", root=False, with_mean=True)
_define_var_std("std_mean", "The standard deviation and the mean.", root=True, with_mean=True)


def _check_weights(observations: Tensor, **weights: Tensor) -> None:
    (each,) = weights.values()
    checks.require_rank((0, 1), **weights)
    if each.numel() != observations.size(1):
        raise checks.size_mismatch("expected one for each column", input=observations, **weights)
    checks.require(not checks.any_true(each < 0), "weights cannot be negative", **weights)


@op()
@in_float32
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance matrix of the rows. Columns may have frequencies and analytic weights."""
    checks.require_rank((0, 1, 2), input=input)
    checks.require_kind(checks.NUMBERS, input=input)
    rows = (input if input.ndim == 2 else input.reshape(1, -1)) * 1.0
    weights = rows.new_ones(rows.size(1))
    if fweights is not None:
        checks.require_kind(checks.INTEGERS, fweights=fweights)
        _check_weights(rows, fweights=fweights)
        weights = weights * fweights
    if aweights is not None:
        checks.require_kind(FLOATS, aweights=aweights)
        _check_weights(rows, aweights=aweights)
        weights = weights * aweights
    total = weights.sum()
    checks.require(not len(weights) or total != 0, "the weights add up to zero", input=input)
    ddof = correction if aweights is None else correction * (weights * aweights).sum() / total
    centred = rows - (rows * weights).sum(1, keepdim=True) / total
    divisor = (total - ddof).clamp_min(0).to(weights.dtype)
    return (centred @ (centred * weights).T / divisor).squeeze()


@op()
def corrcoef(input: Tensor) -> Tensor:
    """The matrix of the rows' correlation coefficients."""
    covariance = cov(input)
    if not covariance.ndim:
        return covariance / covariance
    deviations = covariance.diagonal().sqrt()
    return (covariance / deviations / deviations.unsqueeze(1)).clamp(-1, 1)


def _totals(operation: str, bins: int, indices: Tensor, weights: Tensor) -> Tensor:
    """The sum of the weights in each bin. The indices need no check."""
    zeros = weights.new_zeros(bins)
    return write_selection(operation, zeros, elements_along(0, indices), weights, SUM)


@op()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its weights."""
    checks.require_kind(checks.INTEGERS, input=input)
    checks.require_rank(1, input=input)
    if primitives.holds_anywhere(OUTSIDE, dtypes.int64, input._view, 0, limits.MAX_INT64):
        checks.require(False, "the values cannot be negative", input=input, least=int(input.min()))
    checks.require(integer(minlength, "minlength") >= 0, "expected a length", minlength=minlength)
    if weights is not None and weights.shape != input.shape:
        raise checks.size_mismatch(input=input, weights=weights)
    if weights is None or not len(input):
        weights = input.new_ones((), dtype=dtypes.int64).expand(len(input))
    elif weights.dtype is not dtypes.float32:
        weights = weights.double()
    checks.same_device(input=input, weights=weights)
    indices = input.long()
    # The host learns no more of the values than the result's length.
    bins = int(indices.max().clamp_min(minlength - 1)) + 1 if len(input) else minlength
    return _totals("bincount", bins, indices, weights)


@op(out=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range."""
    checks.require_kind(FLOATS, input=input)
    checks.require(integer(bins, "bins") > 0, "bins must be positive", bins=bins)
    values = input.detach().flatten().to(dtypes.arithmetic_type(input.dtype))
    low, high = _histc_range(values, min, max)
    if min == max:
        weights = None
    elif len(values) <= _FEW_VALUES:  # Then it does not pay to drop those outside.
        weights = ((values >= low) & (values <= high)).long()
    else:
        values, weights = values[(values >= low) & (values <= high)], None
    indices = (values - low).mul_(bins).div_(high - low).long().clamp_(0, bins - 1)
    weights = indices.new_ones(()) if weights is None else weights
    return _totals("histc", bins, indices, weights).to(input.dtype)


def _histc_range(values: Tensor, low: Any, high: Any) -> tuple[Any, Any]:
    """Two numbers, or the data's own ends as tensors, which the host need not read."""
    if low == high and len(values):
        ends = values.aminmax()
        if not primitives.holds_anywhere(_IS_NO_RANGE, values.dtype, *(end._view for end in ends)):
            return ends.min, ends.max
        low, high = map(float, ends)
    if low == high:
        low, high = low - 1, high + 1
    checks.require(-math.inf < low < high < math.inf, "expected a finite range", min=low, max=high)
    return low, high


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
    checks.require_kind(FLOATS, input=input)
    checks.same_type(input=input, weight=weight)
    if weight is not None and weight.shape != input.shape:
        raise checks.size_mismatch(input=input, weight=weight)
    values = input.detach().flatten()
    if isinstance(bins, Tensor):
        checks.same_type(input=input, bins=bins)
        checks.require_rank(1, bins=bins)
        checks.require(range is None, "give edges or a range", bins=bins, range=range)
        rising = len(bins) > 1 and checks.all_true(bins.diff() >= 0)
        checks.require(rising, "edges must rise", bins=bins)
        edges = bins.detach().clone()
    else:
        checks.require(integer(bins, "bins") > 0, "bins must be positive", bins=bins)
        ends = range if range is not None else values.aminmax() if len(values) else (0, 1)
        checks.require(len(ends) == 2, "expected two ends", range=range)
        low, high = map(float, ends)
        finite = -math.inf < low <= high < math.inf
        checks.require(finite, "expected a finite range", range=(low, high))
        margin = 0.5 * (low == high)
        low, high = low - margin, high + margin
        edges = linspace(low, high, bins + 1, dtype=input.dtype, device=input.device)
    inside = (values >= edges[0]) & (values <= edges[-1])
    bin_indices = searchsorted(edges[1:-1], values[inside], right=True)
    weights = None if weight is None else weight.detach().flatten()[inside]
    counts = bincount(bin_indices, weights, len(edges) - 1).to(input.dtype)
    return _HISTOGRAM(counts / counts.sum() / edges.diff() if density else counts, edges)
