"""Adam."""

from trepl.core.codegen.formula import MAXIMUM
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
    BLEND,
    BLEND_SQUARE,
    Builtin,
    State,
    buffer,
    counted,
    descent_gradient,
    options_among,
    update,
)


class Moments(Builtin):
    """What Adam and its kin share: running means of the gradient, and of its square."""

    _buffer_names = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        betas = group["betas"]
        valid = isinstance(betas, tuple | list) and [0 <= beta < 1 for beta in betas] == [True] * 2
        checks.require(valid, "expected two numbers in [0, 1)", betas=betas)

    def _updated_moments(
        self, param: View, grad: View, state: State, group: Group
    ) -> tuple[View, View, View, float]:
        """The gradient, the two means, and the share of the parameter that weight decay keeps."""
        decay, (beta1, beta2) = group["weight_decay"], group["betas"]
        decoupled = group["decoupled_weight_decay"]
        grad = descent_gradient(param, grad, group, 0 if decoupled else decay)
        mean = update(buffer(state, "exp_avg", param), BLEND, grad, beta1, 1 - beta1)
        square = update(buffer(state, "exp_avg_sq", param), BLEND_SQUARE, grad, beta2, 1 - beta2)
        return grad, mean, square, 1 - group["lr"] * decay if decoupled else 1.0


class Adam(Moments):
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
        super().__init__(params, options_among(locals()))

    def _update_parameter(self, param: View, grad: View, state: State, group: Group) -> None:
        lr, (beta1, beta2), step = group["lr"], group["betas"], counted(state)
        _, mean, square, kept = self._updated_moments(param, grad, state, group)
        if group["amsgrad"]:
            square = update(buffer(state, "max_exp_avg_sq", param), MAXIMUM, square)
        # Both means start at 0, and so fall short by these factors.
        size, unbiased = -lr / (1 - beta1**step), (1 - beta2**step) ** -0.5
        update(param, ADAPTIVE_STEP, mean, square, kept, size, unbiased, group["eps"])
