"""Layer, RMS, group, batch, instance and local response normalisation."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from trepl.core.codegen.formula import SUM, formula_of
from trepl.core.codegen.reduce_map import ReduceMap, Reduction
from trepl.core.dtypes import arithmetic_type
from trepl.core.errors import TensorValueError
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.autograd.recording import record, tracked
from trepl.engine.dispatch.fusion import fuse_if_large
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Dims
from trepl.engine.rules.precision import in_float32, widened
from trepl.engine.rules.promotion import Operand, require_constant
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.functional.padding import padded

_STANDARDISE = ReduceMap(
    "standardise",
    "x first weight bias count eps",
    # Shifted by the row's first element, so that the mean of a constant row is exact.
    mean=Reduction(
        SUM, lambda x, first: x - first, lambda mean, first, count: first + mean / count
    ),
    variance=Reduction(
        SUM, lambda x, mean: (x - mean) * (x - mean), lambda variance, count: variance / count
    ),
    result=lambda x, weight, bias, eps, mean, variance: (
        (x - mean) * (1 / np.sqrt(variance + eps)) * weight + bias
    ),
)
_INPUT_GRADIENT = ReduceMap(
    "standardise gradient",
    "x grad weight mean scale count",
    shift=Reduction(SUM, lambda grad, weight: grad * weight, lambda shift, count: shift / count),
    slope=Reduction(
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


def _view_or(parameter: Tensor | None, default: float) -> View | float:
    return default if parameter is None else parameter._view


def _standardise_composite(input: Tensor, dims: Shape, eps: float) -> tuple[Tensor, Tensor]:
    """The standardised values and 1 / std, in differentiable operations, for double backward."""
    centred = widened(input) - widened(input).mean(dims, keepdim=True)
    scale = (centred.square().mean(dims, keepdim=True) + eps).rsqrt()
    return centred * scale, scale


def _standardise(
    name: str, input: Tensor, dims: Shape, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean and the biased variance. The parameters broadcast to the input."""
    view, eps = input._view, float(eps)  # No symbol, since the gradients close over it.
    count = float(prod([view.shape[dim] for dim in dims]))
    first = view.restride(primitives.keepdim_shape(view.shape, dims), view.strides)
    inputs = view, first, _view_or(weight, 1.0), _view_or(bias, 0.0), count, eps
    out, totals = primitives.reduce_map(_STANDARDISE, dims, view.dtype, *inputs)
    mean, variance = map(wrap, totals)

    def input_gradient(
        grad: Tensor, input: Tensor, weight: Tensor | None, mean: Tensor, variance: Tensor
    ) -> Tensor:
        if tracked(grad, input, weight):
            values, scale = _standardise_composite(input, dims, eps)
            grad = widened(grad) if weight is None else widened(grad) * weight
            slope = (grad * values).mean(dims, keepdim=True)
            return (grad - grad.mean(dims, keepdim=True) - values * slope) * scale
        scale = (variance + eps).rsqrt_()
        inputs = input._view, grad._view, _view_or(weight, 1.0), mean._view, scale._view, count
        return wrap(primitives.reduce_map(_INPUT_GRADIENT, dims, input.dtype, *inputs)[0])

    sizes = () if weight is None else weight._view.shape

    def weight_gradient(grad: Tensor, input: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        if tracked(grad, input) or not input.numel():
            return grad * _standardise_composite(input, dims, eps)[0]
        inputs = input._view, grad._view, mean._view, (variance + eps).rsqrt_()._view
        kept = (1,) * (input.ndim - len(sizes)) + sizes
        total = primitives.map_reduce(_WEIGHT_GRADIENT, SUM, kept, mean.dtype, inputs)
        return wrap(total).view(sizes)

    saved = {"input": input, "weight": weight, "mean": mean, "variance": variance}
    # A float32 bias's gradient could overflow the input's 16-bit dtype.
    mixed = bias is not None and bias.dtype is not view.dtype
    gradients = input_gradient, weight_gradient, lambda grad: widened(grad) if mixed else grad
    return record(name, wrap(out), (input, weight, bias), gradients, **saved), mean, variance


def _check_parameters(input: Tensor, shape: Shape, **parameters: Tensor | None) -> None:
    checks.require_kind(FLOATS, input=input)
    checks.same_device(input=input, **parameters)
    for name, parameter in parameters.items():
        if parameter is None:
            continue
        if parameter.dtype is not arithmetic_type(input.dtype):
            checks.same_type(**{"input": input, name: parameter})
        if parameter._view.shape != shape:
            raise checks.size_mismatch(**{"input": input, name: parameter})


def _view_all(shape: Shape, *parameters: Tensor | None) -> list[Any]:
    return [None if each is None else each.view(shape) for each in parameters]


def _normalized_dims(
    input: Tensor, normalized_shape: Sequence[int], **parameters: Tensor | None
) -> Shape:
    shape = checks.integers(normalized_shape, "normalized_shape")
    if not shape or input._view.shape[-len(shape) :] != shape:
        raise checks.size_mismatch(input=input, normalized_shape=normalized_shape)
    _check_parameters(input, shape, **parameters)
    return tuple(range(input.ndim - len(shape), input.ndim))


@unlisted()
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise over the last dimensions, then scale and shift."""
    dims = _normalized_dims(input, normalized_shape, weight=weight, bias=bias)
    return _standardise("layer_norm", input, dims, weight, bias, eps)[0]


@unlisted()
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divide by the root of the mean square over the last dimensions, then scale."""
    dims, values = _normalized_dims(input, normalized_shape, weight=weight), widened(input)
    squares = values.square().mean(dims, keepdim=True)
    scale = (squares + (finfo(values.dtype).eps if eps is None else eps)).rsqrt()
    return (values * scale if weight is None else values * scale * weight).to(input.dtype)


@unlisted()
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each sample's groups of channels, then scale and shift each channel."""
    checks.require_min_rank(2, input=input)
    divides = num_groups > 0 and input.size(1) % num_groups == 0
    checks.require_size(
        divides, "the groups must divide the channels", input=input, num_groups=num_groups
    )
    _check_parameters(input, (input.size(1),), weight=weight, bias=bias)
    group_shape = num_groups, input.size(1) // num_groups
    groups = input.reshape(len(input), *group_shape, prod(input.shape[2:]))
    weight, bias = _view_all((*group_shape, 1), weight, bias)
    return _standardise("group_norm", groups, (2, 3), weight, bias, eps)[0].reshape(input.shape)


@fuse_if_large
def _affine(values: Tensor, mean: Tensor, scale: Tensor, bias: Tensor | None) -> Tensor:
    scaled = (widened(values) - mean) * scale
    return (scaled if bias is None else scaled + bias).to(values.dtype)


def _channel_norm(
    name: str,
    input: Tensor,
    dims: Shape,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
) -> Tensor:
    """Batch and instance norm, which differ in the dimensions that they reduce over."""
    if input._view.shape == (0,):  # PyTorch allows an empty batch without a channel dimension.
        return input.clone()
    checks.require_min_rank(2, input=input)
    statistics = {"running_mean": running_mean, "running_var": running_var}
    require_constant(**statistics)
    _check_parameters(input, (input.size(1),), **statistics, weight=weight, bias=bias)
    channel_shape = (input.size(1), *[1] * (input.ndim - 2))
    weight, bias = _view_all(channel_shape, weight, bias)
    if not use_input_stats:
        if running_mean is None or running_var is None:
            raise TensorValueError(f"evaluation needs running statistics: {arg_text(**statistics)}")
        mean, variance = _view_all(channel_shape, running_mean.detach(), running_var.detach())
        scale = (widened(variance) + eps).rsqrt()
        return _affine(input, mean, scale if weight is None else scale * weight, bias)
    count = prod(input.size(dim) for dim in dims)
    checks.require_size(
        count != 1, "expected more than 1 value per channel when training", input=input
    )
    values, mean, variance = _standardise(name, input, dims, weight, bias, eps)
    unbiased = variance * (count / (count - 1))
    for running, statistic in ((running_mean, mean), (running_var, unbiased)):
        if running is not None and input.numel():
            running.detach().lerp_(statistic.mean(0).flatten().to(running.dtype), momentum)
    return values


@unlisted(replay=Replay.FLOATS_VARY)
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel: by the batch in training, which updates the running statistics."""
    checks.require(eps > 0 if training else eps >= 0, "eps must be positive", eps=eps)
    dims, tensors = (0, *range(2, input.ndim)), (running_mean, running_var, weight, bias)
    return _channel_norm("batch_norm", input, dims, training, momentum, eps, *tensors)


@unlisted()
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel of each sample."""
    dims, tensors = tuple(range(2, input.ndim)), (running_mean, running_var, weight, bias)
    return _channel_norm("instance_norm", input, dims, use_input_stats, momentum, eps, *tensors)


@unlisted()
@in_float32
def local_response_norm(
    input: Tensor, size: int, alpha: Operand = 1e-4, beta: Operand = 0.75, k: Operand = 1.0
) -> Tensor:
    """x / (k + alpha * the mean square of `size` neighbouring channels) ** beta."""
    checks.require_min_rank(3, input=input)
    checks.require(size > 0, "expected 1 or more", size=size)
    squares = padded(input.square(), {1: (size // 2, (size - 1) // 2)})
    return input / (squares.unfold(1, size, 1).mean(-1) * alpha + k) ** beta


@unlisted(out=True)
@in_float32
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    """Divide by the p-norm along a dimension, or by `eps` if that is more."""
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)
