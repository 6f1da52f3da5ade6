"""Adagrad."""

from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
    ADD_SCALED_SQUARE,
    PerParameterOptimizer,
    State,
    buffer,
    defaults_from,
    effective_grad,
    increment_step,
    update,
)


class Adagrad(PerParameterOptimizer):
    """Divides by the root of the sum of all squared gradients so far."""

    _buffer_names = ("sum",)

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        grad = effective_grad(param, grad, group, group["weight_decay"])
        lr = group["lr"] / (1 + (increment_step(state) - 1) * group["lr_decay"])
        total = buffer(state, "sum", param, group["initial_accumulator_value"])
        update(total, ADD_SCALED_SQUARE, grad, 1.0, 1.0)
        update(param, ADAPTIVE_STEP, grad, total, 1.0, -lr, 1.0, group["eps"])
