"""What the loss modules share."""

from __future__ import annotations

from trepl.engine.tensor import Tensor
from trepl.nn.functional.loss_rules import chosen_reduction
from trepl.nn.modules._layers import blamed
from trepl.nn.modules.module import Module


class _Loss(Module):
    def __init__(
        self, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
    ) -> None:
        super().__init__()
        legacy = size_average is not None or reduce is not None
        with blamed(self):
            self.reduction = (
                chosen_reduction(reduction, size_average, reduce) if legacy else reduction
            )


class _WeightedLoss(_Loss):
    def __init__(
        self,
        weight: Tensor | None = None,
        size_average: bool | None = None,
        reduce: bool | None = None,
        reduction: str = "mean",
    ) -> None:
        super().__init__(size_average, reduce, reduction)
        self.register_buffer("weight", weight)
