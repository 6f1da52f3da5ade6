"""Scans: `cumsum`, `cumprod`, `logcumsumexp`, `cummax` and `cummin`."""

from __future__ import annotations

import math
from typing import Any

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM, Formula
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.creation.ranges import arange_along
from trepl.engine.ops.reductions.min_max import record_gather
from trepl.engine.ops.reductions.sums import cast_for_sum, sum_dtype
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.rules.checks import wrap_dim
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, primitives, wrap


def _reversed_cumsum(values: Tensor, dim: int) -> Tensor:
    return values.flip(dim).cumsum(dim).flip(dim)


@op(out="dtype", in_place=True)
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running sum along a dimension."""
    dim, result = wrap_dim(dim, input), sum_dtype(input, dtype)
    terms = cast_for_sum(input, result)
    totals = wrap(primitives.scan(SUM, terms._view, dim, result))
    return record("cumsum", totals, (terms,), (lambda grad: _reversed_cumsum(grad, dim),))


@op(out="dtype", in_place=True)
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running product along a dimension."""
    dim, result = wrap_dim(dim, input), sum_dtype(input, dtype)
    factors = cast_for_sum(input, result)
    products = wrap(primitives.scan(PRODUCT, factors._view, dim, result))

    def gradient(grad: Tensor, factors: Tensor, result: Tensor) -> Tensor:
        if factors.numel() <= 1:
            return grad
        if not (factors == 0).any():
            return _reversed_cumsum(grad * result, dim) / factors
        return _cumprod_gradient(grad.movedim(dim, 0), factors.movedim(dim, 0)).movedim(0, dim)

    return record("cumprod", products, (factors,), (gradient,), factors=factors)


def _cumprod_gradient(grad: Tensor, factors: Tensor) -> Tensor:
    """Without a division: later[i] = grad[i] + factors[i + 1] * later[i + 1], by doubling."""
    one = factors.new_ones((1, *factors.shape[1:]))
    later, links = grad, cat([factors[1:], one])
    distance = 1
    while distance < len(factors):
        later = cat([later[:-distance] + links[:-distance] * later[distance:], later[-distance:]])
        links = cat([links[:-distance] * links[distance:], links[-distance:]])
        distance *= 2
    return cat([one, factors[:-1]]).cumprod(0) * later


@op(out=True)
@in_float32
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """log(cumsum(exp(x))) along a dimension, without overflow."""
    checks.require_kind(checks.FLOATS, input=input)
    dim = wrap_dim(dim, input)
    totals, distance = input.movedim(dim, 0).clone(), 1
    while input.ndim and distance < len(totals):
        later, earlier = totals[distance:], totals[:-distance]
        # Two terms of -inf add up to it, with a gradient of NaN that would reach the others.
        joined = later.logaddexp(earlier.where((earlier != -math.inf) | (later != -math.inf), 0))
        totals = cat([totals[:distance], joined.where(earlier != -math.inf, later)])
        distance *= 2
    return totals.movedim(0, dim).contiguous()


def _define_cummin_cummax(name: str, word: str, combine: Formula) -> None:
    results = named_results(name)

    def running(input: Tensor, dim: int) -> Any:
        dim = wrap_dim(dim, input)
        values = wrap(primitives.scan(combine, input._view, dim, input.dtype))
        positions = (
            arange_along(dim, input) if input.ndim else input.new_zeros((), dtype=dtypes.int64)
        )
        candidates = positions.where((input == values) | input.isnan(), 0)
        indices = wrap(primitives.scan(MAXIMUM, candidates._view, dim, dtypes.int64))
        return results(record_gather(name, values, input, dim, indices), indices)

    running.__name__ = name
    running.__doc__ = f"The {word} value so far along a dimension, and its last index."
    op(out=True)(running)


_define_cummin_cummax("cummax", "greatest", MAXIMUM)
_define_cummin_cummax("cummin", "least", MINIMUM)
