"""Adam."""

from trepl.core.codegen.formula import MAXIMUM
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
    ADD_SCALED,
    ADD_SCALED_SQUARE,
    PerParameterOptimizer,
    State,
    buffer,
    defaults_from,
    effective_grad,
    increment_step,
    update,
)


class AdamBase(PerParameterOptimizer):
    """What Adam and its variants share: moving averages of the gradient and of its square."""

    _buffer_names: tuple[str, ...] = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        betas = group["betas"]
        valid = isinstance(betas, tuple | list) and [0 <= beta < 1 for beta in betas] == [True] * 2
        checks.require(valid, "expected two numbers in [0, 1)", betas=betas)

    @classmethod
    def _update_moments(
        cls, param: View, grad: View, state: State, group: Group
    ) -> tuple[View, View, View, float]:
        """The gradient, its two moments, and decoupled weight decay's factor on the parameter."""
        decay, (beta1, beta2) = group["weight_decay"], group["betas"]
        decoupled = group["decoupled_weight_decay"]
        grad = effective_grad(param, grad, group, 0 if decoupled else decay)
        mean = update(buffer(state, "exp_avg", param), ADD_SCALED, grad, beta1, 1 - beta1)
        square = update(
            buffer(state, "exp_avg_sq", param), ADD_SCALED_SQUARE, grad, beta2, 1 - beta2
        )
        return grad, mean, square, 1 - group["lr"] * decay if decoupled else 1.0


class Adam(AdamBase):
    """Steps by the running mean of the gradient, over the root of that of its square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        lr, (beta1, beta2), step = group["lr"], group["betas"], increment_step(state)
        _, mean, square, decay_factor = cls._update_moments(param, grad, state, group)
        if group["amsgrad"]:
            square = update(buffer(state, "max_exp_avg_sq", param), MAXIMUM, square)
        # Bias correction: both averages start at 0.
        size, correction = -lr / (1 - beta1**step), (1 - beta2**step) ** -0.5
        update(param, ADAPTIVE_STEP, mean, square, decay_factor, size, correction, group["eps"])
