"""Loss functions for regression, likelihoods, classes and margins. CTC is in ctc.py."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

from trepl.core import dtypes, replay
from trepl.core.codegen.formula import SUM
from trepl.core.errors import TensorIndexError, TensorTypeError
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.ops.indexing.selection import (
    elements_along,
    on_device_of,
    read_selection,
    write_selection,
)
from trepl.engine.ops.pointwise.where import WHERE
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.rules.precision import in_float32
from trepl.engine.rules.promotion import require_constant
from trepl.engine.tensor import Tensor, limits, primitives
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.functional.activation import logsigmoid
from trepl.torch.nn.functional.distance import pairwise_distance

_MIN_LOG = -100  # As in PyTorch, so that a confident wrong prediction has a finite loss.


def _legacy_flag(**named: object) -> bool:
    """Refuse a misplaced argument, as in `MSELoss("sum")`, which would count as true."""
    (flag,) = named.values()
    if isinstance(flag, Tensor):
        rule = "expected a flag; make the loss first, and then call it on tensors"
        raise TensorTypeError(f"{rule}: {arg_text(**named)}")
    rule = "expected a flag; pass the reduction by name, as reduction="
    checks.require(not isinstance(flag, str) or flag == "mean", rule, **named)
    return flag is None or bool(flag)


def resolve_reduction(
    reduction: str, size_average: bool | None = None, reduce: bool | None = None, *others: str
) -> str:
    """The checked reduction. The deprecated `size_average` and `reduce` override it."""
    if size_average is not None or reduce is not None:
        averages, reduces = _legacy_flag(size_average=size_average), _legacy_flag(reduce=reduce)
        reduction = "none" if not reduces else "mean" if averages else "sum"
        replay.refuse("it warns")
        warnings.warn(
            f"size_average and reduce are deprecated: use reduction={reduction!r}", stacklevel=5
        )
    checks.one_of(("none", "mean", "sum", *others), reduction=reduction)
    return reduction


def apply_reduction(losses: Tensor, reduction: str) -> Tensor:
    return losses if reduction == "none" else losses.mean() if reduction == "mean" else losses.sum()


def _check_same_size(input: Tensor, target: Tensor) -> None:
    """Broadcasting Nx1 against N would quietly compare every input with every target."""
    checks.same_device(input=input, target=target)
    if input._view.shape != target._view.shape:
        remedy = "target.view_as(input)" if input.numel() == target.numel() else "expand_as()"
        rule = f"input and target must have the same size; {remedy} would give it"
        raise checks.size_mismatch(rule, input=input, target=target)


def _scale_by(losses: Tensor, **factor: Tensor | None) -> Tensor:
    (weight,) = factor.values()
    if weight is None:
        return losses
    if not checks.broadcasts_to(weight._view.shape, losses._view.shape):
        raise checks.size_mismatch(input=losses, **factor)
    return (losses * weight).to(losses.dtype)


def _weighted_reduce(losses: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    if weight is None:
        return apply_reduction(losses, reduction)
    if weight.shape != losses.shape:
        raise checks.size_mismatch(input=losses, weight=weight)
    if reduction == "mean":
        return (losses * weight).sum() / weight.sum()
    return apply_reduction(losses * weight, reduction)


def _residuals(input: Tensor, target: Tensor) -> Tensor:
    _check_same_size(input, target)
    if not (input.is_floating_point() or target.is_floating_point()):
        raise checks.wrong_kind(FLOATS, input=input, target=target)
    return input - target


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
    losses = _residuals(input, target).square()
    return _weighted_reduce(losses, weight, resolve_reduction(reduction, size_average, reduce))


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
    losses = _residuals(input, target).abs()
    return _weighted_reduce(losses, weight, resolve_reduction(reduction, size_average, reduce))


def _huber(residuals: Tensor, delta: float) -> Tensor:
    magnitudes = residuals.abs()
    clipped = residuals.clamp(-delta, delta)
    return (0.5 * clipped * clipped).where(magnitudes < delta, delta * (magnitudes - 0.5 * delta))


@unlisted(replay=Replay.FLOATS_VARY)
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
    residuals = _residuals(input, target)
    losses = _huber(residuals, beta) / beta if beta else residuals.abs()
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted(replay=Replay.FLOATS_VARY)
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
    losses = _weighted_reduce(_huber(_residuals(input, target), delta), weight, "none")
    return apply_reduction(losses, resolve_reduction(reduction))


def _require_probabilities(**tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        checks.require_kind(FLOATS, **{name: tensor})
        valid = checks.all_true((tensor >= 0) & (tensor <= 1))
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
    """The cross entropy of probabilities. Logarithms are clamped at -100."""
    _check_same_size(input, target)
    checks.same_type(input=input, target=target)
    _require_probabilities(input=input, target=target)
    p, y = input.detach(), target.detach()
    losses = (y - 1) * (-p).log1p().clamp_min(_MIN_LOG) - y * p.log().clamp_min(_MIN_LOG)
    gradients = (
        lambda grad, p, y: grad * (p - y) / (p * (1 - p)).clamp_min(1e-12),
        lambda grad, p: -grad * p.logit(),
    )
    record("binary_cross_entropy", losses, (input, target), gradients, p=input, y=target)
    losses = _scale_by(losses, weight=weight)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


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
    _check_same_size(input, target)
    checks.require_kind(FLOATS, input=input)
    _require_probabilities(target=target)
    positive = _scale_by(target * logsigmoid(input), pos_weight=pos_weight)
    losses = (target - 1) * logsigmoid(-input) - positive
    losses = _scale_by(losses, weight=weight)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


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
    chosen = resolve_reduction(reduction, size_average, reduce, "batchmean")
    checks.require_kind(FLOATS, input=input, target=target)
    checks.common_shape(input=input, target=target)
    losses = (
        target.exp() * (target - input) if log_target else target.xlogy(target) - target * input
    )
    total = apply_reduction(losses, chosen)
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
    """The negative log-likelihood of counts. `full` adds Stirling's estimate of log(target!)."""
    _check_same_size(input, target)
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        counts = target.clamp_min(1)
        stirling = counts * counts.log() - counts + 0.5 * (2 * math.pi * counts).log()
        losses = losses + stirling.masked_fill(target <= 1, 0)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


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
    """The negative log-likelihood of targets under means `input` and variances >= `eps`."""
    checks.common_shape(input=input, target=target)
    var = var if isinstance(var, Tensor) else input.new_full(input.shape, var)
    var = var.unsqueeze(-1) if var.ndim + 1 == input.ndim else var
    if var.ndim != input.ndim or not checks.broadcasts_to(var.shape, input.shape):
        raise checks.size_mismatch(input=input, var=var)
    checks.require(not checks.any_true(var < 0), "a variance cannot be negative", var=var)
    var = var + (var.clamp_min(eps) - var).detach()  # The gradient passes through the clamp.
    losses = 0.5 * (var.log() + (input - target).square() / var + full * math.log(2 * math.pi))
    return apply_reduction(losses, resolve_reduction(reduction))


def _class_dim(input: Tensor, weight: Tensor | None) -> int:
    checks.require_kind(FLOATS, input=input)
    checks.require_min_rank(1, input=input)
    checks.same_type(input=input, weight=weight)
    dim = min(input.ndim - 1, 1)
    if weight is not None and weight._view.shape != (input.size(dim),):
        raise checks.size_mismatch("expected a weight for each class", input=input, weight=weight)
    return dim


def check_classes(classes: Tensor, count: int, noun: str, /, **arguments: Tensor) -> None:
    if primitives.holds_anywhere(OUTSIDE, dtypes.int64, classes._view, 0, count - 1):
        wrong = classes[(classes < 0) | (classes >= count)][0]
        rule = f"{noun} {wrong} is out of range for {count} classes"
        raise TensorIndexError(f"{rule}: {arg_text(**arguments)}")


def _target_classes(
    input: Tensor, target: Tensor, dim: int, ignore_index: int
) -> tuple[Tensor, Tensor]:
    """The targets, with 0 for the ignored ones, and the mask of those."""
    if target.dtype not in (dtypes.int64, dtypes.uint8):
        error = TensorTypeError(f"expected class numbers as long: {arg_text(target=target)}")
        raise error._with_mismatch("integer", {"target": target})
    if input.ndim == 1 and target._view.shape == (1,):
        target = target.view(())
    if target._view.shape != input._view.shape[:dim] + input._view.shape[dim + 1 :]:
        raise checks.size_mismatch("expected a class for each sample", input=input, target=target)
    ignored = target == ignore_index
    classes = target.long().masked_fill(ignored, 0)
    check_classes(classes, input.size(dim), "target", input=input, target=target)
    return on_device_of(input, classes), on_device_of(input, ignored)


def _mean_nll(log_probs: Tensor, dim: int, classes: Tensor, ignored: Tensor) -> Tensor:
    """The usual case of `_nll`, as one graph node instead of six."""
    picked = read_selection("nll_loss", log_probs.detach(), elements_along(dim, classes))
    count = (~ignored).sum()
    shape = log_probs._view.shape

    def gradient(grad: Tensor, classes: Tensor, ignored: Tensor, count: Tensor) -> Tensor:
        grads = WHERE(ignored, 0, -grad / count)
        selection = elements_along(dim, classes)
        return write_selection("nll_loss", grad.new_zeros(shape), selection, grads, SUM)

    mean = WHERE(ignored, 0, -picked).sum() / count
    saved = {"classes": classes, "ignored": ignored, "count": count}
    return record("nll_loss", mean, (log_probs,), (gradient,), **saved)


def _nll(
    log_probs: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> Tensor:
    require_constant(weight=weight)
    dim = _class_dim(log_probs, weight)
    classes, ignored = _target_classes(log_probs, target, dim, ignore_index)
    if weight is None and not smoothing and reduction == "mean":
        return _mean_nll(log_probs, dim, classes.unsqueeze(dim), ignored.unsqueeze(dim))
    selection = elements_along(dim, classes.unsqueeze(dim))
    losses = -read_selection("nll_loss", log_probs, selection).squeeze(dim)
    target_weights = log_probs.new_ones(()) if weight is None else weight.take(classes)
    if weight is not None:
        losses = losses * target_weights
    if smoothing:
        uniform_loss = -_weight_by_class(log_probs, weight, dim).mean(dim)
        losses = (1 - smoothing) * losses + smoothing * uniform_loss
    losses = losses.masked_fill(ignored, 0)
    if reduction == "mean":
        return losses.sum() / target_weights.masked_fill(ignored, 0).sum()
    return apply_reduction(losses, reduction)


def _weight_by_class(values: Tensor, weight: Tensor | None, dim: int) -> Tensor:
    return values if weight is None else values * weight.view(-1, *[1] * (values.ndim - dim - 1))


@unlisted()
@in_float32
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The negative log-probability of each target class. The classes lie along dimension 1."""
    reduction = resolve_reduction(reduction, size_average, reduce)
    return _nll(input, target, weight, ignore_index, reduction, smoothing=0)


@unlisted(replay=Replay.FLOATS_VARY)
@in_float32
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of `log_softmax`. The target holds class indices, or probabilities."""
    reduction, dim = resolve_reduction(reduction, size_average, reduce), _class_dim(input, weight)
    checks.require(
        0 <= label_smoothing <= 1, "expected a share in [0, 1]", label_smoothing=label_smoothing
    )
    log_probs = input.log_softmax(dim)
    if input._view.shape != target._view.shape:
        return _nll(log_probs, target, weight, ignore_index, reduction, label_smoothing)
    checks.require_kind(FLOATS, target=target)
    checks.require(
        ignore_index < 0, "probabilities have no class to ignore", ignore_index=ignore_index
    )
    if label_smoothing:
        target = target * (1 - label_smoothing) + label_smoothing / input.size(dim)
    return apply_reduction(-_weight_by_class(log_probs * target, weight, dim).sum(dim), reduction)


@unlisted()
@in_float32
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The logistic loss, for targets of 1 and -1."""
    _check_same_size(input, target)
    losses = -logsigmoid(input * target)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The binary cross entropy of logits, averaged over each sample's classes."""
    _check_same_size(input, target)
    losses = (target - 1) * logsigmoid(-input) - target * logsigmoid(input)
    losses = _scale_by(losses, weight=weight).mean(-1)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted()
@in_float32
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The hinge loss of the target class against each other class, to the power `p`."""
    checks.one_of((1, 2), p=p)
    checks.require_rank((1, 2), input=input)
    classes, _ = _target_classes(input, target, _class_dim(input, weight), limits.MAX_INT64)
    target_index = classes.unsqueeze(-1)
    hinges = (margin - input.gather(-1, target_index) + input).relu().scatter(-1, target_index, 0)
    losses = (hinges**p).mean(-1) * (1 if weight is None else weight[classes])
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted(replay=Replay.FLOATS_VARY)
@in_float32
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """A distance where the target is 1; how far it is below `margin` where the target is -1."""
    _check_same_size(input, target)
    losses = input.where(target != -1, 0) + (margin - input).clamp_min(0).where(target != 1, 0)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted(replay=Replay.FLOATS_VARY)
@in_float32
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """max(0, margin - target * (input1 - input2))."""
    checks.require_rank(input1.ndim, input2=input2, target=target)
    checks.common_shape(input1=input1, input2=input2, target=target)
    losses = (margin - target * (input1 - input2)).clamp_min(0)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted(replay=Replay.FLOATS_VARY)
@in_float32
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """1 - cosine where the target is 1; how far the cosine is above `margin` where it is -1."""
    checks.require_rank((0, 1), target=target)
    checks.require_rank(target.ndim + 1, input1=input1, input2=input2)
    checks.common_shape(input1=input1, input2=input2)
    squares = (input1.square().sum(-1) + 1e-12) * (input2.square().sum(-1) + 1e-12)
    cosines = (input1 * input2).sum(-1) / squares.sqrt()
    excess = (cosines - margin).clamp_min(0)
    losses = (1 - cosines).where(target == 1, 0) + excess.where(target == -1, 0)
    return apply_reduction(losses, resolve_reduction(reduction, size_average, reduce))


@unlisted()
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """max(0, margin + d(anchor, positive) - d(anchor, negative)).

    With `swap`, d(positive, negative) replaces the last where it is less.
    """
    checks.require(margin > 0, "the margin must be positive", margin=margin)
    checks.require_rank(anchor.ndim, positive=positive, negative=negative)
    distance = distance_function or pairwise_distance
    to_positive, to_negative = distance(anchor, positive), distance(anchor, negative)
    to_negative = to_negative.minimum(distance(positive, negative)) if swap else to_negative
    losses = (margin + to_positive - to_negative).clamp_min(0)
    return apply_reduction(losses, resolve_reduction(reduction))


@unlisted()
@in_float32
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_with_distance_loss` with the p-norm as the distance."""
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=lambda x1, x2: pairwise_distance(x1, x2, p, eps),
        margin=margin,
        swap=swap,
        reduction=resolve_reduction(reduction, size_average, reduce),
    )
