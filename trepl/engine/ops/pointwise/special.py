"""Special functions that are composed, in float64, from those of the C library."""

from __future__ import annotations

import math
from collections.abc import Callable

from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import op, unlisted
from trepl.engine.rules import promotion
from trepl.engine.tensor import Tensor

_SQRT_PI, _SQRT_2 = math.sqrt(math.pi), math.sqrt(2)
_DIGAMMA_SERIES = 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760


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
    """For a tail from 0 to 1. Winitzki's guess has three digits, and Newton's steps double them."""
    logarithm = (tail * (2 - tail)).log()
    middle = 2 / (math.pi * 0.147) + logarithm / 2
    x = ((middle * middle - logarithm / 0.147).sqrt() - middle).clamp_min(0).sqrt()
    for _ in range(3):
        reached = _log_erfc(x)
        x = x + (reached - tail.log()) * (reached + x * x).exp() * (_SQRT_PI / 2)
    return x.masked_fill(tail == 0, math.inf)


def _erfinv(y: Tensor) -> Tensor:
    x = _inverse_erfc(1 - y.detach().abs()).copysign(y.detach())
    # 1 - y has lost the digits of a small y, which one step on erf itself brings back.
    x = (x - (x.erf() - y.detach()) * (x * x).exp() * (_SQRT_PI / 2)).where(y.abs() < 0.5, x)
    slope = lambda grad, result: grad * (result * result).exp() * (_SQRT_PI / 2)  # noqa: E731
    return record("erfinv", x, (y,), (slope,))


@op(out="casting", in_place=True)
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`."""
    return _in_float64(_erfinv, input)


def _ndtri(p: Tensor) -> Tensor:
    tail = 2 * p.detach().minimum(1 - p.detach())
    x = (_SQRT_2 * _inverse_erfc(tail)).copysign(p.detach() - 0.5)
    slope = lambda grad, result: grad * (result**2 / 2).exp() * (_SQRT_2 * _SQRT_PI)  # noqa: E731
    return record("ndtri", x, (p,), (slope,))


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
