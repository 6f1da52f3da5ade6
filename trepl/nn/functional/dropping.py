"""Dropout."""

from __future__ import annotations

from trepl.engine import checks
from trepl.engine.functions import empty_like
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor


@unlisted()
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability `p`, and scale the others to keep the mean."""
    checks.require(0 <= p <= 1, "a probability must lie in [0, 1]", p=p)
    if not training or p == 0:
        return input
    checks.require_kind(checks.FLOATS, input=input)
    noise = empty_like(input)
    noise = noise.zero_() if p == 1 else noise.bernoulli_(1 - p).div_(1 - p)
    return input.mul_(noise) if inplace else input * noise
