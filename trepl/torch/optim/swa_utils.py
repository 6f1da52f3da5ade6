"""Averaging a model's weights as it trains: evenly (SWA), or with a decay (EMA)."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

from trepl.core import dtypes
from trepl.core.errors import errors_from
from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.functions import zeros
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules.batchnorm import _BatchNorm
from trepl.torch.nn.modules.module import Module
from trepl.torch.optim.lr_scheduler import LRScheduler
from trepl.torch.optim.optimizer import Optimizer

__all__ = [
    "SWALR",
    "AveragedModel",
    "get_ema_avg_fn",
    "get_ema_multi_avg_fn",
    "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
    "update_bn",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_Average = Callable[[Tensor, Tensor, Any], Tensor]
_Update = Callable[[list[Tensor], list[Tensor], Any], None]


def _even(average: Tensor, latest: Tensor, count: Tensor | int) -> Tensor:
    return average + (latest - average) / (count + 1)


def _decaying(decay: float, average: Tensor, latest: Tensor, count: object) -> Tensor:
    return average + (latest - average) * (1 - decay)


@no_grad()
def _update_each(rule: _Average, averages: list[Tensor], news: list[Tensor], count: Any) -> None:
    for average, latest in zip(averages, news, strict=True):
        average.copy_(rule(average, latest, count))


def get_swa_avg_fn() -> _Average:
    """The `avg_fn` of the plain mean."""
    return _even


def get_ema_avg_fn(decay: float = 0.999) -> _Average:
    """The `avg_fn` that keeps the fraction `decay` of the average."""
    with errors_from("get_ema_avg_fn"):
        checks.require(0 <= decay <= 1, "expected a share in [0, 1]", decay=decay)
    return functools.partial(_decaying, decay)


def get_swa_multi_avg_fn() -> _Update:
    """`get_swa_avg_fn`, as a `multi_avg_fn`."""
    return functools.partial(_update_each, _even)


def get_ema_multi_avg_fn(decay: float = 0.999) -> _Update:
    """`get_ema_avg_fn`, as a `multi_avg_fn`."""
    return functools.partial(_update_each, get_ema_avg_fn(decay))


class AveragedModel(Module):
    """A copy of a model, as `module`, whose weights average those given to `update_parameters`.

    `avg_fn(average, latest, count)` returns one new average, and `multi_avg_fn` updates a list of
    them in place. Buffers are averaged with `use_buffers`, and otherwise copied.
    """

    def __init__(
        self,
        model: Module,
        device: DeviceLike | None = None,
        avg_fn: _Average | None = None,
        multi_avg_fn: _Update | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        with errors_from("AveragedModel"):
            rules = {"avg_fn": avg_fn, "multi_avg_fn": multi_avg_fn}
            checks.require(None in rules.values(), "expected at most one", **rules)
        self.module = copy.deepcopy(model).to(device=device)
        self.register_buffer("n_averaged", zeros((), dtype=dtypes.int64, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take the model's present weights into the average."""
        own, given = ([*each.parameters(), *each.buffers()] for each in (self.module, model))
        with errors_from("update_parameters"):
            alike = [each.shape for each in own] == [each.shape for each in given]
            checks.require_size(alike, "expected the model that was copied", model=model)
        given = [latest.to(average.device) for average, latest in zip(own, given, strict=True)]
        averaged = len(own) if self.use_buffers else len(list(model.parameters()))
        averaged = averaged if self.n_averaged else 0
        if averaged:
            update = self.multi_avg_fn or functools.partial(_update_each, self.avg_fn or _even)
            update(own[:averaged], given[:averaged], self.n_averaged.to(own[0].device))
        for average, latest in zip(own[averaged:], given[averaged:], strict=True):
            average.copy_(latest)
        self.n_averaged.add_(1)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: DeviceLike | None = None) -> None:
    """Measure the batch norms' statistics afresh. The first item of each batch is the input."""
    momenta = {each: each.momentum for each in model.modules() if isinstance(each, _BatchNorm)}
    if not momenta:
        return
    was_training = model.training
    try:
        model.train()
        for norm in momenta:
            norm.reset_running_stats()
            norm.momentum = None
        for batch in loader:
            input = batch[0] if isinstance(batch, list | tuple) else batch
            model(input if device is None else input.to(device))
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        model.train(was_training)


class SWALR(LRScheduler):
    """Brings the rate to `swa_lr` over `anneal_epochs`, by "cos" or "linear", and holds it."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | list[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        known = anneal_strategy in ("cos", "linear")
        self._require(known, "expected 'cos' or 'linear'", anneal_strategy=anneal_strategy)
        self._require(anneal_epochs >= 0, "expected 0 or more", anneal_epochs=anneal_epochs)
        rates = self._per_group(optimizer, swa_lr=swa_lr)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["swa_lr"] = rate
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _fraction_left(self, step: int) -> float:
        """Of the way from the initial rate to `swa_lr`."""
        progress = min(max(step, 0) / self.anneal_epochs, 1) if self.anneal_epochs else 1
        cosine = (1 + math.cos(math.pi * progress)) / 2
        return cosine if self._anneal_strategy == "cos" else 1 - progress

    def get_lr(self) -> list[float]:
        now, before = (self._fraction_left(self._step_count - back) for back in (1, 2))
        targets = [group["swa_lr"] for group in self.optimizer.param_groups]
        pairs = zip(self._current_rates(), targets, strict=True)
        return [target + (rate - target) * (now and now / before) for rate, target in pairs]
