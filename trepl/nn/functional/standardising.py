"""What layer, group, batch and instance norm share, as one sweep forward and one back."""

from __future__ import annotations

from math import prod

import numpy as np

from trepl.core.backend import Operand
from trepl.core.formula import SUM
from trepl.core.strides import Shape
from trepl.core.sweep import Sweep, Total, formula_of
from trepl.engine import primitives
from trepl.engine.aliasing import record, tracked
from trepl.engine.precision import widened
from trepl.engine.tensor import Tensor, wrap

_STANDARDISE = Sweep(
    "standardise",
    "x first weight bias count eps",
    # Measured from the row's first element, the mean of a constant is that constant.
    mean=Total(SUM, lambda x, first: x - first, lambda mean, first, count: first + mean / count),
    variance=Total(
        SUM, lambda x, mean: (x - mean) * (x - mean), lambda variance, count: variance / count
    ),
    result=lambda x, weight, bias, eps, mean, variance: (
        (x - mean) * (1 / np.sqrt(variance + eps)) * weight + bias
    ),
)
_INPUT_GRADIENT = Sweep(
    "standardise gradient",
    "x grad weight mean scale count",
    shift=Total(SUM, lambda grad, weight: grad * weight, lambda shift, count: shift / count),
    slope=Total(
        SUM,
        lambda x, grad, weight, mean, scale: grad * weight * ((x - mean) * scale),
        lambda slope, count: slope / count,
    ),
    result=lambda x, grad, weight, mean, scale, shift, slope: (
        (grad * weight - shift - (x - mean) * scale * slope) * scale
    ),
)
_WEIGHT_GRADIENT = formula_of(
    "standardise", lambda x, grad, mean, scale: grad * ((x - mean) * scale)
)


def _or(parameter: Tensor | None, neutral: float) -> Operand:
    return neutral if parameter is None else parameter._view


def _differentiable(input: Tensor, dims: Shape, eps: float) -> tuple[Tensor, Tensor]:
    """The standardised values and their scale, in operations that have gradients themselves."""
    centred = widened(input) - widened(input).mean(dims, keepdim=True)
    scale = (centred.square().mean(dims, keepdim=True) + eps).rsqrt()
    return centred * scale, scale


def standardised(
    name: str, input: Tensor, dims: Shape, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean and the biased variance. The parameters broadcast to the input."""
    view = input._view
    count = float(prod([view.shape[dim] for dim in dims]))
    first = view.restride(primitives.kept_shape(view.shape, dims), view.strides)
    inputs = view, first, _or(weight, 1.0), _or(bias, 0.0), count, float(eps)
    out, totals = primitives.sweep(_STANDARDISE, dims, view.dtype, *inputs)
    mean, variance = map(wrap, totals)

    def of_input(
        grad: Tensor, input: Tensor, weight: Tensor | None, mean: Tensor, variance: Tensor
    ) -> Tensor:
        if tracked(grad, input, weight):
            values, scale = _differentiable(input, dims, eps)
            grad = widened(grad) if weight is None else widened(grad) * weight
            slope = (grad * values).mean(dims, keepdim=True)
            return (grad - grad.mean(dims, keepdim=True) - values * slope) * scale
        scale = (variance + eps).rsqrt_()
        inputs = input._view, grad._view, _or(weight, 1.0), mean._view, scale._view, count
        return wrap(primitives.sweep(_INPUT_GRADIENT, dims, input.dtype, *inputs)[0])

    sizes = () if weight is None else weight._view.shape

    def of_weight(grad: Tensor, input: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        if tracked(grad, input) or not input.numel():
            return grad * _differentiable(input, dims, eps)[0]
        inputs = input._view, grad._view, mean._view, (variance + eps).rsqrt_()._view
        kept = (1,) * (input.ndim - len(sizes)) + sizes
        total = primitives.map_reduce(_WEIGHT_GRADIENT, SUM, kept, mean.dtype, inputs)
        return wrap(total).view(sizes)

    saved = {"input": input, "weight": weight, "mean": mean, "variance": variance}
    # A float32 bias's gradient may be more than the input's 16 bits could hold.
    mixed = bias is not None and bias.dtype is not view.dtype
    gradients = of_input, of_weight, lambda grad: widened(grad) if mixed else grad
    return record(name, wrap(out), (input, weight, bias), gradients, **saved), mean, variance
