"""The activation functions that fewer models use."""

from __future__ import annotations

import numpy as np

from trepl.core.dtypes import dtype as DType
from trepl.engine import checks
from trepl.engine.checks import FLOATS
from trepl.engine.ops.choosing import WHERE
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.activations import _apply, _class_dim, _in_place, _record, softplus

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
SELU_FLOOR = -_SELU_ALPHA * _SELU_SCALE

_SELU = _record(
    "selu",
    lambda a: np.where(a > 0, a * _SELU_SCALE, np.expm1(a) * -SELU_FLOOR),
    f"a > 0 ? a * (T){_SELU_SCALE!r} : expm1(a) * (T){-SELU_FLOOR!r}",
    lambda grad, a: grad * WHERE(a > 0, _SELU_SCALE, a.clamp_max(0).exp() * -SELU_FLOOR),
)


@unlisted()
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """An `elu` scaled to keep mean 0 and variance 1."""
    return _apply(_SELU, inplace, input)


_CELU = _record(
    "celu",
    lambda a, b: np.where(a > 0, a, b * np.expm1(a / b)),
    "a > 0 ? a : b * expm1(a / b)",
    lambda grad, a, b: grad * (a.clamp_max(0) / b).exp(),
    "alpha",
)


@unlisted()
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, else alpha * (exp(x / alpha) - 1)."""
    checks.require(alpha != 0, "alpha cannot be zero", alpha=alpha)
    return _apply(_CELU, inplace, input, alpha)


@in_float32
def _mish_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = softplus(a).tanh()
    return grad * (gate + a * a.sigmoid() * (1 - gate * gate))


_MISH = _record(
    "mish",
    lambda a: a * np.tanh(np.log1p(np.exp(a))),
    "a * tanh(log1p(exp(a)))",
    lambda grad, a: _mish_gradient(grad, a),
)


@unlisted()
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))."""
    return _apply(_MISH, inplace, input)


_RAMP = "(a < -3 ? (T)0 : a > 3 ? (T)6 : a + 3)"
_HARDSIGMOID = _record(
    "hardsigmoid",
    lambda a: np.clip(a + 3, 0, 6) / 6,
    f"{_RAMP} / 6",
    lambda grad, a: WHERE(a.abs() < 3, grad / 6, 0),
)
_HARDSWISH = _record(
    "hardswish",
    lambda a: a * np.clip(a + 3, 0, 6) / 6,
    f"a * {_RAMP} / 6",
    lambda grad, a: WHERE(a <= -3, 0, WHERE(a < 3, grad * (a / 3 + 0.5), grad)),
)


@unlisted()
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """x / 6 + 1 / 2, brought into [0, 1]."""
    return _apply(_HARDSIGMOID, inplace, input)


@unlisted()
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)."""
    return _apply(_HARDSWISH, inplace, input)


@unlisted()
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """0 within `lambd` of 0, else x."""
    checks.require_kind(FLOATS, input=input)
    return input.masked_fill(input.abs() <= lambd, 0)


@unlisted()
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """x moved towards 0 by at most `lambd`."""
    checks.require_kind(FLOATS, input=input)
    checks.require(lambd >= 0, "lambd cannot be negative", lambd=lambd)
    return input - input.clamp(-lambd, lambd)


@unlisted()
@in_float32
def softsign(input: Tensor) -> Tensor:
    """x / (1 + |x|)."""
    checks.require_kind(checks.NUMBERS, input=input)
    return input / (input.abs() + 1)


@unlisted()
@in_float32
def tanhshrink(input: Tensor) -> Tensor:
    """x - tanh(x)."""
    checks.require_kind(checks.NUMBERS, input=input)
    return input - input.tanh()


@unlisted()
def softmin(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """`softmax` of -x."""
    checks.require_kind(checks.NUMBERS, input=input)
    return (-input).softmax(_class_dim(input, dim), dtype)


@unlisted()
@in_float32
def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """A differentiable draw of a class. With `hard` it is one-hot, with the soft gradient."""
    checks.require_kind(FLOATS, logits=logits)
    soft = ((logits - logits.new_empty(logits.shape).exponential_().log()) / tau).softmax(dim)
    if not hard:
        return soft
    chosen = soft.new_zeros(soft.shape).scatter_(dim, soft.argmax(dim, keepdim=True), 1)
    return chosen - soft.detach() + soft


celu_ = _in_place(celu)
selu_ = _in_place(selu)
