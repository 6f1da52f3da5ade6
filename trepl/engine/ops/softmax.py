"""Normalised exponentials."""

from __future__ import annotations

import math

from trepl.core.dtypes import dtype as DType
from trepl.engine import promotion
from trepl.engine.aliasing import record
from trepl.engine.checks import Dims, wrap_dim
from trepl.engine.ops.reductions import reduced_dims, without_dims
from trepl.engine.precision import as_floats, widened
from trepl.engine.registry import op
from trepl.engine.tensor import Tensor


def _shifted(input: Tensor, dim: int) -> Tensor:
    """A new tensor with the greatest value at 0, so that no exponential overflows."""
    values = widened(input.detach())
    return values - values.amax(dim, keepdim=True) if values.numel() else values.clone()


@op(out=True)
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """exp(x) over its sum along a dimension."""
    input, dim = as_floats(input, dtype), wrap_dim(dim, input)
    powers = _shifted(input, dim).exp_()
    result = powers.div_(powers.sum(dim, keepdim=True)).to(input.dtype)

    def gradient(grad: Tensor, result: Tensor) -> Tensor:
        grad, result = widened(grad), widened(result)
        return result * (grad - (grad * result).sum(dim, keepdim=True))

    return record("softmax", result, (input,), (gradient,))


@op(out=True)
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    input, dim = as_floats(input, dtype), wrap_dim(dim, input)
    shifted = _shifted(input, dim)
    result = shifted.sub_(shifted.exp().sum(dim, keepdim=True).log_()).to(input.dtype)

    def gradient(grad: Tensor, result: Tensor) -> Tensor:
        grad, result = widened(grad), widened(result)
        return grad - result.exp() * grad.sum(dim, keepdim=True)

    return record("log_softmax", result, (input,), (gradient,))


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
    return without_dims(total, dims, keepdim).to(result)
