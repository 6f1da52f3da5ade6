"""The softmax and its kin."""

from __future__ import annotations

import warnings

from trepl.core.dtypes import dtype as DType
from trepl.engine import checks
from trepl.engine.checks import FLOATS
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor


def _class_dim(input: Tensor, dim: int | None) -> int:
    """PyTorch's old guess, for code that names no dimension."""
    if dim is not None:
        return dim
    guess = 0 if input.ndim in (0, 1, 3) else 1
    warnings.warn(f"softmax was given no dim, so it takes dim={guess}", stacklevel=4)
    return guess


@unlisted()
def softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """exp(x) over its sum along a dimension."""
    return input.softmax(_class_dim(input, dim), dtype)


@unlisted()
def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    return input.log_softmax(_class_dim(input, dim), dtype)


@unlisted()
def softmin(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """`softmax` of -x."""
    checks.require_kind(checks.NUMBERS, input=input)
    return (-input).softmax(_class_dim(input, dim), dtype)


@unlisted()
@in_float32
def gumbel_softmax(
    logits: Tensor, tau: float | Tensor = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """A differentiable draw of a class. With `hard` it is one-hot, with the soft gradient."""
    checks.require_kind(FLOATS, logits=logits)
    soft = ((logits - logits.new_empty(logits.shape).exponential_().log()) / tau).softmax(dim)
    if not hard:
        return soft
    chosen = soft.new_zeros(soft.shape).scatter_(dim, soft.argmax(dim, keepdim=True), 1)
    return chosen - soft.detach() + soft
