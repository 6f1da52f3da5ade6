"""Schedules that scale the rate by a function of the epoch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from trepl.torch.optim.lr_scheduler.base import LRScheduler, restore, state_of
from trepl.torch.optim.optimizer import Optimizer, StateDict

Factor = Callable[[int], float]


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(epoch)`."""

    _unsaved = ("lr_lambdas",)

    def __init__(
        self, optimizer: Optimizer, lr_lambda: Factor | Sequence[Factor], last_epoch: int = -1
    ) -> None:
        self.lr_lambdas: list[Factor] = self._per_group(optimizer, lr_lambda=lr_lambda)
        valid = all(map(callable, self.lr_lambdas))
        self._require(valid, "expected a function of the epoch", lr_lambda=lr_lambda)
        super().__init__(optimizer, last_epoch)

    def _scaled(self, rates: list[float]) -> list[float]:
        pairs = zip(rates, self.lr_lambdas, strict=False)
        return [rate * factor(self.last_epoch) for rate, factor in pairs]

    def get_lr(self) -> list[float]:
        return self._scaled(self.base_lrs)

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"lr_lambdas": list(map(state_of, self.lr_lambdas))}

    def load_state_dict(self, state_dict: StateDict) -> None:
        super().load_state_dict(state_dict)
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            restore(function, state)


class MultiplicativeLR(LambdaLR):
    """The last rate times `lr_lambda(epoch)`."""

    def get_lr(self) -> list[float]:
        return self._current_rates() if self._is_initial else self._scaled(self._current_rates())


class _Scaling(LRScheduler):
    """The first rate times `_factor(epoch)`, reached from the last rate so that schedules chain."""

    def _factor(self, epoch: int) -> float:
        raise NotImplementedError

    def _change(self, epoch: int) -> float:
        before = self._factor(epoch - 1)
        return self._factor(epoch) / before if before else 1

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return self._current_rates(self._factor(0))
        return self._current_rates(1 if self._is_initial else self._change(self.last_epoch))

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self._factor(self.last_epoch) for rate in self.base_lrs]


class StepLR(_Scaling):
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


class MultiStepLR(_Scaling):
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


class ExponentialLR(_Scaling):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma**epoch

    def _change(self, epoch: int) -> float:
        return self.gamma


class ConstantLR(_Scaling):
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


class LinearLR(_Scaling):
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
        progress = _progress(epoch, self.total_iters)
        return self.start_factor + (self.end_factor - self.start_factor) * progress


class PolynomialLR(_Scaling):
    """Lowers the rate to 0 over `total_iters` epochs, as the share that is left to the `power`."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return math.pow(1 - _progress(epoch, self.total_iters), self.power)


def _progress(epoch: int, total: int) -> float:
    return min(epoch, total) / total if total else 0
