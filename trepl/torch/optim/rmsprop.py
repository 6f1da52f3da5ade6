"""RMSprop."""

from trepl.core.view import View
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
    evaluated,
    increment_step,
    update,
)


class RMSprop(PerParameterOptimizer):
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
        super().__init__(params, defaults_from(locals()))

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        lr, alpha, eps, momentum = group["lr"], group["alpha"], group["eps"], group["momentum"]
        grad = effective_grad(param, grad, group, group["weight_decay"])
        increment_step(state)
        square = update(
            buffer(state, "square_avg", param), ADD_SCALED_SQUARE, grad, alpha, 1 - alpha
        )
        if group["centered"]:
            mean = update(buffer(state, "grad_avg", param), ADD_SCALED, grad, alpha, 1 - alpha)
            square = evaluated(ADD_SCALED_SQUARE, square, mean, 1.0, -1.0)
        if momentum:
            velocity = buffer(state, "momentum_buffer", param)
            update(velocity, ADAPTIVE_STEP, grad, square, momentum, 1.0, 1.0, eps)
            update(param, ADD_SCALED, velocity, 1.0, -lr)
        else:
            update(param, ADAPTIVE_STEP, grad, square, 1.0, -lr, 1.0, eps)
