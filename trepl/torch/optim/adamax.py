"""Adam with the infinity norm."""

import numpy as np

from trepl.core.codegen.formula import MAXIMUM, PRODUCT, Formula
from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.adam import AdamBase
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADD_SCALED,
    State,
    buffer,
    defaults_from,
    effective_grad,
    evaluated,
    increment_step,
    update,
)

_MAGNITUDE = Formula("magnitude", lambda a, b: np.abs(a) + b, "fabs(a) + b")
_RATIO_STEP = Formula("ratio_step", lambda a, b, c, d: a + b * d / c, "a + b * d / c")


class Adamax(AdamBase):
    """Steps by the running mean of the gradient, over a decaying maximum of its magnitude."""

    _buffer_names = ("exp_avg", "exp_inf")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        (beta1, beta2), step = group["betas"], increment_step(state)
        grad = effective_grad(param, grad, group, group["weight_decay"])
        mean = update(buffer(state, "exp_avg", param), ADD_SCALED, grad, beta1, 1 - beta1)
        peak = update(buffer(state, "exp_inf", param), PRODUCT, beta2)
        update(peak, MAXIMUM, evaluated(_MAGNITUDE, grad, group["eps"]))
        update(param, _RATIO_STEP, mean, peak, -group["lr"] / (1 - beta1**step))
