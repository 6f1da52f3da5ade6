"""What the losses share: matching targets, weights, and the `reduction`."""

from __future__ import annotations

import warnings

from trepl.core.errors import TensorTypeError
from trepl.engine import checks
from trepl.engine.describe import culprits
from trepl.engine.tensor import Tensor


def _flag(**named: object) -> bool:
    """Something else in its place, as in `MSELoss("sum")`, would quietly count as true."""
    (flag,) = named.values()
    if isinstance(flag, Tensor):
        rule = "expected a flag; make the loss first, and then call it on tensors"
        raise TensorTypeError(f"{rule}: {culprits(**named)}")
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
    if not checks.stretches_to(weight._view.shape, losses._view.shape):
        raise checks.size_mismatch(input=losses, **factor)
    return (losses * weight).to(losses.dtype)
