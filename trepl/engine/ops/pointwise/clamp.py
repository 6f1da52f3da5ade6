"""Bounding values: `clamp`, `maximum`, `minimum`, `fmax`, `fmin` and `relu`."""

from __future__ import annotations

import numpy as np

from trepl.core.codegen import formula
from trepl.engine.dispatch.pointwise import Call, Pointwise, binary, pointwise, unary
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.ops.pointwise.where import WHERE
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor


def _split_on_ties(grad: Tensor, loses: Tensor, ties: Tensor) -> Tensor:
    return WHERE(loses, 0, WHERE(ties, grad / 2, grad))


POINTWISE_MAX = binary(
    "The greater of each pair; NaN if either is.",
    Pointwise(
        "maximum",
        np.maximum,
        formula.MAXIMUM.c,
        lambda grad, a, b: _split_on_ties(grad, a < b, a == b),
        lambda grad, a, b: _split_on_ties(grad, a > b, a == b),
    ),
    in_place=False,
)
POINTWISE_MIN = binary(
    "The lesser of each pair; NaN if either is.",
    Pointwise(
        "minimum",
        np.minimum,
        formula.MINIMUM.c,
        lambda grad, a, b: _split_on_ties(grad, a > b, a == b),
        lambda grad, a, b: _split_on_ties(grad, a < b, a == b),
    ),
    in_place=False,
)
binary(
    "The greater of each pair, ignoring NaN.",
    Pointwise(
        "fmax",
        np.fmax,
        "a >= b || b != b ? a : b",
        lambda grad, a, b: WHERE((a >= b) | b.isnan(), grad, 0),
        lambda grad, a, b: WHERE((a >= b) | b.isnan(), 0, grad),
    ),
    in_place=False,
)
binary(
    "The lesser of each pair, ignoring NaN.",
    Pointwise(
        "fmin",
        np.fmin,
        "a <= b || b != b ? a : b",
        lambda grad, a, b: WHERE((a <= b) | b.isnan(), grad, 0),
        lambda grad, a, b: WHERE((a <= b) | b.isnan(), 0, grad),
    ),
    in_place=False,
)

_CLAMP_MIN = Pointwise(
    "clamp_min",
    np.maximum,
    formula.MAXIMUM.c,
    lambda grad, a, b: WHERE(a >= b, grad, 0),
    lambda grad, a, b: WHERE(a < b, grad, 0),
    operands=("input", "min"),
)
_CLAMP_MAX = Pointwise(
    "clamp_max",
    np.minimum,
    formula.MINIMUM.c,
    lambda grad, a, b: WHERE(a <= b, grad, 0),
    lambda grad, a, b: WHERE(a > b, grad, 0),
    operands=("input", "max"),
)
_CLAMP = Pointwise(
    "clamp",
    lambda a, b, c: np.minimum(np.maximum(a, b), c),
    "(a != a) | (b != b) | (c != c) ? a + b + c : (a > c) | (b > c) ? c : a < b ? b : a",
    lambda grad, a, b, c: WHERE((a >= b) & (a <= c), grad, 0),
    lambda grad, a, b, c: WHERE((a < b) & (b < c), grad, 0),
    lambda grad, a, b, c: WHERE((a > c) | (c < b), grad, 0),
    operands=("input", "min", "max"),
    kinds=checks.NUMBERS,
)


def _upper_bound(input: Tensor, bound: Operand) -> Operand:
    if promotion.is_unsigned(input.dtype) and bound.__class__ is int and bound < 0:
        raise promotion.does_not_fit(input.dtype, "max", bound)
    return bound


@pointwise()
def clamp_min(input: Tensor, min: Operand) -> Call:
    """Each element, raised to `min` if it is below."""
    return _CLAMP_MIN, input, min


@pointwise()
def clamp_max(input: Tensor, max: Operand) -> Call:
    """Each element, lowered to `max` if it is above."""
    return _CLAMP_MAX, input, _upper_bound(input, max)


@pointwise("clip")
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Call:
    """Each element limited to [min, max]. NaN propagates."""
    if max is None:
        checks.require(min is not None, "at least one bound is needed", min=min, max=max)
        return _CLAMP_MIN, input, min
    if min is None:
        return _CLAMP_MAX, input, _upper_bound(input, max)
    return _CLAMP, input, min, _upper_bound(input, max)


# ReLU's gradient. It stays a function of the input, with gradient zero, for double backward.
THRESHOLD_BACKWARD: Pointwise = Pointwise(
    "gate",
    lambda a, b, c: np.where(b <= c, 0, a),
    "b <= c ? (T)0 : a",
    lambda grad, b, c: THRESHOLD_BACKWARD(grad, b, c),
    zero_gradient,
    operands=("grad", "input", "threshold"),
)
RELU = unary(
    "max(x, 0).",
    Pointwise(
        "relu",
        lambda a: np.maximum(a, 0),
        "a < 0 ? (T)0 : a",
        lambda grad, result: THRESHOLD_BACKWARD(grad, result, 0),
        kinds=checks.NUMBERS,
    ),
)
