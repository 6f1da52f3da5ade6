"""What the built-in optimisers share: the loop over parameters, and fused update formulas.

An update is a few pointwise formulas that go straight to the back end. Hyperparameters are
operands, so a changing learning rate compiles nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from trepl.core import dtypes, replay
from trepl.core.codegen.formula import Formula
from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.process import interrupts
from trepl.core.view import View, read_element
from trepl.engine.autograd.grad_mode import enable_grad, no_grad
from trepl.engine.dispatch import writes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text
from trepl.torch.optim.optimizer import Group, Optimizer

State: TypeAlias = dict[str, Any]
# The options, and each parameter with its gradient and its state.
_GroupOperands: TypeAlias = tuple[list[tuple[str, Any]], list[tuple[Tensor, Tensor, State]]]

ADD_SCALED = Formula("blend", lambda a, b, c, d: a * c + b * d, "a * c + b * d")
ADD_SCALED_SQUARE = Formula(
    "blend_square", lambda a, b, c, d: a * c + b * d * b, "a * c + b * d * b"
)
ADAPTIVE_STEP = Formula(
    "adaptive_step",
    lambda a, b, c, d, e, f, g: a * d + b * e / (np.sqrt(c) * f + g),
    "a * d + b * e / (sqrt(c) * f + g)",
)

_NON_NEGATIVE = (
    "alpha",
    "eps",
    "initial_accumulator_value",
    "lr",
    "lr_decay",
    "momentum",
    "momentum_decay",
    "weight_decay",
)


def update(target: View, formula: Formula, *operands: View | float) -> View:
    """Replace `target` with `formula(target, *operands)`."""
    target.storage.bump_version()
    compute = dtypes.arithmetic_type(target.dtype)
    return primitives.map_into(target, formula, compute, (target, *operands))


def evaluated(formula: Formula, first: View, *operands: View | float) -> View:
    """`formula(first, *operands)` in new memory, unrounded if those are 16-bit floats."""
    compute = dtypes.arithmetic_type(first.dtype)
    out = primitives.allocate(first.shape, compute, first.storage.backend)
    return primitives.map_into(out, formula, compute, (first, *operands))


def effective_grad(param: View, grad: View, group: Group, decay: float) -> View:
    """The gradient, negated for `maximize`, plus that of the L2 penalty `decay`."""
    if decay:
        return evaluated(ADD_SCALED, grad, param, -1.0 if group["maximize"] else 1.0, decay)
    return (-wrap(grad))._view if group["maximize"] else grad


def _check_like(param: View, name: str, tensor: Tensor) -> None:
    view = tensor._view
    if view.storage.backend is not param.storage.backend:
        rule = "the parameter has moved; make the optimiser after model.to(device)"
        raise TensorTypeError(f"{rule}: {arg_text(parameter=wrap(param), **{name: tensor})}")
    if view.shape != param.shape:
        raise checks.size_mismatch(parameter=wrap(param), **{name: tensor})


def buffer(state: State, name: str, param: View, start: float = 0.0) -> View:
    """The state's tensor of that name, like the parameter, made at its first use."""
    if state.get(name) is None:
        backend, order = param.storage.backend, primitives.order_of(param)
        fresh = primitives.allocate(param.shape, param.dtype, backend, order)
        state[name] = wrap(primitives.fill(fresh, start))
    tensor: Tensor = state[name]
    return tensor._view


def set_scalar(state: State, name: str, value: float) -> None:
    """In a CPU tensor, written in place as in PyTorch, since other processes may share it."""
    if isinstance(tensor := state.get(name), Tensor):
        tensor._view.storage.bump_version()
        primitives.fill(tensor._view, value)
    else:
        state[name] = wrap(primitives.full((), value, dtypes.float32, CPU))


def get_scalar(state: State, name: str, default: float) -> float:
    value = state.get(name, default)
    number = read_element(value._view, may_vary=True) if isinstance(value, Tensor) else value
    return replay.apply(float, number)  # type: ignore[no-any-return]


def increment_step(state: State) -> float:
    """Count this step, and return its number."""
    count = get_scalar(state, "step", 0) + 1
    set_scalar(state, "step", count)
    return count


def defaults_from(arguments: dict[str, Any]) -> dict[str, Any]:
    """An optimiser's `defaults`, from the `locals()` of its `__init__`."""
    others = ("self", "params", "__class__")
    return {name: value for name, value in arguments.items() if name not in others}


class PerParameterOptimizer(Optimizer):
    """An optimiser that updates each parameter from its own gradient and state alone.

    `foreach`, `fused` and `capturable` choose among PyTorch's implementations, and change nothing.
    """

    _buffer_names: tuple[str, ...] = ()  # The parts of a parameter's state that have its size.

    @classmethod
    def _update_parameter(cls, param: View, grad: View, state: State, group: Group) -> None:
        raise NotImplementedError

    def _keeps_state(self, group: Group) -> bool:
        return True

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update each parameter that has a gradient. A `closure` runs first, for the loss."""
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        with no_grad(), errors_from(f"{type(self).__name__}.step"):
            self._update_all()
        interrupts.deliver_pending()
        return loss

    @interrupts.uninterrupted
    def _update_all(self) -> None:
        work = [self._operands(group) for group in self.param_groups]
        _step(type(self), work)

    def _operands(self, group: Group) -> _GroupOperands:
        keeps_state, states = self._keeps_state(group), self.state
        options = [(name, group[name]) for name in self.defaults if name in group]
        return options, [
            (param, grad, states[param] if keeps_state else {})
            for param in group["params"]
            if (grad := param._grad) is not None
        ]

    def _check_options(self, group: Group) -> None:
        for name in _NON_NEGATIVE:
            if name in self.defaults:
                value = _as_numbers(group[name])
                valid = isinstance(value, int | float | np.number) and value >= 0
                checks.require(valid, "expected a number of 0 or more", **{name: value})
        rule = "trepl cannot differentiate through an optimiser's step"
        checks.require(not group["differentiable"], rule, differentiable=True)

    def _restored_group(self, own: Group, saved: Group) -> Group:
        """Older checkpoints lack some flags; one that lacks a number is another optimiser's."""
        flags = {name: on for name, on in self.defaults.items() if isinstance(on, bool | None)}
        group = flags | super()._restored_group(own, saved)
        lacking = [name for name in self.defaults if name not in group]
        checks.require(not lacking, "the state is another optimiser's", lacking=lacking)
        self._check_options(group)
        return group


@functools.partial(replay.door, varying=(float,))
def _step(kind: type[PerParameterOptimizer], groups: list[_GroupOperands]) -> None:
    """All operands are checked, and all options read, before any parameter changes."""
    for _, operands in groups:
        for param, grad, state in operands:
            writes.check_target(param)
            _check_like(param._view, "grad", grad)
            for name, value in state.items():
                if name in kind._buffer_names and value is not None:
                    _check_like(param._view, name, value)
    options = [{name: _as_numbers(each) for name, each in given} for given, _ in groups]
    for group, (_, operands) in zip(options, groups, strict=True):
        for param, grad, state in operands:
            kind._update_parameter(param._view, grad._view, state, group)


def _as_numbers(option: Any) -> Any:
    """An option may be given as a tensor of one element."""
    if isinstance(option, tuple | list):
        return tuple(map(_as_numbers, option))
    if not isinstance(option, Tensor):
        return option
    return read_element(option._view, may_vary=True) if option.numel() == 1 else option.item()
