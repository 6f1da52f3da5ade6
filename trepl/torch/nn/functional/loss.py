"""What the losses share: matching targets, weights, and the `reduction`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

from trepl.core import dtypes
from trepl.core.codegen.formula import SUM
from trepl.core.errors import TensorIndexError, TensorTypeError
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.pointwise_plan import OUTSIDE
from trepl.engine.dispatch.registry import unlisted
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


def _flag(**named: object) -> bool:
    """Something else in its place, as in `MSELoss("sum")`, would quietly count as true."""
    (flag,) = named.values()
    if isinstance(flag, Tensor):
        rule = "expected a flag; make the loss first, and then call it on tensors"
        raise TensorTypeError(f"{rule}: {arg_text(**named)}")
    rule = "expected a flag; pass the reduction by name, as reduction="
    checks.require(not isinstance(flag, str) or flag == "mean", rule, **named)
    return flag is None or bool(flag)


def chosen_reduction(
    reduction: str, size_average: bool | None, reduce: bool | None, *others: str
) -> str:
    """Two flags of early PyTorch override the name."""
    if size_average is not None or reduce is not None:
        averages, reduces = _flag(size_average=size_average), _flag(reduce=reduce)
        reduction = "none" if not reduces else "mean" if averages else "sum"
        warnings.warn(
            f"size_average and reduce are deprecated: use reduction={reduction!r}", stacklevel=5
        )
    checks.one_of(("none", "mean", "sum", *others), reduction=reduction)
    return reduction


def reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses if reduction == "none" else losses.mean() if reduction == "mean" else losses.sum()


def check_pair(input: Tensor, target: Tensor) -> None:
    """Broadcasting Nx1 against N would quietly compare every input with every target."""
    checks.same_device(input=input, target=target)
    if input._view.shape != target._view.shape:
        cure = "target.view_as(input)" if input.numel() == target.numel() else "expand_as()"
        rule = f"input and target must have the same size; {cure} would give it"
        raise checks.size_mismatch(rule, input=input, target=target)


def scaled(losses: Tensor, **factor: Tensor | None) -> Tensor:
    (weight,) = factor.values()
    if weight is None:
        return losses
    if not checks.broadcasts_to(weight._view.shape, losses._view.shape):
        raise checks.size_mismatch(input=losses, **factor)
    return (losses * weight).to(losses.dtype)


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
    if var.ndim != input.ndim or not checks.broadcasts_to(var.shape, input.shape):
        raise checks.size_mismatch(input=input, var=var)
    checks.require(not (var < 0).any(), "a variance cannot be negative", var=var)
    var = var + (var.clamp_min(eps) - var).detach()  # The floor does not stop the gradient.
    losses = 0.5 * (var.log() + (input - target).square() / var + full * math.log(2 * math.pi))
    return reduced(losses, chosen_reduction(reduction, None, None))


def class_dim(input: Tensor, weight: Tensor | None) -> int:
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


def target_classes(
    input: Tensor, target: Tensor, dim: int, ignore_index: int
) -> tuple[Tensor, Tensor]:
    """The targets, with 0 for the ignored ones, and which those are."""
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


def _mean_surprise(logs: Tensor, dim: int, classes: Tensor, ignored: Tensor) -> Tensor:
    """The usual case of `_class_loss`, as one step of the graph instead of six."""
    picked = read_selection("nll_loss", logs.detach(), elements_along(dim, classes))
    count = (~ignored).sum()
    shape = logs._view.shape

    def gradient(grad: Tensor, classes: Tensor, ignored: Tensor, count: Tensor) -> Tensor:
        shares = WHERE(ignored, 0, -grad / count)
        return write_selection(
            "nll_loss", grad.new_zeros(shape), elements_along(dim, classes), shares, SUM
        )

    mean = WHERE(ignored, 0, -picked).sum() / count
    saved = {"classes": classes, "ignored": ignored, "count": count}
    return record("nll_loss", mean, (logs,), (gradient,), **saved)


def _class_loss(
    logs: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> Tensor:
    require_constant(weight=weight)
    dim = class_dim(logs, weight)
    classes, ignored = target_classes(logs, target, dim, ignore_index)
    if weight is None and not smoothing and reduction == "mean":
        return _mean_surprise(logs, dim, classes.unsqueeze(dim), ignored.unsqueeze(dim))
    losses = -read_selection("nll_loss", logs, elements_along(dim, classes.unsqueeze(dim))).squeeze(
        dim
    )
    shares = logs.new_ones(()) if weight is None else weight.take(classes)
    if weight is not None:
        losses = losses * shares
    if smoothing:
        spread = -_by_class(logs, weight, dim).mean(dim)
        losses = (1 - smoothing) * losses + smoothing * spread
    losses = losses.masked_fill(ignored, 0)
    if reduction == "mean":
        return losses.sum() / shares.masked_fill(ignored, 0).sum()
    return reduced(losses, reduction)


def _by_class(values: Tensor, weight: Tensor | None, dim: int) -> Tensor:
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
    """Minus the log-probability of each target class. The classes lie along dimension 1."""
    return _class_loss(
        input, target, weight, ignore_index, chosen_reduction(reduction, size_average, reduce), 0
    )


@unlisted()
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
    """`nll_loss` of `log_softmax`. The target holds class numbers, or probabilities."""
    reduction, dim = chosen_reduction(reduction, size_average, reduce), class_dim(input, weight)
    checks.require(
        0 <= label_smoothing <= 1, "expected a share in [0, 1]", label_smoothing=label_smoothing
    )
    logs = input.log_softmax(dim)
    if input._view.shape != target._view.shape:
        return _class_loss(logs, target, weight, ignore_index, reduction, label_smoothing)
    checks.require_kind(FLOATS, target=target)
    checks.require(
        ignore_index < 0, "probabilities have no class to ignore", ignore_index=ignore_index
    )
    if label_smoothing:
        target = target * (1 - label_smoothing) + label_smoothing / input.size(dim)
    return reduced(-_by_class(logs * target, weight, dim).sum(dim), reduction)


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
    check_pair(input, target)
    return reduced(-logsigmoid(input * target), chosen_reduction(reduction, size_average, reduce))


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
    check_pair(input, target)
    losses = (target - 1) * logsigmoid(-input) - target * logsigmoid(input)
    return reduced(
        scaled(losses, weight=weight).mean(-1), chosen_reduction(reduction, size_average, reduce)
    )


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
    classes, _ = target_classes(input, target, class_dim(input, weight), limits.MAX_INT64)
    right = classes.unsqueeze(-1)
    shortfalls = (margin - input.gather(-1, right) + input).relu().scatter(-1, right, 0)
    losses = (shortfalls**p).mean(-1) * (1 if weight is None else weight[classes])
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


@unlisted()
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
    check_pair(input, target)
    losses = input.where(target != -1, 0) + (margin - input).clamp_min(0).where(target != 1, 0)
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


@unlisted()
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
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


@unlisted()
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
    return reduced(losses, chosen_reduction(reduction, size_average, reduce))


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

    With `swap`, d(positive, negative) stands in for the last where it is less.
    """
    checks.require(margin > 0, "the margin must be positive", margin=margin)
    checks.require_rank(anchor.ndim, positive=positive, negative=negative)
    distance = distance_function or pairwise_distance
    near, far = distance(anchor, positive), distance(anchor, negative)
    far = far.minimum(distance(positive, negative)) if swap else far
    return reduced((margin + near - far).clamp_min(0), chosen_reduction(reduction, None, None))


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
        reduction=chosen_reduction(reduction, size_average, reduce),
    )
