"""The formulas of the criteria. Each takes the input, the target, and then fields by name."""

from collections.abc import Callable
from typing import Any

from trepl.core import dtypes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.memory import reshape_like
from trepl.lua.api.parameters import as_long, find_out_of_range
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.nn.formulas import EPSILON, Formulas, broadcast_parameter, cosines, pair
from trepl.lua.nn.subgradients import abs_random_slope, abs_unit_slope, hinge, with_slope
from trepl.torch.nn import functional as F


def _target_tensor(target: Any, input: Tensor, dtype: dtypes.dtype) -> Tensor:
    if type(target) in (int, float):
        return input.new_full((1,), target, dtype=dtype)
    if not isinstance(target, Tensor):
        raise ArgError(f"expected a tensor or a number as the target: got {described(target)}")
    return target


def _target_like(target: Any, input: Tensor) -> Tensor:
    """A target for each element of the input."""
    values = _target_tensor(target, input, input.dtype)
    checks.same_type(input=input, target=values)
    if values.numel() != input.numel():
        raise checks.size_mismatch(input=input, target=values)
    return reshape_like(input, values)


def _reduce(losses: Tensor, sizeAverage: bool) -> Tensor:
    return losses.mean() if sizeAverage else losses.sum()


def _elementwise(loss: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda input, target, sizeAverage: _reduce(
        loss(input, _target_like(target, input)), sizeAverage
    )


def _weighted(losses: Tensor, weights: Tensor | None) -> Tensor:
    """A weight for each element, or for each column."""
    if weights is None:
        return losses
    checks.same_type(input=losses, weights=weights)
    if len(weights) not in (losses.numel(), losses.size(-1)):
        raise checks.size_mismatch(input=losses, weights=weights)
    return losses.reshape(-1, len(weights)) * weights


def _bce(input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool) -> Tensor:
    wrong = ~((input >= 0) & (input <= 1))
    if wrong.any():
        raise ArgError(f"expected inputs between 0 and 1: got {described(input[wrong][0].item())}")
    labels = _target_like(target, input)
    p, q = input.detach() + EPSILON, 1 - input.detach() + EPSILON
    losses = (labels - 1) * q.log() - labels * p.log()
    # Unlike the true slope, THNN's is 0 where an input of 0 or 1 equals its target.
    losses = with_slope(losses, input, lambda input: (input - labels) / (p * q))
    return _reduce(_weighted(losses, weights), sizeAverage)


def _kl_div(input: Tensor, target: Tensor) -> Tensor:
    """An impossible class costs nothing, even where its log-probability is -inf."""
    return F.kl_div(input.masked_fill(target <= 0, 0), target.relu(), reduction="none")


def _bce_with_logits(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool
) -> Tensor:
    labels = _target_like(target, input)
    losses = F.binary_cross_entropy_with_logits(input, labels, reduction="none")
    return _reduce(_weighted(losses, weights), sizeAverage)


def _weighted_mse(input: Tensor, target: Any, weight: Tensor, sizeAverage: bool) -> Tensor:
    """As in Torch7, it is the target that is weighted."""
    goal = _target_like(target, input) * broadcast_parameter(input, weight=weight)
    return _reduce((input - goal).square(), sizeAverage)


def _classes(scores: Tensor, target: Any, ignoreIndex: int | None) -> tuple[Tensor, Tensor | None]:
    """The engine's class for each row of `scores`, and which rows are ignored, if any is."""
    checks.require_rank((1, 2), input=scores)
    given, count = _target_tensor(target, scores, dtypes.int64), scores.size(-1)
    if given.numel() not in given.shape or given.numel() * count != scores.numel():
        raise checks.size_mismatch("expected a class for each sample", input=scores, target=given)
    classes, ignored = as_long(given, count).flatten(), None
    if ignoreIndex is not None and (found := classes == ignoreIndex).any():
        classes, ignored = classes.masked_fill(found, 1), found.to(scores.device)
    if (wrong := find_out_of_range(classes, count)) is not None:
        rule = f"target {wrong} is out of range for {count} classes, which count from 1"
        raise ArgError(f"{rule}: input is {described(scores)}")
    return (classes - 1).to(scores.device), ignored


def _class_nll(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool, ignoreIndex: int | None
) -> tuple[Tensor, float]:
    """The loss, and the total weight of the targets."""
    classes, ignored = _classes(input, target, ignoreIndex)
    picked = input.reshape(len(classes), -1).gather(1, classes.unsqueeze(1)).view(-1)
    row_weights = None
    if weights is not None:
        checks.same_type(input=input, weights=weights)
        if len(weights) != input.size(-1):
            raise checks.size_mismatch(input=input, weights=weights)
        row_weights = weights[classes]
        picked = picked * row_weights
    if ignored is not None:
        picked = picked.masked_fill(ignored, 0)
        row_weights = ~ignored if row_weights is None else row_weights.masked_fill(ignored, 0)
    weight = len(classes) if row_weights is None else row_weights.sum().item()
    return (0 - picked.sum()) / (weight if sizeAverage and weight else 1), weight


def _spatial_class_nll(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool
) -> tuple[Tensor, float]:
    checks.require_rank(4, input=input)
    classes, scores = _target_tensor(target, input, dtypes.int64), input.movedim(1, -1)
    if classes.shape != scores.shape[:-1]:
        raise checks.size_mismatch("expected a class for each pixel", input=input, target=classes)
    return _class_nll(scores.flatten(0, -2), classes.flatten(), weights, sizeAverage, None)


def _multi_label_margin(input: Tensor, target: Any, sizeAverage: bool) -> Tensor:
    """A row of the target lists the right classes, up to its first 0."""
    checks.require_rank((1, 2), input=input)
    scores, count = input.reshape(-1, input.size(-1)), input.size(-1)
    given = _target_tensor(target, input, dtypes.int64)
    listed = as_long(reshape_like(scores, given), count).to(input.device)
    if ((listed < 0) | (listed > count)).any():
        rule = f"expected classes from 1 to {count}, and then zeros"
        raise ArgError(f"{rule}: input is {described(input)}")
    listed = listed * (listed > 0).cumprod(1)
    is_target = scores.new_zeros(len(scores), count + 1).scatter_(1, listed, 1)[:, 1:]
    differences = scores.gather(1, (listed - 1).clamp_min(0))[:, :, None] - scores[:, None]
    losses = (1 - differences).relu() * (listed > 0)[:, :, None] * (1 - is_target)[:, None]
    return _reduce(losses.sum((1, 2)) / count, sizeAverage)


def _multi_margin(
    input: Tensor, target: Any, p: int, weights: Tensor | None, margin: float, sizeAverage: bool
) -> Tensor:
    classes, rows = _classes(input, target, None)[0], input.reshape(-1, input.size(-1))
    losses = F.multi_margin_loss(rows, classes, p, margin, weights, reduction="none")
    return _reduce(losses, sizeAverage)


def _margin_ranking(inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool) -> Tensor:
    first, second = pair(inputs)
    difference = (first - reshape_like(first, second)) * _target_like(target, first)
    return _reduce(hinge(margin - difference), sizeAverage)


def _cosine_embedding(
    inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool
) -> Tensor:
    similarity = cosines(inputs)
    labels = _target_like(target, similarity)
    losses = (1 - similarity).where(labels == 1, similarity)
    losses = (similarity - margin).relu().where(labels == -1, losses)
    return _reduce(losses.where(losses > 0, losses.detach()), sizeAverage)


def _hinge_embedding(input: Tensor, target: Any, margin: float, sizeAverage: bool) -> Tensor:
    labels = _target_like(target, input)
    losses = F.hinge_embedding_loss(input, labels, margin, reduction="none")
    is_far = (labels == -1) & (input > margin)
    return _reduce(with_slope(losses, input, lambda _: labels.masked_fill(is_far, 0)), sizeAverage)


def _l1_hinge_embedding(inputs: list[Tensor], target: Any, margin: float) -> Tensor:
    first, second = pair(inputs)
    distance = abs_random_slope(first - reshape_like(first, second)).sum()
    return hinge(margin - distance).where(_target_like(target, distance) == -1, distance)


CRITERIA: Formulas = {
    "MSECriterion": _elementwise(lambda x, y: (x - y).square()),
    "AbsCriterion": _elementwise(lambda x, y: abs_unit_slope(x - y)),
    "SmoothL1Criterion": _elementwise(lambda x, y: F.smooth_l1_loss(x, y, reduction="none")),
    "DistKLDivCriterion": _elementwise(_kl_div),
    "SoftMarginCriterion": _elementwise(lambda x, y: F.soft_margin_loss(x, y, reduction="none")),
    "BCECriterion": _bce,
    "MultiLabelSoftMarginCriterion": _bce_with_logits,
    "WeightedMSECriterion": _weighted_mse,
    "L1Cost": lambda input, target: input.abs().sum(),
    "ClassNLLCriterion": _class_nll,
    "SpatialClassNLLCriterion": _spatial_class_nll,
    "MultiLabelMarginCriterion": _multi_label_margin,
    "MultiMarginCriterion": _multi_margin,
    "MarginCriterion": lambda input, target, margin, sizeAverage: _reduce(
        (margin - input * _target_like(target, input)).relu(), sizeAverage
    ),
    "HingeEmbeddingCriterion": _hinge_embedding,
    "L1HingeEmbeddingCriterion": _l1_hinge_embedding,
    "MarginRankingCriterion": _margin_ranking,
    "CosineEmbeddingCriterion": _cosine_embedding,
}
