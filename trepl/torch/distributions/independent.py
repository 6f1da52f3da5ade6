"""A batch of distributions, seen as one over vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trepl.core.errors import errors_from
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.distribution import Distribution


class Independent(Distribution):
    """The last `reinterpreted_batch_ndims` dimensions of a batch become part of each event."""

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        batch, count = base_distribution.batch_shape, reinterpreted_batch_ndims
        with errors_from("Independent"):
            rule = f"expected 0 to {len(batch)}, the batch's dimensions"
            checks.require(0 <= count <= len(batch), rule, reinterpreted_batch_ndims=count)
        kept = len(batch) - count
        super().__init__(batch[:kept], batch[kept:] + base_distribution.event_shape, validate_args)
        self.base_dist: Any = base_distribution
        self.reinterpreted_batch_ndims, self.has_rsample = count, base_distribution.has_rsample

    def _sum_event_dims(self, logs: Tensor) -> Tensor:
        count = self.reinterpreted_batch_ndims
        return logs.sum(tuple(range(-count, 0))) if count else logs

    @property
    def mean(self) -> Any:
        return self.base_dist.mean

    @property
    def mode(self) -> Any:
        return self.base_dist.mode

    @property
    def variance(self) -> Any:
        return self.base_dist.variance

    def expand(self, batch_shape: Sequence[int]) -> Independent:
        count = self.reinterpreted_batch_ndims
        expanded = self.base_dist.expand((*batch_shape, *self.event_shape[:count]))
        return Independent(expanded, count, self._validate_args)

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._sum_event_dims(self.base_dist.log_prob(value))

    def entropy(self) -> Tensor:
        return self._sum_event_dims(self.base_dist.entropy())

    def __repr__(self) -> str:
        return f"Independent({self.base_dist}, {self.reinterpreted_batch_ndims})"
