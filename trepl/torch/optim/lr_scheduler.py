"""Learning rate schedulers. Their attributes are their `state_dict`, so the names are PyTorch's."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any, SupportsFloat

from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.optim.optimizer import Group, Optimizer, StateDict

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_LambdaFn = Callable[[int], float]
_PerGroup = float | list[float]


class LRScheduler:
    """Sets an optimiser's learning rates at each `step`. Subclass it with a `get_lr`."""

    optimizer: Optimizer
    _is_initial = False
    _get_lr_called_within_step = False  # Users' schedules, modelled on PyTorch's, look at it.
    _not_in_state_dict: tuple[str, ...] = ()  # Attributes that `state_dict` leaves out.

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", _as_float(group["lr"]))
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
        self._update_lr(epoch)

    def _update_lr(self, epoch: int | None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._get_lr_called_within_step = True
        self._set_rates(self.get_lr() if epoch is None else self._get_closed_form_lr())
        self._get_lr_called_within_step = False

    def _restart(self) -> None:
        """Start again from `base_lrs`, as `SequentialLR` has it do at its milestone."""
        self._update_lr(0)

    def _get_closed_form_lr(self) -> list[float]:
        """The rates from `base_lrs` alone. `get_lr` scales the last ones, so schedulers chain."""
        return self.get_lr()

    def _current_rates(self, factor: float = 1) -> list[float]:
        return [_as_float(group["lr"]) * factor for group in self.optimizer.param_groups]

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
        unsaved = ("optimizer", *self._not_in_state_dict)
        return {name: value for name, value in vars(self).items() if name not in unsaved}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Go back to what `state_dict` gave, here or in PyTorch."""
        rule = "expected a scheduler's state_dict"
        self._require(state_dict.keys() & {"last_epoch", "_last_lr"}, rule, keys=list(state_dict))
        for name, value in state_dict.items():
            if name not in self._not_in_state_dict:
                vars(self)[name] = value


_LRScheduler = LRScheduler  # The name that schedules written before PyTorch 2 subclass.


def _as_float(rate: float | Tensor) -> float:
    return float(rate) if isinstance(rate, Tensor) else rate


def _callable_state(function: Callable[..., float] | None) -> dict[str, Any] | None:
    """A callable object's attributes belong in a checkpoint; a function has none."""
    has_state = hasattr(function, "__dict__") and not isinstance(function, FunctionType)
    return dict(vars(function)) if has_state else None


def _load_callable_state(
    function: Callable[..., float] | None, state: dict[str, Any] | None
) -> None:
    if state:
        vars(function).update(state)


class LambdaLR(LRScheduler):
    """The initial rate times `lr_lambda(epoch)`."""

    _not_in_state_dict = ("lr_lambdas",)

    def __init__(
        self, optimizer: Optimizer, lr_lambda: _LambdaFn | Sequence[_LambdaFn], last_epoch: int = -1
    ) -> None:
        self.lr_lambdas: list[_LambdaFn] = self._per_group(optimizer, lr_lambda=lr_lambda)
        valid = all(map(callable, self.lr_lambdas))
        self._require(valid, "expected a function of the epoch", lr_lambda=lr_lambda)
        super().__init__(optimizer, last_epoch)

    def _scaled(self, rates: list[float]) -> list[float]:
        pairs = zip(rates, self.lr_lambdas, strict=False)
        return [rate * factor(self.last_epoch) for rate, factor in pairs]

    def get_lr(self) -> list[float]:
        return self._scaled(self.base_lrs)

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"lr_lambdas": list(map(_callable_state, self.lr_lambdas))}

    def load_state_dict(self, state_dict: StateDict) -> None:
        super().load_state_dict(state_dict)
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            _load_callable_state(function, state)


class MultiplicativeLR(LambdaLR):
    """The last rate times `lr_lambda(epoch)`."""

    def get_lr(self) -> list[float]:
        return self._current_rates() if self._is_initial else self._scaled(self._current_rates())


class _FactorScheduler(LRScheduler):
    """The initial rate times `_factor(epoch)`, computed from the last rate so that they chain."""

    def _factor(self, epoch: int) -> float:
        raise NotImplementedError

    def _factor_ratio(self, epoch: int) -> float:
        before = self._factor(epoch - 1)
        return self._factor(epoch) / before if before else 1

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return self._current_rates(self._factor(0))
        return self._current_rates(1 if self._is_initial else self._factor_ratio(self.last_epoch))

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self._factor(self.last_epoch) for rate in self.base_lrs]


class StepLR(_FactorScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self._require_positive(step_size=step_size)
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** (epoch // self.step_size)

    def get_lr(self) -> list[float]:
        due = self.last_epoch and not self.last_epoch % self.step_size
        return self._current_rates(self.gamma if due else 1)


class MultiStepLR(_FactorScheduler):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** sum(count for at, count in self.milestones.items() if at <= epoch)

    def get_lr(self) -> list[float]:
        return self._current_rates(self.gamma ** self.milestones.get(self.last_epoch, 0))


class ExponentialLR(_FactorScheduler):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma**epoch

    def _factor_ratio(self, epoch: int) -> float:
        return self.gamma


class ConstantLR(_FactorScheduler):
    """The rate times `factor` for the first `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(0 <= factor <= 1, "expected a number in [0, 1]", factor=factor)
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1

    def get_lr(self) -> list[float]:
        if self.last_epoch != self.total_iters or not self.total_iters:
            return super().get_lr()
        return self._current_rates(1 / self.factor) if self.factor else self._get_closed_form_lr()


class LinearLR(_FactorScheduler):
    """The rate times a factor that goes in a straight line over the first `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(
            0 < start_factor <= 1, "expected a share in (0, 1]", start_factor=start_factor
        )
        self._require(0 <= end_factor <= 1, "expected a share in [0, 1]", end_factor=end_factor)
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return _linear(self.start_factor, self.end_factor, _progress(epoch, self.total_iters))


class PolynomialLR(_FactorScheduler):
    """Lowers the rate to 0 over `total_iters` epochs, along a polynomial of degree `power`."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return math.pow(1 - _progress(epoch, self.total_iters), self.power)


def _progress(epoch: int, total: int) -> float:
    return min(epoch, total) / total if total else 0


def _cosine(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


def _linear(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


class CosineAnnealingLR(LRScheduler):
    """Lowers the rate to `eta_min` along half a cosine of `T_max` epochs."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        if self._is_initial:
            return self._current_rates()
        self._require_positive(T_max=self.T_max)
        epoch, min_lr = self.last_epoch, self.eta_min
        now, before = (_cosine(1, 0, each / self.T_max) for each in (epoch, epoch - 1))
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # At `eta_min`, no ratio can raise it.
            pairs = zip(self._current_rates(), self.base_lrs, strict=False)
            return [rate + (first - min_lr) * now for rate, first in pairs]
        return [min_lr + (rate - min_lr) * (now / before) for rate in self._current_rates()]

    def _get_closed_form_lr(self) -> list[float]:
        progress = self.last_epoch and self.last_epoch / self.T_max
        return [_cosine(rate, self.eta_min, progress) for rate in self.base_lrs]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Half cosines down to `eta_min`: one of `T_0` epochs, then each `T_mult` times as long."""

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        for name, count in {"T_0": T_0, "T_mult": T_mult}.items():
            valid = isinstance(count, int) and count > 0
            self._require(valid, "expected a positive integer", **{name: count})
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [_cosine(rate, self.eta_min, self.T_cur / self.T_i) for rate in self.base_lrs]

    def _restart(self) -> None:
        self.step(0)

    def step(self, epoch: float | None = None) -> None:
        """Go on to the next epoch, or to `epoch`, which may have a fraction."""
        if epoch is None:
            self.last_epoch += 1
            self.T_cur += 1
        else:
            self._require(epoch >= 0, "the epoch cannot be negative", epoch=epoch)
            self.last_epoch, self.T_cur, self.T_i = math.floor(epoch), epoch, self.T_0
        if self.T_mult == 1:
            self.T_cur %= self.T_i
        while self.T_cur >= self.T_i:
            self.T_cur -= self.T_i
            self.T_i *= self.T_mult
        self._set_rates(self.get_lr())


class _CyclicMomentumScheduler(LRScheduler):
    """Momentum, or Adam's first beta, falls while the rate rises."""

    def _cycle_momentum(
        self, wanted: bool, base_momentum: _PerGroup, max_momentum: _PerGroup, fresh: bool
    ) -> None:
        self.cycle_momentum = wanted
        if not wanted:
            return
        optimizer = self.optimizer
        self.use_beta1 = "betas" in optimizer.defaults
        rule = "the optimiser has no momentum; pass cycle_momentum=False"
        self._require(self.use_beta1 or "momentum" in optimizer.defaults, rule, cycle_momentum=True)
        lows = self._per_group(optimizer, base_momentum=base_momentum)
        highs = self._per_group(optimizer, max_momentum=max_momentum)
        for group, low, high in zip(optimizer.param_groups, lows, highs, strict=True):
            if fresh or "max_momentum" not in group:
                group.update(base_momentum=low, max_momentum=high)

    def _set_momentum(self, group: Group, momentum: float) -> None:
        if self.use_beta1:
            group["betas"] = (momentum, *group["betas"][1:])
        else:
            group["momentum"] = momentum


class CyclicLR(_CyclicMomentumScheduler):
    """Triangles between `base_lr` and `max_lr`, whose height `mode` or `scale_fn` may shrink."""

    _not_in_state_dict = ("_scale_fn_custom",)

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: _PerGroup,
        max_lr: _PerGroup,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: _PerGroup = 0.8,
        max_momentum: _PerGroup = 0.9,
        last_epoch: int = -1,
    ) -> None:
        modes = ("triangular", "triangular2", "exp_range")
        self._require(scale_fn or mode in modes, f"expected one of {modes}", mode=mode)
        self._require_positive(step_size_up=step_size_up)
        lows = self._per_group(optimizer, base_lr=base_lr)
        self.max_lrs = self._per_group(optimizer, max_lr=max_lr)
        down = step_size_up if step_size_down is None else step_size_down
        self.total_size = float(step_size_up + down)
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self._scale_fn_custom = mode, gamma, scale_fn
        own_scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self.scale_mode = scale_mode if scale_fn else own_scale_mode
        self._cycle_momentum(cycle_momentum, base_momentum, max_momentum, last_epoch == -1)
        if last_epoch == -1:
            for group, low in zip(optimizer.param_groups, lows, strict=True):
                group["initial_lr"] = low
        super().__init__(optimizer, last_epoch)

    def scale_fn(self, x: float) -> float:
        """The fraction of the full amplitude in that cycle, or by `scale_mode` at that step."""
        if self._scale_fn_custom:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return math.pow(self.gamma, x)
        return math.pow(0.5, x - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[float]:
        done, phase = divmod(self.last_epoch / self.total_size, 1)
        peak = self.step_ratio
        height = phase / peak if phase <= peak else (1 - phase) / (1 - peak)
        height *= self.scale_fn(int(done) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        for group in self.optimizer.param_groups if self.cycle_momentum else ():
            momentum = _linear(group["max_momentum"], group["base_momentum"], height)
            self._set_momentum(group, momentum)
        pairs = zip(self.base_lrs, self.max_lrs, strict=True)
        return [_linear(low, high, height) for low, high in pairs]

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"_scale_fn_custom": _callable_state(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: StateDict) -> None:
        super().load_state_dict(state_dict)
        _load_callable_state(self._scale_fn_custom, state_dict["_scale_fn_custom"])
        for name in ("base_momentum", "max_momentum"):  # PyTorch's state has them as lists.
            saved = state_dict.get(f"{name}s", ())
            for group, momentum in zip(self.optimizer.param_groups, saved, strict=False):
                group[name] = momentum


def _phase(end_step: float, start_lr: str, end_lr: str) -> dict[str, Any]:
    """A phase of `OneCycleLR`. The rates and momenta are keys of a parameter group."""
    start, end = (
        "base_momentum" if lr == "max_lr" else "max_momentum" for lr in (start_lr, end_lr)
    )
    rates = {"end_step": end_step, "start_lr": start_lr, "end_lr": end_lr}
    return rates | {"start_momentum": start, "end_momentum": end}


class OneCycleLR(_CyclicMomentumScheduler):
    """Raises the rate to `max_lr`, then lowers it far below its start. Step it at every batch."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: _PerGroup,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: _PerGroup = 0.85,
        max_momentum: _PerGroup = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        total = (epochs or 0) * (steps_per_epoch or 0) if total_steps is None else total_steps
        rule = "expected a positive total_steps, or epochs and steps_per_epoch"
        self._require(
            total > 0, rule, total_steps=total_steps, epochs=epochs, steps_per_epoch=steps_per_epoch
        )
        self._require(0 <= pct_start <= 1, "expected a share in [0, 1]", pct_start=pct_start)
        known = anneal_strategy in ("cos", "linear")
        self._require(known, "expected 'cos' or 'linear'", anneal_strategy=anneal_strategy)
        self.total_steps, self._anneal_func_type = total, anneal_strategy
        rise = pct_start * total - 1
        self._schedule_phases = [
            _phase(rise, "initial_lr", "max_lr"),
            *[_phase(2 * rise, "max_lr", "initial_lr")] * three_phase,
            _phase(total - 1, "initial_lr" if three_phase else "max_lr", "min_lr"),
        ]
        peaks = self._per_group(optimizer, max_lr=max_lr)
        self._cycle_momentum(cycle_momentum, base_momentum, max_momentum, last_epoch == -1)
        if last_epoch == -1:
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                first = peak / div_factor
                group.update(initial_lr=first, max_lr=peak, min_lr=first / final_div_factor)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        step, total = self.last_epoch, self.total_steps
        self._require(step <= total, "the cycle is over", step=step, total_steps=total)
        start = 0.0
        for phase in self._schedule_phases:
            if step <= phase["end_step"] or phase is self._schedule_phases[-1]:
                break
            start = phase["end_step"]
        length = phase["end_step"] - start
        progress = (step - start) / length if length else 1
        anneal = _cosine if self._anneal_func_type == "cos" else _linear

        def value(group: Group, name: str) -> float:
            return anneal(group[phase[f"start_{name}"]], group[phase[f"end_{name}"]], progress)

        for group in self.optimizer.param_groups if self.cycle_momentum else ():
            self._set_momentum(group, value(group, "momentum"))
        return [value(group, "lr") for group in self.optimizer.param_groups]


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once the metric has not improved for `patience` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | list[float] = 0,
        eps: float = 1e-8,
    ) -> None:
        self._require(mode in ("min", "max"), "expected 'min' or 'max'", mode=mode)
        known = threshold_mode in ("rel", "abs")
        self._require(known, "expected 'rel' or 'abs'", threshold_mode=threshold_mode)
        self._require(factor < 1, "expected a number below 1", factor=factor)
        self.min_lrs = self._per_group(optimizer, min_lr=min_lr)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.mode, self.factor, self.patience, self.cooldown = mode, factor, patience, cooldown
        self.threshold, self.threshold_mode, self.eps = threshold, threshold_mode, eps
        self.best = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._last_lr = self._current_rates()

    @property
    def in_cooldown(self) -> bool:
        """Whether the last reduction is too recent for bad epochs to count."""
        return self.cooldown_counter > 0

    def _is_better(self, metric: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        goal = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return metric < goal if self.mode == "min" else metric > goal

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take this epoch's metric, such as the validation loss."""
        metric = float(metrics.detach() if isinstance(metrics, Tensor) else metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.num_bad_epochs += 1
        if self._is_better(metric):
            self.best, self.num_bad_epochs = metric, 0
        if self.in_cooldown:
            self.cooldown_counter -= 1
            self.num_bad_epochs = 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            self._reduce_lr(self.last_epoch)
        self._set_rates(self._current_rates())

    def _reduce_lr(self, epoch: int) -> None:
        """Libraries override this, as they do PyTorch's."""
        rates = self._current_rates()
        if len(self.min_lrs) != len(rates):  # A group has been added.
            given = self.min_lrs if self.default_min_lr is None else self.default_min_lr
            self.min_lrs = self._per_group(self.optimizer, min_lr=given)
        self._set_rates(list(map(self._reduced, rates, self.min_lrs)))

    def _reduced(self, rate: float, min_lr: float) -> float:
        lower = max(rate * self.factor, min_lr)
        return lower if rate - lower > self.eps else rate


class _CompositeScheduler(LRScheduler):
    _not_in_state_dict = ("_schedulers",)

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        valid = schedulers and all(isinstance(each, LRScheduler) for each in schedulers)
        self._require(valid, "expected a list of schedulers", schedulers=schedulers)
        self._attach(optimizer or schedulers[0].optimizer)
        for each in schedulers:
            rule = "ReduceLROnPlateau needs a metric, so it must be stepped apart"
            self._require(not isinstance(each, ReduceLROnPlateau), rule, scheduler=each)
            rule = "the schedulers must share one optimiser"
            self._require(each.optimizer is self.optimizer, rule, scheduler=each)
        self._schedulers = schedulers
        self._last_lr = self._current_rates()

    def _restart(self) -> None:
        self._set_rates([group["initial_lr"] for group in self.optimizer.param_groups])
        self._initial_step()

    def state_dict(self) -> StateDict:
        parts = [each.state_dict() for each in self._schedulers]
        return super().state_dict() | {"_schedulers": parts}

    def load_state_dict(self, state_dict: StateDict) -> None:
        parts, count = state_dict.get("_schedulers", ()), len(self._schedulers)
        self._require(len(parts) == count, f"expected {count} schedulers", saved=len(parts))
        super().load_state_dict(state_dict)
        for each, part in zip(self._schedulers, parts, strict=True):
            each.load_state_dict(part)


class ChainedScheduler(_CompositeScheduler):
    """Steps all its schedulers each time, so that their factors multiply."""

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        super().__init__(schedulers, optimizer)

    def _initial_step(self) -> None:
        for each in self._schedulers:
            each._initial_step()
        self._last_lr = self._current_rates()

    def step(self) -> None:  # type: ignore[override]
        for each in self._schedulers:
            each.step()
        self._last_lr = self._current_rates()


class SequentialLR(_CompositeScheduler):
    """Follows each scheduler in turn, changing at the `milestones`: a warm-up, then a decay."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: list[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(schedulers, optimizer)
        rule = f"expected {len(schedulers) - 1} milestones, one between each two schedulers"
        self._require(len(milestones) == len(schedulers) - 1, rule, milestones=milestones)
        self._milestones, self.last_epoch = milestones, last_epoch
        # Each scheduler has set its initial rate already, but only the first's should apply.
        for each in schedulers:
            _undo_initial_step(each)
        self._restart()

    def _initial_step(self) -> None:
        self.last_epoch += 1
        self._schedulers[bisect_right(self._milestones, 0)]._initial_step()
        self._last_lr = self._current_rates()

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        current = self._schedulers[bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            current._restart()
        else:
            current.step()
        self._last_lr = self._current_rates()


def _undo_initial_step(scheduler: LRScheduler) -> None:
    if hasattr(scheduler, "last_epoch"):
        scheduler.last_epoch -= 1
    if isinstance(scheduler, ChainedScheduler):
        for each in scheduler._schedulers:
            _undo_initial_step(each)
    elif isinstance(scheduler, SequentialLR):
        _undo_initial_step(scheduler._schedulers[bisect_right(scheduler._milestones, 0)])
