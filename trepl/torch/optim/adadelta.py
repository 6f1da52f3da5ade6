"""Adadelta."""

import numpy as np

from trepl.core.codegen.formula import Formula
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    BLEND,
    BLEND_SQUARE,
    Builtin,
    State,
    buffer,
    computed,
    counted,
    descent_gradient,
    options_among,
    update,
)

_DELTA = Formula(
    "adadelta",
    lambda a, b, c, d: np.sqrt(b + d) / np.sqrt(c + d) * a,
    "sqrt(b + d) / sqrt(c + d) * a",
)


class Adadelta(Builtin):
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
        super().__init__(params, options_among(locals()))

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        checks.require(0 <= group["rho"] <= 1, "expected a number in [0, 1]", rho=group["rho"])

    def _update_parameter(self, param: View, grad: View, state: State, group: Group) -> None:
        rho = group["rho"]
        grad = descent_gradient(param, grad, group, group["weight_decay"])
        counted(state)
        square = update(buffer(state, "square_avg", param), BLEND_SQUARE, grad, rho, 1 - rho)
        steps = buffer(state, "acc_delta", param)
        delta = computed(_DELTA, grad, steps, square, group["eps"])
        update(steps, BLEND_SQUARE, delta, rho, 1 - rho)
        update(param, BLEND, delta, 1.0, -group["lr"])
