"""Activations made of exponentials and other curves."""

from __future__ import annotations

import math

import numpy as np

from trepl.engine import checks
from trepl.engine.checks import FLOATS
from trepl.engine.fusion import fuse_if_large
from trepl.engine.ops.choosing import WHERE
from trepl.engine.ops.transcendental import ERF
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.activation_forms import activate, float_record, in_place_form

_ELU = float_record(
    "elu",
    lambda a, b: np.where(a > 0, a, b * np.expm1(a)),
    "a > 0 ? a : b * expm1(a)",
    lambda grad, a, b: WHERE(a > 0, grad, grad * b * a.clamp_max(0).exp()),
    "alpha",
)


@unlisted()
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return activate(_ELU, inplace, input, alpha)


@fuse_if_large
@in_float32
def _silu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = a.sigmoid()
    return grad * gate * (1 + a * (1 - gate))


_SILU = float_record(
    "silu",
    lambda a: a / (1 + np.exp(-a)),
    "a / (1 + exp(-a))",
    lambda grad, a: _silu_gradient(grad, a),
)


@unlisted()
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return activate(_SILU, inplace, input)


_ROOT_HALF, _ROOT_2_OVER_PI, _CUBIC = math.sqrt(0.5), math.sqrt(2 / math.pi), 0.044715


@fuse_if_large
@in_float32
def _gelu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    density = (-0.5 * a * a).exp() * (_ROOT_2_OVER_PI / 2)
    return grad * (0.5 * (1 + (a * _ROOT_HALF).erf()) + a * density)


@fuse_if_large
@in_float32
def _tanh_gelu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    curve = (_ROOT_2_OVER_PI * (a + _CUBIC * a**3)).tanh()
    slope = _ROOT_2_OVER_PI * (1 + 3 * _CUBIC * a * a)
    return grad * 0.5 * (1 + curve + a * (1 - curve * curve) * slope)


_GELUS = {
    "none": float_record(
        "gelu",
        lambda a: a * 0.5 * (1 + ERF.formula.numpy(np.asarray(a * _ROOT_HALF))),
        f"a * (T)0.5 * (1 + erf(a * (T){_ROOT_HALF!r}))",
        lambda grad, a: _gelu_gradient(grad, a),
    ),
    "tanh": float_record(
        "gelu",
        lambda a: a * 0.5 * (1 + np.tanh(_ROOT_2_OVER_PI * (a + _CUBIC * (a * a * a)))),
        f"a * (T)0.5 * (1 + tanh((T){_ROOT_2_OVER_PI!r} * (a + (T){_CUBIC!r} * (a * a * a))))",
        lambda grad, a: _tanh_gelu_gradient(grad, a),
    ),
}


@unlisted(out=True)
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x, exact or by the "tanh" approximation."""
    checks.one_of(_GELUS, approximate=approximate)
    return activate(_GELUS[approximate], False, input)


_SOFTPLUS = float_record(
    "softplus",
    lambda a, b, c: np.where(a * b > c, a, np.log1p(np.exp(a * b)) / b),
    "a * b > c ? a : log1p(exp(a * b)) / b",
    lambda grad, a, b, c: WHERE(a * b > c, grad, grad * (a * b).sigmoid()),
    "beta",
    "threshold",
)


@unlisted(out=True)
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * x)) / beta; plain x where beta * x is above `threshold`."""
    return activate(_SOFTPLUS, False, input, beta, threshold)


_LOGSIGMOID = float_record(
    "logsigmoid",
    lambda a: np.minimum(a, 0) - np.log1p(np.exp(-np.abs(a))),
    "(a > 0 ? (T)0 : a) - log1p(exp(-fabs(a)))",
    lambda grad, a: grad * (-a).sigmoid(),
)


@unlisted(out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """log(sigmoid(x)), without its underflow."""
    return activate(_LOGSIGMOID, False, input)


@unlisted()
@in_float32
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    checks.require_kind(FLOATS, input=input)
    checks.require_min_rank(1, input=input)
    checks.require_size(input.size(dim) % 2 == 0, "the size must be even", input=input, dim=dim)
    values, gates = input.chunk(2, dim)
    return values * gates.sigmoid()


_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
SELU_FLOOR = -_SELU_ALPHA * _SELU_SCALE
_SELU = float_record(
    "selu",
    lambda a: np.where(a > 0, a * _SELU_SCALE, np.expm1(a) * -SELU_FLOOR),
    f"a > 0 ? a * (T){_SELU_SCALE!r} : expm1(a) * (T){-SELU_FLOOR!r}",
    lambda grad, a: grad * WHERE(a > 0, _SELU_SCALE, a.clamp_max(0).exp() * -SELU_FLOOR),
)


@unlisted()
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """An `elu` scaled to keep mean 0 and variance 1."""
    return activate(_SELU, inplace, input)


_CELU = float_record(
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
    return activate(_CELU, inplace, input, alpha)


@in_float32
def _mish_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = softplus(a).tanh()
    return grad * (gate + a * a.sigmoid() * (1 - gate * gate))


_MISH = float_record(
    "mish",
    lambda a: a * np.tanh(np.log1p(np.exp(a))),
    "a * tanh(log1p(exp(a)))",
    lambda grad, a: _mish_gradient(grad, a),
)


@unlisted()
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))."""
    return activate(_MISH, inplace, input)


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


celu_ = in_place_form(celu)
selu_ = in_place_form(selu)
elu_ = in_place_form(elu)
