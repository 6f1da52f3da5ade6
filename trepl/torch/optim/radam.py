"""Rectified Adam."""

import math

from trepl.core import replay
from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.adam import AdamBase
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
    ADD_SCALED,
    State,
    defaults_from,
    increment_step,
    update,
)


class RAdam(AdamBase):
    """Adam that needs no warm-up: it adapts only once the mean square rests on enough steps."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        (beta1, beta2), step = group["betas"], increment_step(state)
        _, mean, square, decay_factor = cls._update_moments(param, grad, state, group)
        size, bias_correction2 = -group["lr"] / (1 - beta1**step), 1 - beta2**step
        # The length of the approximated simple moving average: in the limit, and at this step.
        rho_inf = 2 / (1 - beta2) - 1
        rho = rho_inf - 2 * step * beta2**step / bias_correction2
        if rho <= 5:
            update(param, ADD_SCALED, mean, decay_factor, size)
            return
        rectification = (rho - 4) * (rho - 2) * rho_inf / ((rho_inf - 4) * (rho_inf - 2) * rho)
        size *= replay.apply(math.sqrt, rectification * bias_correction2)
        update(param, ADAPTIVE_STEP, mean, square, decay_factor, size, 1.0, group["eps"])
