"""Limited-memory BFGS. Its state is the checkpoint, so it bears PyTorch's names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from trepl.core.errors import errors_from
from trepl.core.process import interrupts
from trepl.engine.autograd.grad_mode import enable_grad, no_grad
from trepl.engine.functions import zeros_like
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.utils import parameters_to_vector
from trepl.torch.optim.line_search import Trial, strong_wolfe
from trepl.torch.optim.optimizer import Group, Optimizer, ParamsT
from trepl.torch.optim.updates import State, options_among

Closure = Callable[[], Any]
_LEAST_CURVATURE = 1e-10


def _remember(state: State, gradient: Tensor, limit: int) -> None:
    """Add the last step, and the change of gradient over it, to the history."""
    change, step = gradient - state["prev_flat_grad"], state["d"] * state["t"]
    curvature = change.dot(step)
    if curvature > _LEAST_CURVATURE:
        for name, entry in {"old_dirs": change, "old_stps": step, "ro": 1 / curvature}.items():
            state[name] = [*state[name], entry][-limit:]
        state["H_diag"] = curvature / change.dot(change)


def _direction(state: State, gradient: Tensor) -> Tensor:
    """Minus the gradient, times the inverse Hessian that the history implies."""
    history = list(zip(state["old_dirs"], state["old_stps"], state["ro"], strict=True))
    direction, shares = -gradient, []
    for change, step, weight in reversed(history):
        shares.append(step.dot(direction) * weight)
        direction.addcmul_(change, shares[-1], value=-1)
    direction *= state["H_diag"]
    for change, step, weight in history:
        direction.addcmul_(step, shares.pop() - change.dot(direction) * weight)
    return direction


class LBFGS(Optimizer):
    """A quasi-Newton method for full batches. Each `step(closure)` makes up to `max_iter` moves.

    `line_search_fn` is "strong_wolfe", or None for moves of size `lr`.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        max_eval = max_iter * 5 // 4 if max_eval is None else max_eval
        super().__init__(params, options_among(locals()))

    def _check_options(self, group: Group) -> None:
        rule = "expected one group, since all parameters move as one vector"
        checks.require(not self.param_groups, rule, groups=len(self.param_groups) + 1)
        checks.require(group["lr"] >= 0, "expected a number of 0 or more", lr=group["lr"])
        size = group["history_size"]
        checks.require(size > 0, "expected 1 or more", history_size=size)
        checks.one_of((None, "strong_wolfe"), line_search_fn=group["line_search_fn"])

    def _measured(self, closure: Closure) -> tuple[Any, Tensor]:
        """The loss, and the gradient as one vector."""
        with enable_grad():
            loss = closure()
        with errors_from("LBFGS.step"):
            checks.require(loss is not None, "the closure must return the loss", loss=loss)
        params = self._all_parameters()
        grads = [zeros_like(each) if each.grad is None else each.grad for each in params]
        return loss, parameters_to_vector(grads)

    @interrupts.uninterrupted
    def _place(self, vector: Tensor) -> None:
        params = self._all_parameters()
        for param, part in zip(
            params, vector.split([each.numel() for each in params]), strict=True
        ):
            param.copy_(part.view(param.shape))

    def _move(self, closure: Closure, state: State, here: Trial, budget: int) -> Trial | None:
        """Go along the direction. With no line search, nothing is known yet of the new place."""
        origin, direction = parameters_to_vector(self._all_parameters()), state["d"]

        def evaluate(step: float) -> Trial:
            self._place(origin.add(direction, alpha=step))
            state["func_evals"] += 1
            try:
                loss, gradient = self._measured(closure)
            finally:
                self._place(origin)
            return Trial(step, float(loss), float(gradient.dot(direction)), gradient)

        found = None
        if self.param_groups[0]["line_search_fn"]:
            found = strong_wolfe(evaluate, here, state["t"], float(direction.abs().max()), budget)
            state["t"] = found.step
        self._place(origin.add(direction, alpha=state["t"]))
        return found

    @no_grad()
    def step(self, closure: Closure) -> Any:  # type: ignore[override]
        """The first loss. `closure` must clear the gradients, compute them and return the loss."""
        (group,) = self.param_groups
        state, tolerance = self.state[group["params"][0]], group["tolerance_change"]
        if not state.get("n_iter"):
            state.update(func_evals=0, n_iter=0, old_dirs=[], old_stps=[], ro=[], H_diag=1)
        last_evaluation = state["func_evals"] + group["max_eval"]
        first_loss, gradient = self._measured(closure)
        loss = float(first_loss)
        state["func_evals"] += 1
        for moves_left in reversed(range(group["max_iter"])):
            if gradient.abs().max() <= group["tolerance_grad"]:
                break
            size = float(group["lr"])
            if state["n_iter"]:
                _remember(state, gradient, group["history_size"])
            else:
                size /= max(1, float(gradient.abs().sum()))
            direction = _direction(state, gradient)
            state.update(d=direction, t=size, prev_flat_grad=gradient, prev_loss=loss)
            state["n_iter"] += 1
            here = Trial(0, loss, float(gradient.dot(direction)), gradient)
            if here.slope > -tolerance:
                break
            if found := self._move(closure, state, here, last_evaluation - state["func_evals"]):
                loss, gradient = found.loss, found.gradient
            elif moves_left:
                loss, gradient = self._measured(closure)
                loss = float(loss)
                state["func_evals"] += 1
            moved = float(direction.abs().max()) * state["t"]
            settled = moved <= tolerance or abs(loss - here.loss) < tolerance
            if settled or state["func_evals"] >= last_evaluation:
                break
        interrupts.deliver_pending()
        return first_loss
