"""The schedule that watches a metric."""

from __future__ import annotations

import math
from typing import SupportsFloat

from trepl.engine.tensor import Tensor
from trepl.torch.optim.lr_scheduler.base import LRScheduler
from trepl.torch.optim.optimizer import Optimizer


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

    def _improves(self, metric: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        goal = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return metric < goal if self.mode == "min" else metric > goal

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take this epoch's metric, such as the validation loss."""
        metric = float(metrics.detach() if isinstance(metrics, Tensor) else metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.num_bad_epochs += 1
        if self._improves(metric):
            self.best, self.num_bad_epochs = metric, 0
        if self.in_cooldown:
            self.cooldown_counter -= 1
            self.num_bad_epochs = 0
        rates = self._current_rates()
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            if len(self.min_lrs) != len(rates):  # A group has been added.
                given = self.min_lrs if self.default_min_lr is None else self.default_min_lr
                self.min_lrs = self._per_group(self.optimizer, min_lr=given)
            rates = list(map(self._reduced, rates, self.min_lrs))
        self._set_rates(rates)

    def _reduced(self, rate: float, least: float) -> float:
        lower = max(rate * self.factor, least)
        return lower if rate - lower > self.eps else rate
