"""RMSprop, Adagrad and Adadelta, which divide each step by the size of past gradients."""

import numpy as np

from trepl.core.formula import Formula
from trepl.core.view import View
from trepl.engine import checks
from trepl.engine.tensor import Tensor
from trepl.optim.optimizer import Group, ParamsT
from trepl.optim.updates import (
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

_DELTA = Formula(
    "adadelta",
    lambda a, b, c, d: np.sqrt(b + d) / np.sqrt(c + d) * a,
    "sqrt(b + d) / sqrt(c + d) * a",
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

    def _update(self, param: View, grad: View, state: State, group: Group) -> None:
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


class Adagrad(Builtin):
    """Divides by the root of the sum of all squared gradients so far."""

    _buffer_names = ("sum",)

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, options_among(locals()))

    def _update(self, param: View, grad: View, state: State, group: Group) -> None:
        grad = descent_gradient(param, grad, group, group["weight_decay"])
        lr = group["lr"] / (1 + (counted(state) - 1) * group["lr_decay"])
        total = buffer(state, "sum", param, group["initial_accumulator_value"])
        update(total, BLEND_SQUARE, grad, 1.0, 1.0)
        update(param, ADAPTIVE_STEP, grad, total, 1.0, -lr, 1.0, group["eps"])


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

    def _update(self, param: View, grad: View, state: State, group: Group) -> None:
        rho = group["rho"]
        grad = descent_gradient(param, grad, group, group["weight_decay"])
        counted(state)
        square = update(buffer(state, "square_avg", param), BLEND_SQUARE, grad, rho, 1 - rho)
        steps = buffer(state, "acc_delta", param)
        delta = computed(_DELTA, grad, steps, square, group["eps"])
        update(steps, BLEND_SQUARE, delta, rho, 1 - rho)
        update(param, BLEND, delta, 1.0, -group["lr"])
