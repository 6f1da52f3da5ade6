"""Stochastic gradient descent."""

from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import (
    ADD_SCALED,
    PerParameterOptimizer,
    State,
    defaults_from,
    effective_grad,
    evaluated,
    update,
)


class SGD(PerParameterOptimizer):
    """Steps against the gradient, or with `momentum` against a decaying sum of gradients."""

    _buffer_names = ("momentum_buffer",)

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, defaults_from(locals()))

    def _check_options(self, group: Group) -> None:
        super()._check_options(group)
        checks.require(
            not group["nesterov"] or (group["momentum"] and not group["dampening"]),
            "Nesterov momentum needs a momentum and no dampening",
            momentum=group["momentum"],
            dampening=group["dampening"],
        )

    def _keeps_state(self, group: Group) -> bool:
        return bool(group["momentum"])

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        grad = effective_grad(param, grad, group, group["weight_decay"])
        if momentum := group["momentum"]:
            if state.get("momentum_buffer") is None:
                velocity = primitives.cloned(grad, param.dtype, primitives.order_of(param))
                state["momentum_buffer"] = wrap(velocity)
            else:
                velocity = state["momentum_buffer"]._view
                update(velocity, ADD_SCALED, grad, momentum, 1 - group["dampening"])
            nesterov = group["nesterov"]
            grad = evaluated(ADD_SCALED, grad, velocity, 1.0, momentum) if nesterov else velocity
        update(param, ADD_SCALED, grad, 1.0, -group["lr"])
