"""Adam with Nesterov momentum."""

from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.adam import AdamBase
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
    State,
    defaults_from,
    get_scalar,
    increment_step,
    set_scalar,
    update,
)


class NAdam(AdamBase):
    """Adam that looks one step of momentum ahead. The momentum warms up by `momentum_decay`."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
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
        lr, eps, (beta1, beta2) = group["lr"], group["eps"], group["betas"]
        step = increment_step(state)
        grad, mean, square, decay_factor = cls._update_moments(param, grad, state, group)
        momentum, next_momentum = (
            beta1 * (1 - 0.96 ** (each * group["momentum_decay"]) / 2) for each in (step, step + 1)
        )
        set_scalar(state, "mu_product", get_scalar(state, "mu_product", 1) * momentum)
        product, correction = get_scalar(state, "mu_product", 1), (1 - beta2**step) ** -0.5
        size = -lr * (1 - momentum) / (1 - product)
        update(param, ADAPTIVE_STEP, grad, square, decay_factor, size, correction, eps)
        size = -lr * next_momentum / (1 - product * next_momentum)
        update(param, ADAPTIVE_STEP, mean, square, 1.0, size, correction, eps)
