"""Activations with corners: ReLU and its kin, the hard gates and the shrinks."""

from __future__ import annotations

import numpy as np

from trepl.engine import checks
from trepl.engine.checks import FLOATS, NUMBERS
from trepl.engine.ops.choosing import GATE, RELU, WHERE
from trepl.engine.pointwise import Pointwise
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.activation_forms import activate, float_record, in_place_form


@unlisted()
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)."""
    return activate(RELU, inplace, input)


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
    return activate(_HARDTANH, inplace, input, min_val, max_val)


@unlisted()
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """x brought into [0, 6]."""
    return activate(_HARDTANH, inplace, input, 0, 6)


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
    return activate(_THRESHOLD, inplace, input, threshold, value)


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
    return activate(_LEAKY_RELU, inplace, input, negative_slope)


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


_RAMP = "(a < -3 ? (T)0 : a > 3 ? (T)6 : a + 3)"


_HARDSIGMOID = float_record(
    "hardsigmoid",
    lambda a: np.clip(a + 3, 0, 6) / 6,
    f"{_RAMP} / 6",
    lambda grad, a: WHERE(a.abs() < 3, grad / 6, 0),
)


_HARDSWISH = float_record(
    "hardswish",
    lambda a: a * np.clip(a + 3, 0, 6) / 6,
    f"a * {_RAMP} / 6",
    lambda grad, a: WHERE(a <= -3, 0, WHERE(a < 3, grad * (a / 3 + 0.5), grad)),
)


@unlisted()
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """x / 6 + 1 / 2, brought into [0, 1]."""
    return activate(_HARDSIGMOID, inplace, input)


@unlisted()
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)."""
    return activate(_HARDSWISH, inplace, input)


@unlisted(out=True)
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """0 within `lambd` of 0, else x."""
    checks.require_kind(FLOATS, input=input)
    return input.masked_fill(input.abs() <= lambd, 0)


@unlisted(out=True)
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """x moved towards 0 by at most `lambd`."""
    checks.require_kind(FLOATS, input=input)
    checks.require(lambd >= 0, "lambd cannot be negative", lambd=lambd)
    return input - input.clamp(-lambd, lambd)


hardtanh_ = in_place_form(hardtanh)
leaky_relu_ = in_place_form(leaky_relu)
relu_ = in_place_form(relu)
threshold_ = in_place_form(threshold)
