"""Special functions: `erf`, `erfinv`, `lgamma`, `digamma`, `logit`, `xlogy`, `sinc` and `ndtr`.

Those that have no kernel of their own are composed from the others in float64.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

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


unary(
    "sin(pi x) / (pi x), and 1 at 0.",
    real(
        "sinc",
        lambda a: np.where(a == 0, 1, np.sin(a * math.pi) / (a * math.pi)),
        f"a == 0 ? (T)1 : sin(a * (T){math.pi!r}) / (a * (T){math.pi!r})",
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


def _inverse_erfc(tail: Tensor) -> Tensor:
    """For a tail in [0, 1]. Winitzki's estimate has three digits; each Newton step doubles them."""
    logarithm = (tail * (2 - tail)).log()
    middle = 2 / (math.pi * 0.147) + logarithm / 2
    x = ((middle * middle - logarithm / 0.147).sqrt() - middle).clamp_min(0).sqrt()
    for _ in range(3):
        log_value = _log_erfc(x)
        x = x + (log_value - tail.log()) * (log_value + x * x).exp() * (_SQRT_PI / 2)
    return x.masked_fill(tail == 0, math.inf)


def _erfinv(y: Tensor) -> Tensor:
    x = _inverse_erfc(1 - y.detach().abs()).copysign(y.detach())
    # 1 - y has lost the digits of a small y, which one step on erf itself brings back.
    x = (x - (x.erf() - y.detach()) * (x * x).exp() * (_SQRT_PI / 2)).where(y.abs() < 0.5, x)
    gradient = lambda grad, result: grad * (result * result).exp() * (_SQRT_PI / 2)  # noqa: E731
    return record("erfinv", x, (y,), (gradient,))


@op(out="casting", in_place=True)
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`."""
    return _in_float64(_erfinv, input)


def _ndtri(p: Tensor) -> Tensor:
    tail = 2 * p.detach().minimum(1 - p.detach())
    x = (_SQRT_2 * _inverse_erfc(tail)).copysign(p.detach() - 0.5)
    gradient = lambda grad, result: grad * (result**2 / 2).exp() * (_SQRT_2 * _SQRT_PI)  # noqa: E731
    return record("ndtri", x, (p,), (gradient,))


@unlisted(out="casting")
def ndtri(input: Tensor) -> Tensor:
    """The inverse of `ndtr`."""
    return _in_float64(_ndtri, input)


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
