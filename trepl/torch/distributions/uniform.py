"""The uniform distribution over an interval."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.engine.functions import rand
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.distribution import Distribution


class Uniform(Distribution):
    """Over [low, high), which broadcast."""

    has_rsample = True
    _batched = ("low", "high")

    def __init__(
        self, low: Tensor | float, high: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.low, self.high = self._broadcast(low=low, high=high)
        super().__init__(self.low.shape, (), validate_args)
        if self._validate_args:
            self._require(self.low < self.high, "low must be below high", low=low, high=high)

    @property
    def _width(self) -> Tensor:
        return self.high - self.low

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def mode(self) -> Tensor:
        """NaN: no value is likelier than another."""
        return self.high * math.nan

    @property
    def variance(self) -> Tensor:
        return self._width.square() / 12

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return self.icdf(rand(shape, dtype=self.low.dtype, device=self.low.device))

    def _checked_in_support(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        if self._validate_args:
            inside = (self.low <= value) & (value <= self.high)
            self._require(inside, "expected values from low to high", value=value)
        return value

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_in_support(value)
        return (-self._width.log()).where((self.low <= value) & (value < self.high), -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw below `value`."""
        return ((self._checked_in_support(value) - self.low) / self._width).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        """The quantile: the inverse of `cdf`."""
        return self.low + self._checked_sample(value) * self._width

    def entropy(self) -> Tensor:
        return self._width.log()
