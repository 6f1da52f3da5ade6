"""Roots, exponentials, logarithms, angles and special functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.engine.autograd.graph import Gradient
from trepl.engine.dispatch.pointwise import Call, Pointwise, binary, pointwise, real, unary
from trepl.engine.rules.checks import FLOATS
from trepl.engine.tensor import Tensor

_LN2, _LN10 = math.log(2), math.log(10)
_TWO_OVER_SQRT_PI = 2 / math.sqrt(math.pi)


def define_libm(name: str, doc: str, numpy: Any, gradient: Gradient, *aliases: str) -> Pointwise:
    return unary(doc, real(name, numpy, f"{name}(a)", gradient), *aliases)


def _vectorize(function: Callable[[float], float]) -> Callable[[Any], Any]:
    """For the functions that Python has and NumPy lacks."""
    vectorised = np.frompyfunc(function, 1, 1)
    return lambda a: np.asarray(vectorised(a), a.dtype)


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # At the poles, and past the largest float.
        return math.inf


define_libm("sqrt", "The square root.", np.sqrt, lambda grad, result: grad / (2 * result))
define_libm("exp", "e to the power of each element.", np.exp, lambda grad, result: grad * result)
define_libm(
    "exp2", "2 to the power of each element.", np.exp2, lambda grad, result: grad * result * _LN2
)
define_libm(
    "expm1", "exp(x) - 1, exact near 0.", np.expm1, lambda grad, result: grad * (result + 1)
)
define_libm("log", "The natural logarithm.", np.log, lambda grad, a: grad / a)
define_libm("log2", "The logarithm to base 2.", np.log2, lambda grad, a: grad / (a * _LN2))
define_libm("log10", "The logarithm to base 10.", np.log10, lambda grad, a: grad / (a * _LN10))
define_libm("log1p", "log(1 + x), exact near 0.", np.log1p, lambda grad, a: grad / (a + 1))
define_libm("sin", "The sine.", np.sin, lambda grad, a: grad * a.cos())
define_libm("cos", "The cosine.", np.cos, lambda grad, a: -grad * a.sin())
define_libm("tan", "The tangent.", np.tan, lambda grad, result: grad * (1 + result * result))
define_libm("sinh", "The hyperbolic sine.", np.sinh, lambda grad, a: grad * a.cosh())
define_libm("cosh", "The hyperbolic cosine.", np.cosh, lambda grad, a: grad * a.sinh())
define_libm(
    "tanh", "The hyperbolic tangent.", np.tanh, lambda grad, result: grad * (1 - result * result)
)
define_libm("asin", "The arcsine.", np.arcsin, lambda grad, a: grad * (1 - a * a).rsqrt(), "arcsin")
define_libm(
    "acos", "The arccosine.", np.arccos, lambda grad, a: -grad * (1 - a * a).rsqrt(), "arccos"
)
define_libm("atan", "The arctangent.", np.arctan, lambda grad, a: grad / (a * a + 1), "arctan")
define_libm(
    "asinh", "sinh's inverse.", np.arcsinh, lambda grad, a: grad * (a * a + 1).rsqrt(), "arcsinh"
)
define_libm(
    "acosh", "cosh's inverse.", np.arccosh, lambda grad, a: grad * (a * a - 1).rsqrt(), "arccosh"
)
define_libm("atanh", "tanh's inverse.", np.arctanh, lambda grad, a: grad / (1 - a * a), "arctanh")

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


unary(
    "1 over the square root.",
    real(
        "rsqrt",
        lambda a: 1 / np.sqrt(a),
        "1 / sqrt(a)",
        lambda grad, result: -0.5 * grad * result**3,
    ),
)
unary(
    "The logistic function, 1 / (1 + exp(-x)).",
    real(
        "sigmoid",
        lambda a: 1 / (1 + np.exp(-a)),
        "1 / (1 + exp(-a))",
        lambda grad, result: grad * (1 - result) * result,
    ),
)


def _define_scaling(name: str, doc: str, scale: float) -> None:
    unary(doc, real(name, lambda a: a * scale, f"a * (T){scale!r}", lambda grad: grad * scale))


_define_scaling("deg2rad", "Degrees as radians.", math.pi / 180)
_define_scaling("rad2deg", "Radians as degrees.", 180 / math.pi)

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


def _over_radius_squared(value: Tensor, a: Tensor, b: Tensor) -> Tensor:
    squared = a * a + b * b
    return value * squared.reciprocal().where(squared != 0, 0)


binary(
    "The angle of the point (other, input), in radians.",
    real(
        "atan2",
        np.arctan2,
        "atan2(a, b)",
        lambda grad, a, b: _over_radius_squared(grad * b, a, b),
        lambda grad, a, b: _over_radius_squared(-grad * a, a, b),
    ),
    "arctan2",
)
binary(
    "The hypotenuse, sqrt(input**2 + other**2), without overflow.",
    Pointwise(
        "hypot",
        np.hypot,
        "hypot(a, b)",
        lambda grad, a, result: grad * (a / result),
        lambda grad, b, result: grad * (b / result),
        kinds=FLOATS,
    ),
)
binary(
    "log(exp(input) + exp(other)), without overflow.",
    Pointwise(
        "logaddexp",
        np.logaddexp,
        f"a == b ? a + (T){_LN2!r} : (a > b ? a : b) + log1p(exp(-fabs(a - b)))",
        lambda grad, a, b: grad * (a - b).sigmoid(),
        lambda grad, a, b: grad * (b - a).sigmoid(),
        kinds=FLOATS,
    ),
    in_place=False,
)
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
binary(
    "log2(2**input + 2**other), without overflow.",
    Pointwise(
        "logaddexp2",
        np.logaddexp2,
        f"a == b ? a + 1 : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) * (T){1 / _LN2!r}",
        lambda grad, a, b: grad * ((a - b) * _LN2).sigmoid(),
        lambda grad, a, b: grad * ((b - a) * _LN2).sigmoid(),
        kinds=FLOATS,
    ),
    in_place=False,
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
