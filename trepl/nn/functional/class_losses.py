"""Losses whose targets are classes."""

from __future__ import annotations

from trepl.core import dtypes
from trepl.core.errors import TensorIndexError, TensorTypeError
from trepl.core.formula import SUM
from trepl.engine import checks, primitives
from trepl.engine.aliasing import record
from trepl.engine.checks import FLOATS
from trepl.engine.describe import culprits
from trepl.engine.ops.choosing import WHERE
from trepl.engine.ops.selections import along, on_device_of, read, write
from trepl.engine.plans import OUTSIDE
from trepl.engine.precision import in_float32
from trepl.engine.promotion import require_constant
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.loss_rules import chosen_reduction, reduced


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
        raise TensorIndexError(f"{rule}: {culprits(**arguments)}")


def target_classes(
    input: Tensor, target: Tensor, dim: int, ignore_index: int
) -> tuple[Tensor, Tensor]:
    """The targets, with 0 for the ignored ones, and which those are."""
    if target.dtype not in (dtypes.int64, dtypes.uint8):
        error = TensorTypeError(f"expected class numbers as long: {culprits(target=target)}")
        raise error._needing("integer", {"target": target})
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
    picked = read("nll_loss", logs.detach(), along(dim, classes))
    count = (~ignored).sum()
    shape = logs._view.shape

    def gradient(grad: Tensor, classes: Tensor, ignored: Tensor, count: Tensor) -> Tensor:
        shares = WHERE(ignored, 0, -grad / count)
        return write("nll_loss", grad.new_zeros(shape), along(dim, classes), shares, SUM)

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
    losses = -read("nll_loss", logs, along(dim, classes.unsqueeze(dim))).squeeze(dim)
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
