"""The distribution over a number of classes."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from trepl.core.errors import errors_from
from trepl.engine.autograd.grad_mode import enable_grad
from trepl.engine.functions import arange, broadcast_tensors
from trepl.engine.rules import checks
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor
from trepl.torch.distributions.discrete import Discrete


class Categorical(Discrete):
    """Classes along the last dimension, with weights `probs`, or with their logarithms `logits`."""

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, value = self._only_given(probs=probs, logits=logits)
        given = self._tensor(**{name: value})
        with errors_from("Categorical"):
            checks.require_min_rank(1, **{name: given})
        super().__init__(given.shape[:-1], (), validate_args)
        if probs is None:
            self._set_param(name, given - given.logsumexp(-1, keepdim=True))
        else:
            self._set_param(name, given / given.sum(-1, keepdim=True))
        if self._validate_args and probs is None:
            self._require(~self.logits.isnan(), "a row has a NaN, or no finite sum", logits=given)
        elif self._validate_args:
            rule = "a weight is negative, infinite or NaN, or a row is all 0"
            self._require((given >= 0) & ~self.probs.isnan(), rule, probs=given)

    @functools.cached_property
    @enable_grad()
    def probs(self) -> Tensor:
        return self.logits.softmax(-1)

    @functools.cached_property
    @enable_grad()
    def logits(self) -> Tensor:
        eps = finfo(self.probs.dtype).eps
        return self.probs.clamp(eps, 1 - eps).log()

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    @property
    def mean(self) -> Tensor:
        """NaN: classes have no order."""
        return self._param.new_full(self.batch_shape, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.mean

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        rows = self.probs.reshape(-1, self._param.size(-1))
        if not shape.numel():
            return rows.new_empty(shape).long()
        return rows.multinomial(shape.numel() // len(rows), True).t().reshape(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        value, count = self._checked_sample(value), self._param.size(-1)
        classes = value.long()
        if self._validate_args:
            valid = (classes == value) & (classes >= 0) & (classes < count)
            self._require(valid, f"expected whole numbers from 0 to {count - 1}", value=value)
        classes, logits = broadcast_tensors(classes.unsqueeze(-1), self.logits)
        return logits.gather(-1, classes[..., :1]).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.logits.clamp_min(finfo(self.logits.dtype).min) * self.probs).sum(-1)

    def _support(self) -> Tensor:
        return arange(self._param.size(-1), device=self._param.device)
