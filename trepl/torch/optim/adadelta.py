"""Adadelta."""

import numpy as np

from trepl.core.codegen.formula import Formula
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADD_SCALED,
    ADD_SCALED_SQUARE,
    PerParameterOptimizer,
    State,
    buffer,
    defaults_from,
    effective_grad,
    evaluated,
    increment_step,
    update,
)

_DELTA = Formula(
    "adadelta",
    lambda a, b, c, d: np.sqrt(b + d) / np.sqrt(c + d) * a,
    "sqrt(b + d) / sqrt(c + d) * a",
)


class Adadelta(PerParameterOptimizer):
    """Scales the gradient by the size of recent steps over the size of recent gradients."""

    _buffer_names = ("square_avg", "acc_delta")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        checks.require(0 <= group["rho"] <= 1, "expected a number in [0, 1]", rho=group["rho"])

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        rho = group["rho"]
        grad = effective_grad(param, grad, group, group["weight_decay"])
        increment_step(state)
        square = update(buffer(state, "square_avg", param), ADD_SCALED_SQUARE, grad, rho, 1 - rho)
        steps = buffer(state, "acc_delta", param)
        delta = evaluated(_DELTA, grad, steps, square, group["eps"])
        update(steps, ADD_SCALED_SQUARE, delta, rho, 1 - rho)
        update(param, ADD_SCALED, delta, 1.0, -group["lr"])
