"""`softmax`, `log_softmax` and `logsumexp`."""

from __future__ import annotations

import math

import numpy as np

from trepl.core.backend import Operand
from trepl.core.codegen.formula import MAXIMUM, SUM
from trepl.core.codegen.reduce_map import ReduceMap, Reduction
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.recording import record, tracked
from trepl.engine.dispatch.registry import op
from trepl.engine.ops.reductions.sums import reduced_dims, squeeze_reduced
from trepl.engine.rules import promotion
from trepl.engine.rules.checks import Dims, wrap_dim
from trepl.engine.rules.precision import as_floats, widened
from trepl.engine.tensor import Tensor, primitives, wrap

_ROW_MAX = Reduction(MAXIMUM, lambda x: x)
_SOFTMAX = ReduceMap(
    "softmax",
    "x",
    row_max=_ROW_MAX,
    inv_sum=Reduction(SUM, lambda x, row_max: np.exp(x - row_max), lambda inv_sum: 1 / inv_sum),
    result=lambda x, row_max, inv_sum: np.exp(x - row_max) * inv_sum,
)
_SOFTMAX_GRADIENT = ReduceMap(
    "softmax gradient",
    "grad y scale",
    grad_dot_y=Reduction(SUM, lambda grad, y: grad * y),
    result=lambda grad, y, grad_dot_y, scale: y * (grad - grad_dot_y) * scale,
)
_LOG_SOFTMAX = ReduceMap(
    "log_softmax",
    "x",
    row_max=_ROW_MAX,
    log_sum=Reduction(SUM, lambda x, row_max: np.exp(x - row_max), lambda log_sum: np.log(log_sum)),
    result=lambda x, row_max, log_sum: x - row_max - log_sum,
)
_LOG_SOFTMAX_GRADIENT = ReduceMap(
    "log_softmax gradient",
    "grad y",
    total=Reduction(SUM, lambda grad: grad),
    result=lambda grad, y, total: grad - np.exp(y) * total,
)


def _run_along(program: ReduceMap, dim: int, first: Tensor, *others: Operand) -> Tensor:
    return wrap(primitives.reduce_map(program, (dim,), first.dtype, first._view, *others)[0])


def softmax_gradient(grad: Tensor, result: Tensor, dim: int, scale: float = 1.0) -> Tensor:
    if not tracked(grad, result):
        return _run_along(_SOFTMAX_GRADIENT, dim, grad, result._view, scale)
    grad, result = widened(grad), widened(result)
    return result * (grad - (grad * result).sum(dim, keepdim=True)) * scale


@op(out=True)
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """exp(x) over its sum along a dimension."""
    input, dim = as_floats(input, dtype), wrap_dim(dim, input)
    gradients = (lambda grad, result: softmax_gradient(grad, result, dim),)
    return record("softmax", _run_along(_SOFTMAX, dim, input), (input,), gradients)


@op(out=True)
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    input, dim = as_floats(input, dtype), wrap_dim(dim, input)

    def gradient(grad: Tensor, result: Tensor) -> Tensor:
        if not tracked(grad, result):
            return _run_along(_LOG_SOFTMAX_GRADIENT, dim, grad, result._view)
        grad, result = widened(grad), widened(result)
        return grad - result.exp() * grad.sum(dim, keepdim=True)

    return record("log_softmax", _run_along(_LOG_SOFTMAX, dim, input), (input,), (gradient,))


@op(out="casting")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """log(sum(exp(x))) along dimensions, without overflow."""
    dims, result = reduced_dims(input, dim), promotion.floating(input.dtype)
    values = widened(input.to(result))
    if not values.numel():
        return values.sum(dims, keepdim).log().to(result)
    row_max = values.detach().amax(dims, keepdim=True)
    row_max = row_max.masked_fill(row_max.abs() == math.inf, 0)
    total = (values - row_max).exp().sum(dims, keepdim=True).log() + row_max
    return squeeze_reduced(total, dims, keepdim).to(result)
