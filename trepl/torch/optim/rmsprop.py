"""RMSprop."""

from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADAPTIVE_STEP,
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


class RMSprop(Builtin):
    """Divides by the root of the gradient's running mean square, or if `centered`, variance."""

    _buffer_names = ("square_avg", "grad_avg", "momentum_buffer")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(params, options_among(locals()))

    def _update_parameter(self, param: View, grad: View, state: State, group: Group) -> None:
        lr, alpha, eps, momentum = group["lr"], group["alpha"], group["eps"], group["momentum"]
        grad = descent_gradient(param, grad, group, group["weight_decay"])
        counted(state)
        square = update(buffer(state, "square_avg", param), BLEND_SQUARE, grad, alpha, 1 - alpha)
        if group["centered"]:
            mean = update(buffer(state, "grad_avg", param), BLEND, grad, alpha, 1 - alpha)
            square = computed(BLEND_SQUARE, square, mean, 1.0, -1.0)
        if momentum:
            velocity = buffer(state, "momentum_buffer", param)
            update(velocity, ADAPTIVE_STEP, grad, square, momentum, 1.0, 1.0, eps)
            update(param, BLEND, velocity, 1.0, -lr)
        else:
            update(param, ADAPTIVE_STEP, grad, square, 1.0, -lr, 1.0, eps)
