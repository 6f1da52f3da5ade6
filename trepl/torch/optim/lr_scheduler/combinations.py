"""Schedules made of other schedules."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from trepl.torch.optim.lr_scheduler.base import LRScheduler
from trepl.torch.optim.lr_scheduler.plateau import ReduceLROnPlateau
from trepl.torch.optim.optimizer import Optimizer, StateDict


class _Combination(LRScheduler):
    _unsaved = ("_schedulers",)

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

    def _take_over(self) -> None:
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


class ChainedScheduler(_Combination):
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


class SequentialLR(_Combination):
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
        # Each scheduler has set its first rate already; only the first one's should stand.
        for each in schedulers:
            _step_back(each)
        self._take_over()

    def _initial_step(self) -> None:
        self.last_epoch += 1
        self._schedulers[bisect_right(self._milestones, 0)]._initial_step()
        self._last_lr = self._current_rates()

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        current = self._schedulers[bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            current._take_over()
        else:
            current.step()
        self._last_lr = self._current_rates()


def _step_back(scheduler: LRScheduler) -> None:
    if hasattr(scheduler, "last_epoch"):
        scheduler.last_epoch -= 1
    if isinstance(scheduler, ChainedScheduler):
        for each in scheduler._schedulers:
            _step_back(each)
    elif isinstance(scheduler, SequentialLR):
        _step_back(scheduler._schedulers[bisect_right(scheduler._milestones, 0)])
