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
    top=_ROW_MAX,
    share=Reduction(SUM, lambda x, top: np.exp(x - top), lambda share: 1 / share),
    result=lambda x, top, share: np.exp(x - top) * share,
)
_SOFTMAX_GRADIENT = ReduceMap(
    "softmax gradient",
    "grad y scale",
    overlap=Reduction(SUM, lambda grad, y: grad * y),
    result=lambda grad, y, overlap, scale: y * (grad - overlap) * scale,
)
_LOG_SOFTMAX = ReduceMap(
    "log_softmax",
    "x",
    top=_ROW_MAX,
    log_sum=Reduction(SUM, lambda x, top: np.exp(x - top), lambda log_sum: np.log(log_sum)),
    result=lambda x, top, log_sum: x - top - log_sum,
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
    top = values.detach().amax(dims, keepdim=True)
    top = top.masked_fill(top.abs() == math.inf, 0)
    total = (values - top).exp().sum(dims, keepdim=True).log() + top
    return squeeze_reduced(total, dims, keepdim).to(result)
