"""Losses with a target for each element."""

from __future__ import annotations

import math

from trepl.engine import checks
from trepl.engine.aliasing import record
from trepl.engine.checks import FLOATS
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.loss_rules import check_pair, chosen_reduction, reduced, scaled
from trepl.nn.functional.smooth_activations import logsigmoid

_LEAST_LOG = -100  # PyTorch's floor, which keeps a certain mistake finite.


def _errors(input: Tensor, target: Tensor) -> Tensor:
    check_pair(input, target)
    if not (input.is_floating_point() or target.is_floating_point()):
        raise checks.wrong_kind(FLOATS, input=input, target=target)
    return input - target


def _weighted(losses: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    if weight is None:
        return reduced(losses, reduction)
    if weight.shape != losses.shape:
        raise checks.size_mismatch(input=losses, weight=weight)
    weighted = losses * weight
    return weighted.sum() / weight.sum() if reduction == "mean" else reduced(weighted, reduction)


@unlisted()
@in_float32
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The squared error."""
    return _weighted(
        _errors(input, target).square(), weight, chosen_reduction(reduction, size_average, reduce)
    )


@unlisted()
@in_float32
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The absolute error."""
    return _weighted(
        _errors(input, target).abs(), weight, chosen_reduction(reduction, size_average, reduce)
    )


def _huber(errors: Tensor, delta: float) -> Tensor:
    sizes = errors.abs()
    near = errors.clamp(-delta, delta)
    return (0.5 * near * near).where(sizes < delta, delta * (sizes - 0.5 * delta))


@unlisted()
@in_float32
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """The absolute error, rounded to a parabola within `beta` of 0."""
    checks.require(beta >= 0, "beta cannot be negative", beta=beta)
    errors = _errors(input, target)
    losses = _huber(errors, beta) / beta if beta else errors.abs()
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Half the squared error within `delta` of 0, and a straight line beyond."""
    checks.require(delta > 0, "delta must be positive", delta=delta)
    losses = _huber(_errors(input, target), delta)
    return reduced(_weighted(losses, weight, "none"), chosen_reduction(reduction, None, None))


def _require_probabilities(**tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        checks.require_kind(FLOATS, **{name: tensor})
        valid = ((tensor >= 0) & (tensor <= 1)).all()
        checks.require(valid, "all elements should be between 0 and 1", **{name: tensor})


@unlisted()
@in_float32
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The cross entropy of probabilities. Logarithms stop at -100."""
    check_pair(input, target)
    checks.same_type(input=input, target=target)
    _require_probabilities(input=input, target=target)
    p, y = input.detach(), target.detach()
    losses = (y - 1) * (-p).log1p().clamp_min(_LEAST_LOG) - y * p.log().clamp_min(_LEAST_LOG)
    gradients = (
        lambda grad, p, y: grad * (p - y) / (p * (1 - p)).clamp_min(1e-12),
        lambda grad, p: -grad * p.logit(),
    )
    record("binary_cross_entropy", losses, (input, target), gradients, p=input, y=target)
    return reduced(scaled(losses, weight=weight), chosen_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of sigmoid(input), without its underflow."""
    check_pair(input, target)
    checks.require_kind(FLOATS, input=input)
    _require_probabilities(target=target)
    positive = scaled(target * logsigmoid(input), pos_weight=pos_weight)
    losses = (target - 1) * logsigmoid(-input) - positive
    return reduced(scaled(losses, weight=weight), chosen_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """The Kullback-Leibler divergence; input holds log-probabilities. "batchmean" is usual."""
    chosen = chosen_reduction(reduction, size_average, reduce, "batchmean")
    checks.require_kind(FLOATS, input=input, target=target)
    checks.common_shape(input=input, target=target)
    losses = (
        target.exp() * (target - input) if log_target else target.xlogy(target) - target * input
    )
    total = reduced(losses, chosen)
    return total / len(input) if reduction == "batchmean" and input.ndim else total


@unlisted()
@in_float32
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood of counts. `full` adds Stirling's estimate of log(target!)."""
    check_pair(input, target)
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        counts = target.clamp_min(1)
        stirling = counts * counts.log() - counts + 0.5 * (2 * math.pi * counts).log()
        losses = losses + stirling.masked_fill(target <= 1, 0)
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood of targets under means `input` and variances of at least `eps`."""
    checks.common_shape(input=input, target=target)
    var = var if isinstance(var, Tensor) else input.new_full(input.shape, var)
    var = var.unsqueeze(-1) if var.ndim + 1 == input.ndim else var
    if var.ndim != input.ndim or not checks.stretches_to(var.shape, input.shape):
        raise checks.size_mismatch(input=input, var=var)
    checks.require(not (var < 0).any(), "a variance cannot be negative", var=var)
    var = var + (var.clamp_min(eps) - var).detach()  # The floor does not stop the gradient.
    losses = 0.5 * (var.log() + (input - target).square() / var + full * math.log(2 * math.pi))
    return reduced(losses, chosen_reduction(reduction, None, None))
