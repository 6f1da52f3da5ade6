"""What all schedules share. Their attributes are the checkpoint, so they bear PyTorch's names."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.optim.optimizer import Optimizer, StateDict


class LRScheduler:
    """Sets an optimiser's learning rates at each `step`. Subclass it with a `get_lr`."""

    optimizer: Optimizer
    _is_initial = False
    _get_lr_called_within_step = False  # Users' schedules, modelled on PyTorch's, look at it.
    _unsaved: tuple[str, ...] = ()  # Attributes that `state_dict` leaves out.

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", _number(group["lr"]))
            elif "initial_lr" not in group:
                rule = "to resume, load the optimiser's state first: its groups lack 'initial_lr'"
                raise KeyError(f"{type(self).__name__}: {rule}: last_epoch is {last_epoch}")
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._initial_step()

    def _attach(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            rule = f"expected an Optimizer: {arg_text(optimizer=optimizer)}"
            raise TensorTypeError(rule, type(self).__name__)
        self.optimizer = optimizer

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[float]:
        """Each group's rate for the epoch `last_epoch`. Only `step` should call it."""
        raise NotImplementedError(f"{type(self).__name__} needs a `get_lr` method")

    def get_last_lr(self) -> list[float]:
        """The rates that the last `step` set."""
        return self._last_lr

    def step(self, epoch: int | None = None) -> None:
        """Go on to the next epoch. Call it after the optimiser's `step`."""
        if self._step_count == 1 and not self.optimizer._opt_called:
            warnings.warn(
                "lr_scheduler.step() came before optimizer.step(), which skips the first rate",
                stacklevel=2,
            )
        if epoch is not None:
            warnings.warn(
                "lr_scheduler.step(x) jumps to epoch x: only ReduceLROnPlateau takes a metric",
                stacklevel=2,
            )
        self._step_count += 1
        self._go_to(epoch)

    def _go_to(self, epoch: int | None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._get_lr_called_within_step = True
        self._set_rates(self.get_lr() if epoch is None else self._get_closed_form_lr())
        self._get_lr_called_within_step = False

    def _take_over(self) -> None:
        """Start from the first rates, whatever an earlier schedule has made of them."""
        self._go_to(0)

    def _get_closed_form_lr(self) -> list[float]:
        """The rates from `base_lrs` alone. Where `get_lr` scales the last ones, schedules chain."""
        return self.get_lr()

    def _current_rates(self, factor: float = 1) -> list[float]:
        return [_number(group["lr"]) * factor for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[float]) -> None:
        groups = self.optimizer.param_groups
        rule = "expected a rate for each group; add groups before making the scheduler"
        self._require(len(rates) == len(groups), rule, rates=rates, groups=len(groups))
        for group, rate in zip(groups, rates, strict=True):
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = rate
        self._last_lr = self._current_rates()

    def _require(self, holds: object, rule: str, /, **arguments: object) -> None:
        with errors_from(type(self).__name__):
            checks.require(holds, rule, **arguments)

    def _require_positive(self, **numbers: float) -> None:
        for name, number in numbers.items():
            self._require(number > 0, "expected a positive number", **{name: number})

    def _per_group(self, optimizer: Optimizer, /, **argument: Any) -> list[Any]:
        """An argument that is given once for all groups, or in a list for each."""
        self._attach(optimizer)
        (value,), count = argument.values(), len(optimizer.param_groups)
        values = list(value) if isinstance(value, list | tuple) else [value] * count
        self._require(len(values) == count, f"expected one for each of {count} groups", **argument)
        return values

    def state_dict(self) -> StateDict:
        """All that changes from step to step, and the settings."""
        unsaved = ("optimizer", *self._unsaved)
        return {name: value for name, value in vars(self).items() if name not in unsaved}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Go back to what `state_dict` gave, here or in PyTorch."""
        rule = "expected a scheduler's state_dict"
        self._require(state_dict.keys() & {"last_epoch", "_last_lr"}, rule, keys=list(state_dict))
        vars(self).update(
            {name: value for name, value in state_dict.items() if name not in self._unsaved}
        )


def _number(rate: float | Tensor) -> float:
    return float(rate) if isinstance(rate, Tensor) else rate


def state_of(function: Callable[..., float] | None) -> dict[str, Any] | None:
    """A callable object's attributes belong in a checkpoint; a function has none."""
    has_state = hasattr(function, "__dict__") and not isinstance(function, FunctionType)
    return dict(vars(function)) if has_state else None


def restore(function: Callable[..., float] | None, state: dict[str, Any] | None) -> None:
    if state:
        vars(function).update(state)
