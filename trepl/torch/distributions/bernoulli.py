"""The Bernoulli distribution."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.discrete import Discrete
from trepl.torch.nn.functional import logsigmoid


class Bernoulli(Discrete):
    """1 with the probability `probs`, whose log-odds are `logits`, and otherwise 0."""

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, value = self._only_given(probs=probs, logits=logits)
        (given,) = self._broadcast(**{name: value})
        super().__init__(given.shape, (), validate_args)
        self._set_param(name, given)
        if self._validate_args and probs is None:
            self._require(~given.isnan(), "logits has a NaN", logits=logits)
        elif self._validate_args:
            self._require((given >= 0) & (given <= 1), "expected shares in [0, 1]", probs=probs)

    @functools.cached_property
    @enable_grad()
    def probs(self) -> Tensor:
        return self.logits.sigmoid()

    @functools.cached_property
    @enable_grad()
    def logits(self) -> Tensor:
        return self.probs.logit(finfo(self.probs.dtype).eps)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs).masked_fill(self.probs == 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.probs.detach().expand(self._extended_shape(sample_shape)).bernoulli()

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        value = value if value.is_floating_point() else value.to(self.logits.dtype)
        if self._validate_args:
            self._require((value == 0) | (value == 1), "expected 0 or 1", value=value)
        return self._expected_log_prob(value)

    def _expected_log_prob(self, probs: Tensor) -> Tensor:
        """Minus the cross entropy with `probs`. The clamp keeps 0 * inf from giving NaN."""
        most = finfo(self.logits.dtype).max
        logits = self.logits.clamp(-most, most)
        return probs * logsigmoid(logits) + (1 - probs) * logsigmoid(-logits)

    def entropy(self) -> Tensor:
        return -self._expected_log_prob(self.probs)

    def _support(self) -> Tensor:
        return self._param.new_tensor([0, 1])
