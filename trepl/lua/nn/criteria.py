"""The formulas of the criteria. Each takes the input, the target, and then fields by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from trepl.core import dtypes
from trepl.engine import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.memory import paired
from trepl.lua.api.types import described
from trepl.lua.errors import Refusal
from trepl.lua.nn.formulas import Formulas, magnitude, pair, rows_of_pair
from trepl.nn import functional as F

_LEAST_PROBABILITY = 1e-12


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


def _binary(input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool) -> Tensor:
    wrong = ~((input >= 0) & (input <= 1))
    if wrong.any():
        raise Refusal(f"expected inputs between 0 and 1: got {described(input[wrong][0].item())}")
    truth = _values(target, input)
    yes, no = (input + _LEAST_PROBABILITY).log(), (1 - input + _LEAST_PROBABILITY).log()
    losses = (truth - 1) * no - truth * yes
    if weights is not None:
        checks.same_type(input=input, weights=weights)
        if len(weights) not in (input.numel(), input.size(-1)):
            raise checks.size_mismatch(input=input, weights=weights)
        losses = losses.reshape(-1, len(weights)) * weights
    return _total(losses, sizeAverage)


def _classes(scores: Tensor, target: Any, ignoreIndex: int | None) -> tuple[Tensor, Tensor]:
    """The engine's class for each row of `scores`, and which rows are ignored."""
    checks.require_rank((1, 2), input=scores)
    given = _tensor(target, scores, dtypes.int64)
    if given.squeeze().ndim > 1 or given.numel() * scores.size(-1) != scores.numel():
        raise checks.size_mismatch("expected a class for each sample", input=scores, target=given)
    classes = given.long().flatten()
    ignored = classes != classes if ignoreIndex is None else classes == ignoreIndex
    classes = classes.masked_fill(ignored, 1)
    wrong = (classes < 1) | (classes > scores.size(-1))
    if wrong.any():
        rule = f"target {classes[wrong][0].item()} is out of range for {scores.size(-1)} classes"
        raise Refusal(f"{rule}, which count from 1: input is {described(scores)}")
    return (classes - 1).to(scores.device), ignored.to(scores.device)


def _class_loss(
    input: Tensor, target: Any, weights: Tensor | None, sizeAverage: bool, ignoreIndex: int
) -> tuple[Tensor, Tensor]:
    """Also the weight of all the targets."""
    classes, ignored = _classes(input, target, ignoreIndex)
    rows = input.reshape(-1, input.size(-1))
    total = F.nll_loss(rows, classes.masked_fill(ignored, -1), weights, None, -1, reduction="sum")
    shares = input.new_ones(()) if weights is None else weights[classes]
    weight = shares.masked_fill(ignored, 0).sum()
    return total / weight.masked_fill(weight == 0, 1) if sizeAverage else total, weight


def _multi_margin(
    input: Tensor, target: Any, p: int, weights: Tensor | None, margin: float, sizeAverage: bool
) -> Tensor:
    classes, rows = _classes(input, target, None)[0], input.reshape(-1, input.size(-1))
    losses = F.multi_margin_loss(rows, classes, p, margin, weights, reduction="none")
    return _total(losses, sizeAverage)


def _ranking(inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool) -> Tensor:
    first, second = pair(inputs)
    lead = (first - paired(first, second)) * _values(target, first)
    return _total((margin - lead).relu(), sizeAverage)


def _cosine(inputs: list[Tensor], target: Any, margin: float, sizeAverage: bool) -> Tensor:
    first, second = rows_of_pair(inputs)
    labels = _values(target, first[:, 0])
    losses = F.cosine_embedding_loss(first, second, labels, margin, reduction="none")
    return _total(losses, sizeAverage)


CRITERIA: Formulas = {
    "MSECriterion": _elementwise(lambda x, y: (x - y).square()),
    "AbsCriterion": _elementwise(lambda x, y: magnitude(x - y)),
    "SmoothL1Criterion": _elementwise(lambda x, y: F.smooth_l1_loss(x, y, reduction="none")),
    "DistKLDivCriterion": _elementwise(lambda x, y: F.kl_div(x, y.relu(), reduction="none")),
    "SoftMarginCriterion": _elementwise(lambda x, y: F.soft_margin_loss(x, y, reduction="none")),
    "BCECriterion": _binary,
    "ClassNLLCriterion": _class_loss,
    "MultiMarginCriterion": _multi_margin,
    "MarginCriterion": lambda input, target, margin, sizeAverage: _total(
        (margin - input * _values(target, input)).relu(), sizeAverage
    ),
    "HingeEmbeddingCriterion": lambda input, target, margin, sizeAverage: _total(
        F.hinge_embedding_loss(input, _values(target, input), margin, reduction="none"), sizeAverage
    ),
    "MarginRankingCriterion": _ranking,
    "CosineEmbeddingCriterion": _cosine,
}
