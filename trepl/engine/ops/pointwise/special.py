"""Special functions: `erf`, `erfinv`, `lgamma`, `digamma`, `logit`, `xlogy`, `sinc` and `ndtr`.

Those that have no kernel of their own are composed from the others in float64.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import c_expression
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.pointwise import Call, binary, pointwise, real, unary
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.ops.pointwise.transcendental import define_libm
from trepl.engine.rules import promotion
from trepl.engine.tensor import Tensor

_SQRT_PI, _SQRT_2 = math.sqrt(math.pi), math.sqrt(2)
_TWO_OVER_SQRT_PI = 2 / _SQRT_PI
_DIGAMMA_SERIES = 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760


def _vectorize(function: Callable[[float], float]) -> Callable[[Any], Any]:
    """For the functions that Python has and NumPy lacks."""
    vectorised = np.frompyfunc(function, 1, 1)
    return lambda a: np.asarray(vectorised(a), a.dtype)


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # At the poles, and past the largest float.
        return math.inf


ERF = define_libm(
    "erf",
    "The error function.",
    _vectorize(math.erf),
    lambda grad, a: _TWO_OVER_SQRT_PI * (-a * a).exp() * grad,
)
define_libm(
    "erfc",
    "1 - erf(x), exact for large x.",
    _vectorize(math.erfc),
    lambda grad, a: -_TWO_OVER_SQRT_PI * (-a * a).exp() * grad,
)
define_libm(
    "lgamma",
    "The logarithm of the gamma function's absolute value.",
    _vectorize(_lgamma),
    lambda grad, a: grad * a.digamma(),
)

_LOGIT = real(
    "logit",
    lambda a: np.log(a / (1 - a)),
    "log(a / (1 - a))",
    lambda grad, a: (grad / (a * (1 - a))).where((a >= 0) & (a <= 1), math.nan),
)
_CLAMPED_LOGIT = real(
    "logit",
    lambda a, b: _LOGIT.formula.numpy(np.where(a < b, b, np.where(a > 1 - b, 1 - b, a))),
    "log(a < b ? b / (1 - b) : a > 1 - b ? (1 - b) / (1 - (1 - b)) : a / (1 - a))",
    lambda grad, a, b: (grad / (a * (1 - a))).where((a >= b) & (a <= 1 - b), 0),
    operands=("input", "eps"),
)


@pointwise()
def logit(input: Tensor, eps: float | None = None) -> Call:
    """log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given."""
    return (_LOGIT, input) if eps is None or eps < 0 else (_CLAMPED_LOGIT, input, eps)


binary(
    "input * log(other), and 0 where input is 0.",
    real(
        "xlogy",
        lambda a, b: np.where((a == 0) & (b == b), 0, a * np.log(b)),
        "a == 0 && b == b ? (T)0 : a * log(b)",
        lambda grad, a, b: grad.xlogy(b).where((a != 0) | (b > 0) | b.isnan(), 0),
        lambda grad, a, b: grad * a / b,
    ),
    numbers="either",
)


def _sinc_gradient(grad: Tensor, a: Tensor, result: Tensor) -> Tensor:
    """Near 0 by its series, for there the formula's two terms cancel."""
    angle = a * math.pi
    is_near = angle.abs() < 0.1
    near = angle.where(is_near, 0)
    z = near * near
    series = -math.pi * near * (1 / 3 - z * (1 / 30 - z * (1 / 840 - z / 45360)))
    return grad * series.where(is_near, (angle.cos() - result) / a.masked_fill(is_near, 1))


# A tiny angle stands for 0, since a `sin` under a condition would not be vectorised.
_SINC_ANGLE = f"(a == 0 ? (T)1e-30 : a * (T){math.pi!r})"
unary(
    "sin(pi x) / (pi x), and 1 at 0.",
    real(
        "sinc",
        lambda a: np.where(a == 0, 1, np.sin(a * math.pi) / (a * math.pi)),
        f"sin({_SINC_ANGLE}) / {_SINC_ANGLE}",
        _sinc_gradient,
    ),
)


def _in_float64(function: Callable[[Tensor], Tensor], input: Tensor) -> Tensor:
    return function(input.double()).to(promotion.floating(input.dtype))


def _digamma(x: Tensor) -> Tensor:
    """By the asymptotic series, after reflecting negatives and stepping up by 10."""
    reflected = x < 0
    start = (1 - x).where(reflected, x)
    steps = sum(((start + step).reciprocal() for step in range(1, 10)), start.reciprocal())
    far = start + 10
    series, z = far.new_zeros(()), far.reciprocal().square()
    for coefficient in reversed(_DIGAMMA_SERIES):
        series = z * (coefficient + series)
    angle = math.pi * (x - x.round()).where(reflected, 0.5)
    # Not by `tan`, whose poles at the halves would spoil higher derivatives.
    reflection = (math.pi * angle.cos() / angle.sin()).where(reflected, 0)
    value = far.log() - 0.5 / far - series - steps - reflection
    return value.masked_fill(reflected & (x == x.floor()), math.nan)


@op(out="casting", in_place=True)
def digamma(input: Tensor) -> Tensor:
    """The derivative of `lgamma`."""
    return _in_float64(_digamma, input)


def _log_erfc(x: Tensor) -> Tensor:
    """From 10 on by the asymptotic series, for erfc will underflow."""
    is_far = x > 10
    near, far = x.masked_fill(is_far, 0), x.masked_fill(~is_far, 10)
    series, step = far.new_ones(()), -0.5 / (far * far)
    for odd in range(25, 0, -2):
        series = 1 + odd * step * series
    return (series.log() - (far * _SQRT_PI).log() - far * far).where(is_far, near.erfc().log())


# Chebyshev fits, in rising powers and good to 2e-10. With w = -log(1 - y**2), the first
# is of erfinv(y) / y in w, up to 6.25. Beyond, the second is of erfinv(y) / sqrt(w) in w**-0.25.
_CENTRE = (
    0.88622692539812, 0.23201367048279, 0.011549294788346, -0.0023348790583813,
    -0.00012859009316981, 4.7415001425473e-05, 1.2574549393449e-06, -5.2509986765315e-07,
    -2.5083051537597e-07, 8.6247621725948e-08, -1.1312301308265e-08, 6.5709198617865e-10,
    7.5227026544045e-13, -2.0627267247207e-12, 7.6569330922306e-14,
)  # fmt: skip
_TAILS = (
    0.96028080350996, 1.8949116306094, -41.892917283209, 569.65720251227, -5336.2272405784,
    36461.141582474, -188134.75287588, 747769.85194279, -2313679.0409666, 5591444.0702634,
    -10519520.567773, 15245459.570082, -16685503.932461, 13332188.848258, -7334767.8486314,
    2482413.0123162, -389380.0005522,
)  # fmt: skip


def _polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    return functools.reduce(lambda total, each: total * x + each, reversed(coefficients))


def _erfinv_fit(y: Any, w: Any, root: Any) -> Any:
    far = _polynomial(root, _TAILS) / (root * root)
    return np.where(w < 6.25, y * _polynomial(w, _CENTRE), far)


_ERFINV_FIT = real("erfinv", _erfinv_fit, c_expression(_erfinv_fit, "abc"), operands="abc")


def _inverse_erf(y: Tensor, tail: Tensor, wanted: DType) -> Tensor:
    """In float64. `tail` is 1 - |y|, which may have digits that y has lost."""
    size, w = y.abs(), -(tail * (2 - tail)).log()
    x = _ERFINV_FIT(size, w, w.sqrt().rsqrt())
    if wanted is dtypes.float64:  # A step of Newton's doubles the digits.
        log_value = _log_erfc(x)
        outer = (tail.log() - log_value) * (log_value + x * x).exp()
        inner = (x.erf() - size) * (x * x).exp()
        x = x - inner.where(size < 0.5, outer).masked_fill(tail == 0, 0) * (_SQRT_PI / 2)
    return x.copysign(y)


@op(out="casting", in_place=True)
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`."""
    wide, wanted = input.double(), promotion.floating(input.dtype)
    y = wide.detach()
    x = _inverse_erf(y, 1 - y.abs(), wanted)
    gradient = lambda grad, result: grad * (result * result).exp() * (_SQRT_PI / 2)  # noqa: E731
    return record("erfinv", x, (wide,), (gradient,)).to(wanted)


@unlisted(out="casting")
def ndtri(input: Tensor) -> Tensor:
    """The inverse of `ndtr`."""
    wide, wanted = input.double(), promotion.floating(input.dtype)
    p = wide.detach()
    x = _SQRT_2 * _inverse_erf(2 * p - 1, 2 * p.minimum(1 - p), wanted)
    gradient = lambda grad, result: grad * (result**2 / 2).exp() * (_SQRT_2 * _SQRT_PI)  # noqa: E731
    return record("ndtri", x, (wide,), (gradient,)).to(wanted)


@unlisted(out="casting")
def ndtr(input: Tensor) -> Tensor:
    """The area under the standard normal density, up to each element."""
    return _in_float64(lambda x: (-x / _SQRT_2).erfc() / 2, input)


def _log_ndtr(x: Tensor) -> Tensor:
    upper = (-ndtr(-x.clamp_min(0))).log1p()
    return upper.where(x > 0, _log_erfc(-x / _SQRT_2) - math.log(2))


@unlisted(out="casting")
def log_ndtr(input: Tensor) -> Tensor:
    """The logarithm of `ndtr`, exact far into both tails."""
    return _in_float64(_log_ndtr, input)
