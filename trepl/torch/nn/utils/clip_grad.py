"""Gradient clipping, in place."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator

from trepl.core import replay
from trepl.core.errors import TensorError
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.functions import stack, zeros
from trepl.engine.ops.protocols.autograd import as_tensor_list
from trepl.engine.rules import checks
from trepl.engine.rules.precision import widened
from trepl.engine.tensor import Tensor
from trepl.torch.linalg import vector_norm

Tensors = Tensor | Iterable[Tensor]


def _gradients(parameters: Tensors) -> list[Tensor]:
    tensors = as_tensor_list(parameters)
    if not tensors and isinstance(parameters, Iterator):
        warnings.warn(
            "nothing is clipped: the parameters are an empty or used-up generator", stacklevel=4
        )
    named = checks.tensor_list(tensors, "parameters") if tensors else {}
    return [grad for each in named.values() if (grad := each.grad) is not None]


@unlisted()
def get_total_norm(
    tensors: Tensors,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of all the tensors' elements, taken as one vector."""
    order = float(norm_type)
    norms = [vector_norm(each.detach(), order) for each in as_tensor_list(tensors)]
    if not norms:
        return zeros(())
    total = vector_norm(stack([each.to(norms[0].device) for each in norms]), order)
    if error_if_nonfinite and not total.isfinite():
        raise TensorError(f"the total norm is non-finite: it is {total.item()}")
    return total


def _scale(gradients: list[Tensor], max_norm: float, total_norm: Tensor) -> None:
    factor = (float(max_norm) / (widened(total_norm) + 1e-6)).clamp_max(1)
    if checks.any_true(factor != 1):
        for gradient in gradients:
            gradient.detach().mul_(factor.to(gradient.device))


@replay.door
def _clip_norm(
    gradients: list[Tensor], max_norm: float, norm_type: float | str, error_if_nonfinite: bool
) -> Tensor:
    total = get_total_norm(gradients, norm_type, error_if_nonfinite)
    _scale(gradients, max_norm, total)
    return total


@unlisted(replay=Replay.NEVER)
def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """`clip_grad_norm_`, given the norm."""
    _scale(_gradients(parameters), max_norm, total_norm)


@unlisted(replay=Replay.NEVER)
def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients down to a total norm of `max_norm`. Returns the norm that they had."""
    return _clip_norm(_gradients(parameters), max_norm, norm_type, error_if_nonfinite)


@unlisted(replay=Replay.NEVER)
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Clamp each element of the gradients to within `clip_value` of 0."""
    for gradient in _gradients(parameters):
        gradient.detach().clamp_(-float(clip_value), float(clip_value))


clip_grad_norm = clip_grad_norm_
