"""Limited-memory BFGS. The keys of its state are PyTorch's, so that checkpoints carry over."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from trepl.core.errors import errors_from
from trepl.core.process import interrupts
from trepl.engine.autograd.grad_mode import enable_grad, no_grad
from trepl.engine.functions import zeros_like
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.utils import parameters_to_vector
from trepl.torch.optim.optimizer import Group, Optimizer, ParamsT
from trepl.torch.optim.updates import State, defaults_from

_Closure = Callable[[], Any]
_MIN_CURVATURE = 1e-10
_C1, _C2 = 1e-4, 0.9  # Of the Wolfe conditions: sufficient decrease, and curvature.
_MIN_BRACKET = 1e-9


class _Trial(NamedTuple):
    """The function at a `step` along the search direction. `slope` is its derivative along it."""

    step: float
    loss: float
    slope: float
    gradient: Tensor


def _cubic_minimum(one: _Trial, other: _Trial, low: float, high: float) -> float:
    """Where, within bounds, the cubic with both trials' losses and slopes is lowest."""
    left, right = (one, other) if one.step <= other.step else (other, one)
    width = right.step - left.step
    try:
        d1 = left.slope + right.slope - 3 * (right.loss - left.loss) / width
        d2 = math.sqrt(d1 * d1 - left.slope * right.slope)
        fraction = (right.slope + d2 - d1) / (right.slope - left.slope + 2 * d2)
    except (ValueError, ZeroDivisionError):  # It has no minimum.
        fraction = math.nan
    if math.isnan(fraction):
        return (low + high) / 2
    return min(max(right.step - width * fraction, low), high)


def _strong_wolfe(
    evaluate: Callable[[float], _Trial], start: _Trial, step: float, max_norm: float, max_evals: int
) -> _Trial:
    """A line search: bracket a step that meets the strong Wolfe conditions, and then zoom in.

    It tries `step`, and at most `max_evals` more. `max_norm` is that of the direction.
    """

    def fails_armijo(trial: _Trial) -> bool:
        return not trial.loss <= start.loss + _C1 * trial.step * start.slope

    def meets_curvature(trial: _Trial) -> bool:
        return abs(trial.slope) <= -_C2 * start.slope

    last, trial, used = start, evaluate(step), 0
    while used < max_evals:
        if fails_armijo(trial) or (used > 1 and trial.loss >= last.loss):
            break
        if meets_curvature(trial):
            return trial
        if trial.slope >= 0:
            break
        bounds = trial.step + (trial.step - last.step) / 100, trial.step * 10
        last, trial, used = trial, evaluate(_cubic_minimum(last, trial, *bounds)), used + 1
    else:
        last = start

    best, other = (trial, last) if trial.loss < last.loss else (last, trial)
    stalled = False
    for _ in range(used, max_evals):
        low, high = sorted((best.step, other.step))
        if (high - low) * max_norm < _MIN_BRACKET:
            break
        step, margin = _cubic_minimum(best, other, low, high), (high - low) / 10
        inner = min(max(step, low + margin), high - margin)
        # A step close to an end gains little, so it is not allowed twice running.
        stalled = step != inner and not stalled and low < step < high
        trial = evaluate(step if stalled else inner)
        if fails_armijo(trial) or trial.loss >= best.loss:
            best, other = (trial, best) if trial.loss < best.loss else (best, trial)
        elif meets_curvature(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.step - best.step) >= 0 else other
    return best


def _update_history(state: State, gradient: Tensor, limit: int) -> None:
    """Add the last step, and the change of gradient over it, to the history."""
    change, step = gradient - state["prev_flat_grad"], state["d"] * state["t"]
    curvature = change.dot(step)
    if curvature > _MIN_CURVATURE:
        for name, entry in {"old_dirs": change, "old_stps": step, "ro": 1 / curvature}.items():
            state[name] = [*state[name], entry][-limit:]
        state["H_diag"] = curvature / change.dot(change)


def _two_loop_recursion(state: State, gradient: Tensor) -> Tensor:
    """Minus the gradient, times the inverse Hessian that the history implies."""
    history = list(zip(state["old_dirs"], state["old_stps"], state["ro"], strict=True))
    direction, alphas = -gradient, []
    for change, step, rho in reversed(history):
        alphas.append(step.dot(direction) * rho)
        direction.addcmul_(change, alphas[-1], value=-1)
    direction *= state["H_diag"]
    for change, step, rho in history:
        direction.addcmul_(step, alphas.pop() - change.dot(direction) * rho)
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
        super().__init__(params, defaults_from(locals()))

    def _check_options(self, group: Group) -> None:
        rule = "expected one group, since all parameters move as one vector"
        checks.require(not self.param_groups, rule, groups=len(self.param_groups) + 1)
        checks.require(group["lr"] >= 0, "expected a number of 0 or more", lr=group["lr"])
        size = group["history_size"]
        checks.require(size > 0, "expected 1 or more", history_size=size)
        checks.one_of((None, "strong_wolfe"), line_search_fn=group["line_search_fn"])

    def _loss_and_gradient(self, closure: _Closure) -> tuple[Any, Tensor]:
        """The loss, and the gradient as one vector."""
        with enable_grad():
            loss = closure()
        with errors_from("LBFGS.step"):
            checks.require(loss is not None, "the closure must return the loss", loss=loss)
        params = self._all_parameters()
        grads = [zeros_like(each) if each.grad is None else each.grad for each in params]
        return loss, parameters_to_vector(grads)

    @interrupts.uninterrupted
    def _set_parameters(self, vector: Tensor) -> None:
        params = self._all_parameters()
        parts = vector.split([each.numel() for each in params])
        for param, part in zip(params, parts, strict=True):
            param.copy_(part.view(param.shape))

    def _take_step(
        self, closure: _Closure, state: State, current: _Trial, max_evals: int
    ) -> _Trial | None:
        """Move along the direction. Without a line search, the new point is not evaluated."""
        origin, direction = parameters_to_vector(self._all_parameters()), state["d"]

        def evaluate(step: float) -> _Trial:
            self._set_parameters(origin.add(direction, alpha=step))
            state["func_evals"] += 1
            try:
                loss, gradient = self._loss_and_gradient(closure)
            finally:
                self._set_parameters(origin)
            return _Trial(step, float(loss), float(gradient.dot(direction)), gradient)

        found = None
        if self.param_groups[0]["line_search_fn"]:
            max_norm = float(direction.abs().max())
            found = _strong_wolfe(evaluate, current, state["t"], max_norm, max_evals)
            state["t"] = found.step
        self._set_parameters(origin.add(direction, alpha=state["t"]))
        return found

    @no_grad()
    def step(self, closure: _Closure) -> Any:  # type: ignore[override]
        """The first loss. `closure` must clear the gradients, compute them and return the loss."""
        (group,) = self.param_groups
        state, tolerance = self.state[group["params"][0]], group["tolerance_change"]
        if not state.get("n_iter"):
            state.update(func_evals=0, n_iter=0, old_dirs=[], old_stps=[], ro=[], H_diag=1)
        last_evaluation = state["func_evals"] + group["max_eval"]
        first_loss, gradient = self._loss_and_gradient(closure)
        loss = float(first_loss)
        state["func_evals"] += 1
        for iterations_left in reversed(range(group["max_iter"])):
            if gradient.abs().max() <= group["tolerance_grad"]:
                break
            size = float(group["lr"])
            if state["n_iter"]:
                _update_history(state, gradient, group["history_size"])
            else:
                size /= max(1, float(gradient.abs().sum()))
            direction = _two_loop_recursion(state, gradient)
            state.update(d=direction, t=size, prev_flat_grad=gradient, prev_loss=loss)
            state["n_iter"] += 1
            current = _Trial(0, loss, float(gradient.dot(direction)), gradient)
            if current.slope > -tolerance:
                break
            evals_left = last_evaluation - state["func_evals"]
            if found := self._take_step(closure, state, current, evals_left):
                loss, gradient = found.loss, found.gradient
            elif iterations_left:
                loss, gradient = self._loss_and_gradient(closure)
                loss = float(loss)
                state["func_evals"] += 1
            moved = float(direction.abs().max()) * state["t"]
            converged = moved <= tolerance or abs(loss - current.loss) < tolerance
            if converged or state["func_evals"] >= last_evaluation:
                break
        interrupts.deliver_pending()
        return first_loss
