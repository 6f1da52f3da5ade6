"""Scans: `cumsum`, `cumprod`, `logcumsumexp`, `cummax` and `cummin`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM, Formula, formula_of
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.creation.ranges import arange_along
from trepl.engine.ops.reductions.min_max import record_gather
from trepl.engine.ops.reductions.positions import map_positions
from trepl.engine.ops.reductions.sums import cast_for_sum, sum_dtype
from trepl.engine.ops.shape.cat_split import cat
from trepl.engine.rules import checks
from trepl.engine.rules.checks import wrap_dim
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, primitives, wrap

_POSITION_IF_BEST = formula_of(
    "position_if_best", lambda a, b, c: np.where((a == b) | (a != a), c, 0)
)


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
        if not checks.any_true(factors == 0):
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
    length = input.size(dim) if input.ndim else 1
    totals, distance = input if length > 1 else input.clone(), 1
    while distance < length:
        later, earlier = (totals.narrow(dim, start, length - distance) for start in (distance, 0))
        totals = cat([totals.narrow(dim, 0, distance), _log_add(later, earlier)], dim)
        distance *= 2
    return totals.contiguous()


def _log_add(a: Tensor, b: Tensor) -> Tensor:
    """`logaddexp`, whose gradient for two terms of -inf would be a NaN that reaches the others."""
    gradients = (
        lambda grad, a, b: grad * (a - b).masked_fill(b == -math.inf, math.inf).sigmoid(),
        lambda grad, a, b: grad * (b - a).masked_fill(b == -math.inf, -math.inf).sigmoid(),
    )
    return record("logcumsumexp", a.detach().logaddexp(b.detach()), (a, b), gradients, a=a, b=b)


def _define_cummin_cummax(name: str, word: str, combine: Formula) -> None:
    results = named_results(name)

    def running(input: Tensor, dim: int) -> Any:
        dim = wrap_dim(dim, input)
        values = wrap(primitives.scan(combine, input._view, dim, input.dtype))
        positions = arange_along(dim, input)._view if input.ndim else 0
        candidates = primitives.allocate(
            input._view.shape, dtypes.int64, input._view.storage.backend
        )
        map_positions(candidates, _POSITION_IF_BEST, input._view, values._view, positions)
        indices = wrap(primitives.scan(MAXIMUM, candidates, dim, dtypes.int64))
        return results(record_gather(name, values, input, dim, indices), indices)

    running.__name__ = name
    running.__doc__ = f"The {word} value so far along a dimension, and its last index."
    op(out=True)(running)


_define_cummin_cummax("cummax", "greatest", MAXIMUM)
_define_cummin_cummax("cummin", "least", MINIMUM)
