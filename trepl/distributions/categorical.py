"""The distribution over a number of classes."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Sequence

from trepl.core.errors import blaming
from trepl.distributions.distribution import Distribution
from trepl.engine import checks
from trepl.engine.describe import size_text
from trepl.engine.exchange.foreign import adopt
from trepl.engine.functions import arange, broadcast_tensors
from trepl.engine.grad_mode import enable_grad
from trepl.engine.limits import finfo
from trepl.engine.size import Size
from trepl.engine.tensor import Tensor


class Categorical(Distribution):
    """Classes along the last dimension, with weights `probs`, or with their logarithms `logits`."""

    has_enumerate_support = True
    _param: Tensor  # Whichever of the two was given, normalised.

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, given = ("logits", adopt(logits)) if probs is None else ("probs", adopt(probs))
        with blaming("Categorical"):
            valid = isinstance(given, Tensor) and (probs is None or logits is None)
            checks.require(valid, "just one must be given, as a tensor", probs=probs, logits=logits)
            checks.require_min_rank(1, **{name: given})
        super().__init__(given.shape[:-1], (), validate_args)
        if probs is None:
            self._param = self.logits = given - given.logsumexp(-1, keepdim=True)
        else:
            self._param = self.probs = given / given.sum(-1, keepdim=True)
        if self._validate_args and probs is None:
            self._require(~self.logits.isnan(), "a row has a NaN, or no finite sum", logits=given)
        elif self._validate_args:
            rule = "a weight is negative, infinite or NaN, or a row is all 0"
            self._require((given >= 0) & ~self.probs.isnan(), rule, probs=given)

    # Either may first be asked for under no_grad, by `sample`, and be differentiated later.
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
    def param_shape(self) -> Size:
        return self._param.shape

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

    def expand(self, batch_shape: Sequence[int]) -> Categorical:
        """The same distributions, repeated to fill a larger batch."""
        wider = copy.copy(self)
        wider._batch_shape = Size(batch_shape)
        for name in vars(self).keys() & {"probs", "logits", "_param"}:
            setattr(wider, name, getattr(self, name).expand(*batch_shape, -1))
        return wider

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        rows = self.probs.reshape(-1, self._param.size(-1))
        if not shape.numel():
            return rows.new_empty(shape).long()
        return rows.multinomial(shape.numel() // len(rows), True).t().reshape(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        value, count = self._sample_given(value), self._param.size(-1)
        classes = value.long()
        if self._validate_args:
            valid = (classes == value) & (classes >= 0) & (classes < count)
            self._require(valid, f"expected whole numbers from 0 to {count - 1}", value=value)
        classes, logits = broadcast_tensors(classes.unsqueeze(-1), self.logits)
        return logits.gather(-1, classes[..., :1]).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.logits.clamp_min(finfo(self.logits.dtype).min) * self.probs).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every class, along a first dimension before those of the batch."""
        classes = arange(self._param.size(-1), device=self._param.device)
        classes = classes.view(-1, *[1] * len(self.batch_shape))
        return classes.expand(-1, *self.batch_shape) if expand else classes

    def __repr__(self) -> str:
        name = "probs" if self._param is vars(self).get("probs") else "logits"
        return f"Categorical({name} of size {size_text(self.param_shape)})"
