"""The Gaussian distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.engine.functions import normal
from trepl.engine.ops.pointwise.special import ndtri
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.distribution import Distribution

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Normal(Distribution):
    """With mean `loc` and standard deviation `scale`, which broadcast."""

    has_rsample = True
    _batched = ("loc", "scale")

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.loc, self.scale = self._broadcast(loc=loc, scale=scale)
        super().__init__(self.loc.shape, (), validate_args)
        if self._validate_args:
            self._require(~self.loc.isnan(), "loc has a NaN", loc=loc)
            self._require(self.scale > 0, "scale must be positive", scale=scale)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale.square()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return normal(self.loc.expand(shape), self.scale.expand(shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = self.loc.new_empty(self._extended_shape(sample_shape)).normal_()
        return self.loc + noise * self.scale

    def _standardised(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        if self._validate_args:
            self._require(~value.isnan(), "value has a NaN", value=value)
        return (value - self.loc) / self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -0.5 * self._standardised(value).square() - self.scale.log() - _LOG_ROOT_TWO_PI

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw below `value`."""
        return 0.5 * (self._standardised(value) / -math.sqrt(2)).erfc()

    def icdf(self, value: Tensor) -> Tensor:
        """The quantile: the inverse of `cdf`."""
        return self.loc + self.scale * ndtri(self._checked_sample(value))

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + _LOG_ROOT_TWO_PI)
