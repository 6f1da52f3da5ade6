"""Distributions over shares of a whole: the Dirichlet, and the beta, which has two shares."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core.errors import errors_from
from trepl.engine.functions import _sample_dirichlet, stack
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.distribution import Distribution
from trepl.torch.nn.functional import one_hot


class Dirichlet(Distribution):
    """Over vectors that sum to 1, with a `concentration` for each share. It has no `rsample`."""

    _batched = ("concentration",)

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        self.concentration = self._tensor(concentration=concentration)
        with errors_from(type(self).__name__):
            checks.require(concentration.ndim, "expected a vector", concentration=concentration)
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)
        if self._validate_args:
            rule = "concentration must be positive"
            self._require(concentration > 0, rule, concentration=concentration)

    @property
    def _total(self) -> Tensor:
        return self.concentration.sum(-1, keepdim=True)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self._total

    @property
    def mode(self) -> Tensor:
        """The first corner, where the density has a peak in every one."""
        excess = (self.concentration - 1).clamp_min(0)
        corner = one_hot(excess.argmax(-1), self.event_shape[0]).to(excess.dtype)
        all_corners = (self.concentration < 1).all(-1, keepdim=True)
        return corner.where(all_corners, excess / excess.sum(-1, keepdim=True))

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self._total + 1)

    def _log_normalizer(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_logs(self) -> Tensor:
        return self.concentration.digamma() - self._total.digamma()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return _sample_dirichlet(self.concentration.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        if self._validate_args:
            valid = (value >= 0).all(-1) & ((value.sum(-1) - 1).abs() < 1e-6)
            self._require(valid, "expected shares from 0 to 1, which sum to 1", value=value)
        return (self.concentration - 1).xlogy(value).sum(-1) - self._log_normalizer()

    def entropy(self) -> Tensor:
        return self._log_normalizer() - ((self.concentration - 1) * self._mean_logs()).sum(-1)


class Beta(Distribution):
    """Over [0, 1]: the first of two shares. The concentrations broadcast. It has no `rsample`."""

    _batched = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: Tensor | float,
        concentration0: Tensor | float,
        validate_args: bool | None = None,
    ) -> None:
        given = {"concentration1": concentration1, "concentration0": concentration0}
        self.concentration1, self.concentration0 = self._broadcast(**given)
        super().__init__(self.concentration1.shape, (), validate_args)
        if self._validate_args:
            positive = (self.concentration1 > 0) & (self.concentration0 > 0)
            self._require(positive, "the concentrations must be positive", **given)

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(stack([self.concentration1, self.concentration0], -1), False)

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        return self._dirichlet.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._dirichlet.sample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        if self._validate_args:
            self._require((value >= 0) & (value <= 1), "expected values from 0 to 1", value=value)
        return self._dirichlet.log_prob(stack([value, 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()
