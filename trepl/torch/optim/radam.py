"""Rectified Adam."""

import math

from trepl.core.view import View
from trepl.engine.tensor import Tensor
from trepl.torch.optim.adam import Moments
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import ADAPTIVE_STEP, BLEND, State, counted, options_among, update


class RAdam(Moments):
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
        super().__init__(params, options_among(locals()))

    def _update_parameter(self, param: View, grad: View, state: State, group: Group) -> None:
        (beta1, beta2), step = group["betas"], counted(state)
        _, mean, square, kept = self._updated_moments(param, grad, state, group)
        size, filled = -group["lr"] / (1 - beta1**step), 1 - beta2**step
        # The lengths of the plain averages that the running mean square is like: at last, and now.
        longest = 2 / (1 - beta2) - 1
        length = longest - 2 * step * beta2**step / filled
        if length <= 5:
            update(param, BLEND, mean, kept, size)
            return
        trust = (length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length)
        size *= math.sqrt(trust * filled)
        update(param, ADAPTIVE_STEP, mean, square, kept, size, 1.0, group["eps"])
