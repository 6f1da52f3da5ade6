"""Losses that ask for a margin."""

from __future__ import annotations

from collections.abc import Callable

from trepl.engine import checks
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.class_losses import class_dim, target_classes
from trepl.nn.functional.distances import pairwise_distance
from trepl.nn.functional.loss_rules import check_pair, chosen_reduction, reduced, scaled
from trepl.nn.functional.smooth_activations import logsigmoid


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
    classes, _ = target_classes(input, target, class_dim(input, weight), checks.MAX_INT64)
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
