"""Roots, exponentials and trigonometry: `sqrt`, `exp`, `log`, `sin`, `tanh`, `sigmoid`..."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.engine.autograd.graph import Gradient
from trepl.engine.dispatch.pointwise import Pointwise, binary, real, unary
from trepl.engine.rules.checks import FLOATS
from trepl.engine.tensor import Tensor

_LN2, _LN10 = math.log(2), math.log(10)


def define_libm(name: str, doc: str, numpy: Any, gradient: Gradient, *aliases: str) -> Pointwise:
    return unary(doc, real(name, numpy, f"{name}(a)", gradient), *aliases)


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
