"""Activation functions. Most are a `Pointwise` record and a function that applies it."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core import replay
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.graph import Gradient
from trepl.engine.dispatch.fusion import fuse_if_large
from trepl.engine.dispatch.pointwise import Pointwise
from trepl.engine.dispatch.registry import Replay, make_operation, unlisted
from trepl.engine.ops.indexing.selection import elements_along, write_selection
from trepl.engine.ops.pointwise.clamp import RELU, THRESHOLD_BACKWARD
from trepl.engine.ops.pointwise.special import ERF
from trepl.engine.ops.pointwise.where import WHERE
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import FLOATS, NUMBERS
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor


def _float_record(
    name: str, numpy: Callable[..., Any], c: str, gradient: Gradient, *scalars: str
) -> Pointwise:
    return Pointwise(name, numpy, c, gradient, operands=("input", *scalars), kinds=FLOATS)


def _activate(record: Pointwise, inplace: bool, input: Tensor, *scalars: float) -> Tensor:
    checks.require_kind(record.kinds, input=input)
    values = [promotion.as_bound(each, input.dtype) for each in scalars]
    return record.in_place(input, input, *values) if inplace else record(input, *values)


def _in_place_form(activation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    run = functools.partial(activation, inplace=True)
    form = make_operation(f"{activation.__name__}_", activation, run, replay=Replay.FLOATS_VARY)
    form.__doc__ = f"`{activation.__name__}` in place."
    return form


@unlisted()
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)."""
    return _activate(RELU, inplace, input)


_HARDTANH = Pointwise(
    "hardtanh",
    lambda a, b, c: np.minimum(np.maximum(a, b), c),
    "a < b ? b : a > c ? c : a",
    lambda grad, a, b, c: WHERE(a >= c, 0, THRESHOLD_BACKWARD(grad, a, b)),
    operands=("input", "min_val", "max_val"),
    kinds=NUMBERS,
)


@unlisted(replay=Replay.FLOATS_VARY)
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """x clamped to [min_val, max_val]."""
    checks.require(min_val <= max_val, "the range is empty", min_val=min_val, max_val=max_val)
    rule = "an unsigned tensor needs bounds of 0 or more"
    checks.require(input.is_signed() or min_val >= 0, rule, input=input, min_val=min_val)
    return _activate(_HARDTANH, inplace, input, min_val, max_val)


@unlisted()
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """x clamped to [0, 6]."""
    return _activate(_HARDTANH, inplace, input, 0, 6)


_THRESHOLD = Pointwise(
    "threshold",
    lambda a, b, c: np.where(a <= b, c, a),
    "a <= b ? c : a",
    lambda grad, a, b: THRESHOLD_BACKWARD(grad, a, b),
    operands=("input", "threshold", "value"),
    kinds=NUMBERS,
)


@unlisted(replay=Replay.FLOATS_VARY)
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """x where it is above `threshold`, else `value`."""
    return _activate(_THRESHOLD, inplace, input, threshold, value)


_LEAKY_RELU = Pointwise(
    "leaky_relu",
    lambda a, b: np.where(a > 0, a, a * b),
    "a > 0 ? a : a * b",
    lambda grad, a, b: WHERE(a > 0, THRESHOLD_BACKWARD(grad, a, 0), grad * b),
    lambda grad, a: WHERE(a > 0, 0, grad * a),
    operands=("input", "weight"),
    kinds=FLOATS,
)


@unlisted(replay=Replay.FLOATS_VARY)
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """x where it is positive, else x * negative_slope."""
    return _activate(_LEAKY_RELU, inplace, input, negative_slope)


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


_RELU6_OF_A_PLUS_3 = "(a < -3 ? (T)0 : a > 3 ? (T)6 : a + 3)"


_HARDSIGMOID = _float_record(
    "hardsigmoid",
    lambda a: np.clip(a + 3, 0, 6) / 6,
    f"{_RELU6_OF_A_PLUS_3} / 6",
    lambda grad, a: WHERE(a.abs() < 3, grad / 6, 0),
)


_HARDSWISH = _float_record(
    "hardswish",
    lambda a: a * np.clip(a + 3, 0, 6) / 6,
    f"a * {_RELU6_OF_A_PLUS_3} / 6",
    lambda grad, a: WHERE(a <= -3, 0, WHERE(a < 3, grad * (a / 3 + 0.5), grad)),
)


@unlisted()
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """x / 6 + 1 / 2, clamped to [0, 1]."""
    return _activate(_HARDSIGMOID, inplace, input)


@unlisted()
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)."""
    return _activate(_HARDSWISH, inplace, input)


@unlisted(out=True, replay=Replay.FLOATS_VARY)
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """0 within `lambd` of 0, else x."""
    checks.require_kind(FLOATS, input=input)
    return input.masked_fill(input.abs() <= lambd, 0)


@unlisted(out=True, replay=Replay.FLOATS_VARY)
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """x moved towards 0 by at most `lambd`."""
    checks.require_kind(FLOATS, input=input)
    checks.require(lambd >= 0, "lambd cannot be negative", lambd=lambd)
    return input - input.clamp(-lambd, lambd)


_ELU = _float_record(
    "elu",
    lambda a, b: np.where(a > 0, a, b * np.expm1(a)),
    "a > 0 ? a : b * expm1(a)",
    lambda grad, a, b: WHERE(a > 0, grad, grad * b * a.clamp_max(0).exp()),
    "alpha",
)


@unlisted(replay=Replay.FLOATS_VARY)
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return _activate(_ELU, inplace, input, alpha)


_CELU = _float_record(
    "celu",
    lambda a, b: np.where(a > 0, a, b * np.expm1(a / b)),
    "a > 0 ? a : b * expm1(a / b)",
    lambda grad, a, b: grad * (a.clamp_max(0) / b).exp(),
    "alpha",
)


@unlisted(replay=Replay.FLOATS_VARY)
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, else alpha * (exp(x / alpha) - 1)."""
    checks.require(alpha != 0, "alpha cannot be zero", alpha=alpha)
    return _activate(_CELU, inplace, input, alpha)


_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
SELU_SATURATION = -_SELU_ALPHA * _SELU_SCALE  # The limit of selu at minus infinity.
_SELU = _float_record(
    "selu",
    lambda a: np.where(a > 0, a * _SELU_SCALE, np.expm1(a) * -SELU_SATURATION),
    f"a > 0 ? a * (T){_SELU_SCALE!r} : expm1(a) * (T){-SELU_SATURATION!r}",
    lambda grad, a: grad * WHERE(a > 0, _SELU_SCALE, a.clamp_max(0).exp() * -SELU_SATURATION),
)


@unlisted()
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """An `elu` scaled to keep mean 0 and variance 1."""
    return _activate(_SELU, inplace, input)


@fuse_if_large
@in_float32
def _silu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = a.sigmoid()
    return grad * gate * (1 + a * (1 - gate))


_SILU = _float_record(
    "silu",
    lambda a: a / (1 + np.exp(-a)),
    "a / (1 + exp(-a))",
    lambda grad, a: _silu_gradient(grad, a),
)


@unlisted()
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return _activate(_SILU, inplace, input)


_ROOT_HALF, _ROOT_2_OVER_PI, _CUBIC = math.sqrt(0.5), math.sqrt(2 / math.pi), 0.044715


@fuse_if_large
@in_float32
def _gelu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    density = (-0.5 * a * a).exp() * (_ROOT_2_OVER_PI / 2)
    return grad * (0.5 * (1 + (a * _ROOT_HALF).erf()) + a * density)


@fuse_if_large
@in_float32
def _tanh_gelu_gradient(grad: Tensor, a: Tensor) -> Tensor:
    tanh = (_ROOT_2_OVER_PI * (a + _CUBIC * a**3)).tanh()
    slope = _ROOT_2_OVER_PI * (1 + 3 * _CUBIC * a * a)
    return grad * 0.5 * (1 + tanh + a * (1 - tanh * tanh) * slope)


_GELUS = {
    "none": _float_record(
        "gelu",
        lambda a: a * 0.5 * (1 + ERF.formula.numpy(np.asarray(a * _ROOT_HALF))),
        f"a * (T)0.5 * (1 + erf(a * (T){_ROOT_HALF!r}))",
        lambda grad, a: _gelu_gradient(grad, a),
    ),
    "tanh": _float_record(
        "gelu",
        lambda a: a * 0.5 * (1 + np.tanh(_ROOT_2_OVER_PI * (a + _CUBIC * (a * a * a)))),
        f"a * (T)0.5 * (1 + tanh((T){_ROOT_2_OVER_PI!r} * (a + (T){_CUBIC!r} * (a * a * a))))",
        lambda grad, a: _tanh_gelu_gradient(grad, a),
    ),
}


@unlisted(out=True)
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the standard normal CDF of x, exact or by the "tanh" approximation."""
    checks.one_of(_GELUS, approximate=approximate)
    return _activate(_GELUS[approximate], False, input)


_SOFTPLUS = _float_record(
    "softplus",
    lambda a, b, c: np.where(a * b > c, a, np.log1p(np.exp(a * b)) / b),
    "a * b > c ? a : log1p(exp(a * b)) / b",
    lambda grad, a, b, c: WHERE(a * b > c, grad, grad * (a * b).sigmoid()),
    "beta",
    "threshold",
)


@unlisted(out=True, replay=Replay.FLOATS_VARY)
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * x)) / beta; plain x where beta * x is above `threshold`."""
    return _activate(_SOFTPLUS, False, input, beta, threshold)


@in_float32
def _mish_gradient(grad: Tensor, a: Tensor) -> Tensor:
    gate = softplus(a).tanh()
    return grad * (gate + a * a.sigmoid() * (1 - gate * gate))


_MISH = _float_record(
    "mish",
    lambda a: a * np.tanh(np.log1p(np.exp(a))),
    "a * tanh(log1p(exp(a)))",
    lambda grad, a: _mish_gradient(grad, a),
)


@unlisted()
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))."""
    return _activate(_MISH, inplace, input)


_LOGSIGMOID = _float_record(
    "logsigmoid",
    lambda a: np.minimum(a, 0) - np.log1p(np.exp(-np.abs(a))),
    "(a > 0 ? (T)0 : a) - log1p(exp(-fabs(a)))",
    lambda grad, a: grad * (-a).sigmoid(),
)


@unlisted(out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """log(sigmoid(x)), without its underflow."""
    return _activate(_LOGSIGMOID, False, input)


@unlisted()
@in_float32
def softsign(input: Tensor) -> Tensor:
    """x / (1 + |x|)."""
    checks.require_kind(NUMBERS, input=input)
    return input / (input.abs() + 1)


@unlisted()
@in_float32
def tanhshrink(input: Tensor) -> Tensor:
    """x - tanh(x)."""
    checks.require_kind(NUMBERS, input=input)
    return input - input.tanh()


@unlisted()
@in_float32
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    checks.require_kind(FLOATS, input=input)
    checks.require_min_rank(1, input=input)
    checks.require_size(input.size(dim) % 2 == 0, "the size must be even", input=input, dim=dim)
    values, gates = input.chunk(2, dim)
    return values * gates.sigmoid()


def _softmax_dim(input: Tensor, dim: int | None) -> int:
    """`dim`, or else PyTorch's deprecated implicit choice."""
    if dim is not None:
        return dim
    guess = 0 if input.ndim in (0, 1, 3) else 1
    replay.refuse("it warns")
    warnings.warn(f"softmax was given no dim, so it takes dim={guess}", stacklevel=4)
    return guess


@unlisted()
def softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """exp(x) over its sum along a dimension."""
    return input.softmax(_softmax_dim(input, dim), dtype)


@unlisted()
def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    return input.log_softmax(_softmax_dim(input, dim), dtype)


@unlisted()
def softmin(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """`softmax` of -x."""
    checks.require_kind(NUMBERS, input=input)
    checks.refuse_wide_unsigned(input=input)
    return (-input).softmax(_softmax_dim(input, dim), dtype)


@unlisted(replay=Replay.FLOATS_VARY)
@in_float32
def gumbel_softmax(
    logits: Tensor, tau: float | Tensor = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """A differentiable sample of a class. With `hard` it is one-hot, with the soft gradient."""
    checks.require_kind(FLOATS, logits=logits)
    soft = ((logits - logits.new_empty(logits.shape).exponential_().log()) / tau).softmax(dim)
    if not hard:
        return soft
    # Not `scatter_`, whose check of the indices cannot be replayed after a draw.
    winners = elements_along(checks.wrap_dim(dim, soft), soft.argmax(dim, keepdim=True))
    zeros, one = soft.new_zeros(soft.shape), soft.new_ones(())
    one_hot = write_selection("gumbel_softmax", zeros, winners, one, None)
    return one_hot - soft.detach() + soft


relu_ = _in_place_form(relu)
leaky_relu_ = _in_place_form(leaky_relu)
hardtanh_ = _in_place_form(hardtanh)
threshold_ = _in_place_form(threshold)
elu_ = _in_place_form(elu)
celu_ = _in_place_form(celu)
selu_ = _in_place_form(selu)
