"""Schedules that fall and rise again."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from trepl.torch.optim.lr_scheduler.base import LRScheduler, restore, state_of
from trepl.torch.optim.optimizer import Group, Optimizer, StateDict

PerGroup = float | list[float]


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
        epoch, least = self.last_epoch, self.eta_min
        now, before = (_cosine(1, 0, each / self.T_max) for each in (epoch, epoch - 1))
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # From the floor, no factor leads up.
            pairs = zip(self._current_rates(), self.base_lrs, strict=False)
            return [rate + (first - least) * now for rate, first in pairs]
        return [least + (rate - least) * (now / before) for rate in self._current_rates()]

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

    def _take_over(self) -> None:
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


class _MomentumCycle(LRScheduler):
    """Momentum, or Adam's first beta, falls while the rate rises."""

    def _cycle_momentum(
        self, wanted: bool, base_momentum: PerGroup, max_momentum: PerGroup, fresh: bool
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


class CyclicLR(_MomentumCycle):
    """Triangles between `base_lr` and `max_lr`, whose height `mode` or `scale_fn` may shrink."""

    _unsaved = ("_scale_fn_custom",)

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: PerGroup,
        max_lr: PerGroup,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.8,
        max_momentum: PerGroup = 0.9,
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
        """The share of the full height in that cycle, or by `scale_mode` at that step."""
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
        return super().state_dict() | {"_scale_fn_custom": state_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: StateDict) -> None:
        super().load_state_dict(state_dict)
        restore(self._scale_fn_custom, state_dict["_scale_fn_custom"])
        for name in ("base_momentum", "max_momentum"):  # PyTorch's state has them as lists.
            saved = state_dict.get(f"{name}s", ())
            for group, momentum in zip(self.optimizer.param_groups, saved, strict=False):
                group[name] = momentum


def _phase(end_step: float, start_lr: str, end_lr: str) -> dict[str, Any]:
    """The names are those of a group's entries."""
    start, end = (
        "base_momentum" if lr == "max_lr" else "max_momentum" for lr in (start_lr, end_lr)
    )
    rates = {"end_step": end_step, "start_lr": start_lr, "end_lr": end_lr}
    return rates | {"start_momentum": start, "end_momentum": end}


class OneCycleLR(_MomentumCycle):
    """Raises the rate to `max_lr`, then lowers it far below its start. Step it at every batch."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: PerGroup,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.85,
        max_momentum: PerGroup = 0.95,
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
