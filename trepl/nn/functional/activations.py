"""Activation functions."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core.dtypes import dtype as DType
from trepl.engine import checks, promotion
from trepl.engine.checks import FLOATS, NUMBERS
from trepl.engine.fusion import fuse_if_large
from trepl.engine.graph import Gradient
from trepl.engine.ops.choosing import GATE, RELU, WHERE
from trepl.engine.ops.transcendental import ERF
from trepl.engine.pointwise import Pointwise
from trepl.engine.precision import in_float32
from trepl.engine.registry import named, unlisted
from trepl.engine.tensor import Tensor


def _record(
    name: str, numpy: Callable[..., Any], c: str, gradient: Gradient, *settings: str
) -> Pointwise:
    return Pointwise(name, numpy, c, gradient, operands=("input", *settings), kinds=FLOATS)


def _apply(record: Pointwise, inplace: bool, input: Tensor, *settings: float) -> Tensor:
    checks.require_kind(record.kinds, input=input)
    values = [promotion.as_element(each, input.dtype) for each in settings]
    return record.in_place(input, input, *values) if inplace else record(input, *values)


@unlisted()
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)."""
    return _apply(RELU, inplace, input)


_HARDTANH = Pointwise(
    "hardtanh",
    lambda a, b, c: np.minimum(np.maximum(a, b), c),
    "a < b ? b : a > c ? c : a",
    lambda grad, a, b, c: WHERE(a >= c, 0, GATE(grad, a, b)),
    operands=("input", "min_val", "max_val"),
    kinds=NUMBERS,
)


@unlisted()
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """x brought into [min_val, max_val]."""
    checks.require(min_val <= max_val, "the range is empty", min_val=min_val, max_val=max_val)
    rule = "an unsigned tensor needs bounds of 0 or more"
    checks.require(input.is_signed() or min_val >= 0, rule, input=input, min_val=min_val)
    return _apply(_HARDTANH, inplace, input, min_val, max_val)


@unlisted()
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """x brought into [0, 6]."""
    return _apply(_HARDTANH, inplace, input, 0, 6)


_THRESHOLD = Pointwise(
    "threshold",
    lambda a, b, c: np.where(a <= b, c, a),
    "a <= b ? c : a",
    lambda grad, a, b: GATE(grad, a, b),
    operands=("input", "threshold", "value"),
    kinds=NUMBERS,
)


@unlisted()
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """x where it is above `threshold`, else `value`."""
    return _apply(_THRESHOLD, inplace, input, threshold, value)


_LEAKY_RELU = Pointwise(
    "leaky_relu",
    lambda a, b: np.where(a > 0, a, a * b),
    "a > 0 ? a : a * b",
    lambda grad, a, b: WHERE(a > 0, GATE(grad, a, 0), grad * b),
    lambda grad, a: WHERE(a > 0, 0, grad * a),
    operands=("input", "weight"),
    kinds=FLOATS,
)


@unlisted()
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """x where it is positive, else x * negative_slope."""
    return _apply(_LEAKY_RELU, inplace, input, negative_slope)


@unlisted()
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with learnt slopes: one in all, or one for each channel."""
    checks.same_type(input=input, weight=weight)
    checks.require_rank((0, 1), weight=weight)
    if weight.numel() == 1:
        return _LEAKY_RELU(input, weight.view(()))
    if input.ndim < 2 or input.size(1) != len(weight):
        raise checks.size_mismatch("expected a slope for each channel", input=input, weight=weight)
    return _LEAKY_RELU(input, weight.view(len(weight), *[1] * (input.ndim - 2)))


_ELU = _record(
    "elu",
    lambda a, b: np.where(a > 0, a, b * np.expm1(a)),
    "a > 0 ? a : b * expm1(a)",
    lambda grad, a, b: WHERE(a > 0, grad, grad * b * a.clamp_max(0).exp()),
    "alpha",
)


@unlisted()
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return _apply(_ELU, inplace, input, alpha)


@fuse_if_large
@in_float32
def _silu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = a.sigmoid()
    return grad * gate * (1 + a * (1 - gate))


_SILU = _record(
    "silu",
    lambda a: a / (1 + np.exp(-a)),
    "a / (1 + exp(-a))",
    lambda grad, a: _silu_gradient(grad, a),
)


@unlisted()
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return _apply(_SILU, inplace, input)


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
    "none": _record(
        "gelu",
        lambda a: a * 0.5 * (1 + ERF.formula.numpy(np.asarray(a * _ROOT_HALF))),
        f"a * (T)0.5 * (1 + erf(a * (T){_ROOT_HALF!r}))",
        lambda grad, a: _gelu_gradient(grad, a),
    ),
    "tanh": _record(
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
    return _apply(_GELUS[approximate], False, input)


_SOFTPLUS = _record(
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
    return _apply(_SOFTPLUS, False, input, beta, threshold)


_LOGSIGMOID = _record(
    "logsigmoid",
    lambda a: np.minimum(a, 0) - np.log1p(np.exp(-np.abs(a))),
    "(a > 0 ? (T)0 : a) - log1p(exp(-fabs(a)))",
    lambda grad, a: grad * (-a).sigmoid(),
)


@unlisted(out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """log(sigmoid(x)), without its underflow."""
    return _apply(_LOGSIGMOID, False, input)


@unlisted()
@in_float32
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    checks.require_kind(FLOATS, input=input)
    checks.require_min_rank(1, input=input)
    checks.require_size(input.size(dim) % 2 == 0, "the size must be even", input=input, dim=dim)
    values, gates = input.chunk(2, dim)
    return values * gates.sigmoid()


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


def _in_place(activation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    form = named(f"{activation.__name__}_", activation, functools.partial(activation, inplace=True))
    form.__doc__ = f"`{activation.__name__}` in place."
    return form


elu_ = _in_place(elu)
hardtanh_ = _in_place(hardtanh)
leaky_relu_ = _in_place(leaky_relu)
relu_ = _in_place(relu)
threshold_ = _in_place(threshold)
