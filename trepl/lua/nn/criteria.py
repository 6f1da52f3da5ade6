"""The formulas of the criteria. Each takes the input, the target, and then fields by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from trepl.core import dtypes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.memory import paired
from trepl.lua.api.parameters import as_long, outlier
from trepl.lua.api.types import described
from trepl.lua.errors import Refusal
from trepl.lua.nn.formulas import EPSILON, Formulas, cosines, pair, spread
from trepl.lua.nn.subgradients import hinge, magnitude, tossed_magnitude, with_slope
from trepl.torch.nn import functional as F


def _tensor(target: Any, input: Tensor, dtype: dtypes.dtype) -> Tensor:
    if type(target) in (int, float):
        return input.new_full((1,), target, dtype=dtype)
    if not isinstance(target, Tensor):
        raise Refusal(f"expected a tensor or a number as the target: got {described(target)}")
    return target


def _values(target: Any, input: Tensor) -> Tensor:
    """A target for each element of the input."""
    values = _tensor(target, input, input.dtype)
    checks.same_type(input=input, target=values)
    if values.numel() != input.numel():
        raise checks.size_mismatch(input=input, target=values)
    return paired(input, values)


def _total(losses: Tensor, sizeAverage: bool) -> Tensor:
    return losses.mean() if sizeAverage else losses.sum()


def _elementwise(loss: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda input, target, sizeAverage: _total(
        loss(input, _values(target, input)), sizeAverage
    )


def _weighted(losses: Tensor, weights: Tensor | None) -> Tensor:
    """A weight for each element, or for each column."""
    if weights is None:
        return losses
    checks.same_type(input=losses, weights=weights)
    if len(weights) not in (losses.numel(), losses.size(-1)):
        raise checks.size_mismatch(input=losses, weights=weights)
    return losses.reshape(-1, len(weights)) * weights


def _binary(input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool) -> Tensor:
    wrong = ~((input >= 0) & (input <= 1))
    if wrong.any():
        raise Refusal(f"expected inputs between 0 and 1: got {described(input[wrong][0].item())}")
    truth = _values(target, input)
    yes, no = input.detach() + EPSILON, 1 - input.detach() + EPSILON
    losses = (truth - 1) * no.log() - truth * yes.log()
    # Unlike the true slope, THNN's is 0 where an input of 0 or 1 equals its target.
    losses = with_slope(losses, input, lambda input: (input - truth) / (yes * no))
    return _total(_weighted(losses, weights), sizeAverage)


def _divergence(input: Tensor, target: Tensor) -> Tensor:
    """An impossible class costs nothing, even where its log-probability is -inf."""
    return F.kl_div(input.masked_fill(target <= 0, 0), target.relu(), reduction="none")


def _binary_of_scores(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool
) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(input, _values(target, input), reduction="none")
    return _total(_weighted(losses, weights), sizeAverage)


def _weighted_squares(input: Tensor, target: Any, weight: Tensor, sizeAverage: bool) -> Tensor:
    """As in Torch7, it is the target that is weighted."""
    goal = _values(target, input) * spread(input, weight=weight)
    return _total((input - goal).square(), sizeAverage)


def _classes(scores: Tensor, target: Any, ignoreIndex: int | None) -> tuple[Tensor, Tensor | None]:
    """The engine's class for each row of `scores`, and which rows are ignored, if any is."""
    checks.require_rank((1, 2), input=scores)
    given, count = _tensor(target, scores, dtypes.int64), scores.size(-1)
    if given.numel() not in given.shape or given.numel() * count != scores.numel():
        raise checks.size_mismatch("expected a class for each sample", input=scores, target=given)
    classes, ignored = as_long(given, count).flatten(), None
    if ignoreIndex is not None and (found := classes == ignoreIndex).any():
        classes, ignored = classes.masked_fill(found, 1), found.to(scores.device)
    if (wrong := outlier(classes, count)) is not None:
        rule = f"target {wrong} is out of range for {count} classes, which count from 1"
        raise Refusal(f"{rule}: input is {described(scores)}")
    return (classes - 1).to(scores.device), ignored


def _class_loss(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool, ignoreIndex: int | None
) -> tuple[Tensor, float]:
    """Also the weight of all the targets."""
    classes, ignored = _classes(input, target, ignoreIndex)
    picked = input.reshape(len(classes), -1).gather(1, classes.unsqueeze(1)).view(-1)
    shares = None
    if weights is not None:
        checks.same_type(input=input, weights=weights)
        if len(weights) != input.size(-1):
            raise checks.size_mismatch(input=input, weights=weights)
        shares = weights[classes]
        picked = picked * shares
    if ignored is not None:
        picked = picked.masked_fill(ignored, 0)
        shares = ~ignored if shares is None else shares.masked_fill(ignored, 0)
    weight = len(classes) if shares is None else shares.sum().item()
    return (0 - picked.sum()) / (weight if sizeAverage and weight else 1), weight


def _pixel_loss(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool
) -> tuple[Tensor, float]:
    checks.require_rank(4, input=input)
    classes, scores = _tensor(target, input, dtypes.int64), input.movedim(1, -1)
    if classes.shape != scores.shape[:-1]:
        raise checks.size_mismatch("expected a class for each pixel", input=input, target=classes)
    return _class_loss(scores.flatten(0, -2), classes.flatten(), weights, sizeAverage, None)


def _multi_label_margin(input: Tensor, target: Any, sizeAverage: bool) -> Tensor:
    """A row of the target lists the right classes, up to its first 0."""
    checks.require_rank((1, 2), input=input)
    scores, count = input.reshape(-1, input.size(-1)), input.size(-1)
    listed = as_long(paired(scores, _tensor(target, input, dtypes.int64)), count).to(input.device)
    if ((listed < 0) | (listed > count)).any():
        raise Refusal(
            f"expected classes from 1 to {count}, and then zeros: input is {described(input)}"
        )
    listed = listed * (listed > 0).cumprod(1)
    right = scores.new_zeros(len(scores), count + 1).scatter_(1, listed, 1)[:, 1:]
    leads = scores.gather(1, (listed - 1).clamp_min(0))[:, :, None] - scores[:, None]
    losses = (1 - leads).relu() * (listed > 0)[:, :, None] * (1 - right)[:, None]
    return _total(losses.sum((1, 2)) / count, sizeAverage)


def _multi_margin(
    input: Tensor, target: Any, p: int, weights: Tensor | None, margin: float, sizeAverage: bool
) -> Tensor:
    classes, rows = _classes(input, target, None)[0], input.reshape(-1, input.size(-1))
    losses = F.multi_margin_loss(rows, classes, p, margin, weights, reduction="none")
    return _total(losses, sizeAverage)


def _ranking(inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool) -> Tensor:
    first, second = pair(inputs)
    lead = (first - paired(first, second)) * _values(target, first)
    return _total(hinge(margin - lead), sizeAverage)


def _cosine(inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool) -> Tensor:
    likeness = cosines(inputs)
    labels = _values(target, likeness)
    losses = (1 - likeness).where(labels == 1, likeness)
    losses = (likeness - margin).relu().where(labels == -1, losses)
    return _total(losses.where(losses > 0, losses.detach()), sizeAverage)


def _hinge(input: Tensor, target: Any, margin: float, sizeAverage: bool) -> Tensor:
    labels = _values(target, input)
    losses = F.hinge_embedding_loss(input, labels, margin, reduction="none")
    is_far = (labels == -1) & (input > margin)
    return _total(with_slope(losses, input, lambda _: labels.masked_fill(is_far, 0)), sizeAverage)


def _l1_hinge(inputs: list[Tensor], target: Any, margin: float) -> Tensor:
    first, second = pair(inputs)
    distance = tossed_magnitude(first - paired(first, second)).sum()
    return hinge(margin - distance).where(_values(target, distance) == -1, distance)


CRITERIA: Formulas = {
    "MSECriterion": _elementwise(lambda x, y: (x - y).square()),
    "AbsCriterion": _elementwise(lambda x, y: magnitude(x - y)),
    "SmoothL1Criterion": _elementwise(lambda x, y: F.smooth_l1_loss(x, y, reduction="none")),
    "DistKLDivCriterion": _elementwise(_divergence),
    "SoftMarginCriterion": _elementwise(lambda x, y: F.soft_margin_loss(x, y, reduction="none")),
    "BCECriterion": _binary,
    "MultiLabelSoftMarginCriterion": _binary_of_scores,
    "WeightedMSECriterion": _weighted_squares,
    "L1Cost": lambda input, target: input.abs().sum(),
    "ClassNLLCriterion": _class_loss,
    "SpatialClassNLLCriterion": _pixel_loss,
    "MultiLabelMarginCriterion": _multi_label_margin,
    "MultiMarginCriterion": _multi_margin,
    "MarginCriterion": lambda input, target, margin, sizeAverage: _total(
        (margin - input * _values(target, input)).relu(), sizeAverage
    ),
    "HingeEmbeddingCriterion": _hinge,
    "L1HingeEmbeddingCriterion": _l1_hinge,
    "MarginRankingCriterion": _ranking,
    "CosineEmbeddingCriterion": _cosine,
}
