"""Choosing between values, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Scalar
from trepl.core.codegen import formula
from trepl.engine.dispatch.pointwise import Call, Pointwise, binary, pointwise, unary
from trepl.engine.dispatch.registry import function, method
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.rules import checks, promotion
from trepl.engine.rules.checks import BOOLS, NUMBERS
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor

WHERE: Pointwise = Pointwise(
    "where",
    np.where,
    "a != 0 ? b : c",
    None,
    lambda grad, mask: WHERE(mask, grad, 0),
    lambda grad, mask: WHERE(mask, 0, grad),
    operands=("condition", "input", "other"),
)


def _condition(condition: Tensor) -> Tensor:
    if condition.dtype is dtypes.uint8:
        return condition.bool()
    checks.require_kind(BOOLS, condition=condition)
    return condition


@function(out=True)
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Any:
    """`input` where the condition holds, else `other`. Alone: the positions where it holds."""
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    return WHERE(_condition(condition), input, other)


@method()
def _where(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """This tensor where the condition holds, else `other`."""
    return WHERE(_condition(condition), input, other)


_MASKED_FILL = Pointwise(
    "masked_fill",
    lambda a, b, c: np.where(a, c, b),
    "a != 0 ? c : b",
    None,
    lambda grad, mask: WHERE(mask, 0, grad),
    lambda grad, mask: WHERE(mask, grad, 0),
    operands=("mask", "input", "value"),
)


def as_fill_value(value: Operand, target: Tensor) -> Operand:
    """A number or a 0-d tensor, as an element of `target`."""
    if not isinstance(value, Tensor):
        return promotion.as_element(value, target.dtype)
    checks.require_rank(0, value=value)
    if value.requires_grad or value.dtype is target.dtype:
        return value.to(target.device, target.dtype, copy=True)  # It may be one of the target's.
    return promotion.as_element(value, target.dtype)


@pointwise()
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Call:
    """input, with `value` wherever the boolean mask is true."""
    checks.require_kind(BOOLS, mask=mask)
    return _MASKED_FILL, mask, input, as_fill_value(value, input)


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
    "The greater of each pair, passing over NaN.",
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
    "The lesser of each pair, passing over NaN.",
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
    kinds=NUMBERS,
)


def _upper_bound(input: Tensor, bound: Operand) -> Operand:
    if input.dtype is dtypes.uint8 and type(bound) is int and bound < 0:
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
    """Each element brought into [min, max]. NaN stays."""
    if max is None:
        checks.require(min is not None, "at least one bound is needed", min=min, max=max)
        return _CLAMP_MIN, input, min
    if min is None:
        return _CLAMP_MAX, input, _upper_bound(input, max)
    return _CLAMP, input, min, _upper_bound(input, max)


_NAN_TO_NUM = Pointwise(
    "nan_to_num",
    lambda a, b, c, d: np.where(a != a, b, np.where(a == np.inf, c, np.where(a == -np.inf, d, a))),
    "a != a ? b : a == FLOAT_INFINITY ? c : a == -FLOAT_INFINITY ? d : a",
    lambda grad, a: WHERE(a.isfinite(), grad, 0),
    operands=("input", "nan", "posinf", "neginf"),
    integer=formula.COPY,
)


@pointwise()
def nan_to_num(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Call:
    """Replace NaN and the infinities; by default with 0 and the dtype's largest values."""
    if not input.is_floating_point():
        return _NAN_TO_NUM, input
    largest = promotion.LARGEST_FLOAT[input.dtype]
    highest = largest if posinf is None else posinf
    return _NAN_TO_NUM, input, nan or 0.0, highest, -largest if neginf is None else neginf


# The gradient of a kink: it depends on the input, though its own gradient there is zero.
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
        kinds=NUMBERS,
    ),
)


_HEAVISIDE = Pointwise(
    "heaviside",
    lambda a, b: np.where(a == 0, b, a > 0),
    "a == 0 ? b : (T)(a > 0)",
    zero_gradient,
    lambda grad, a: grad * (a == 0),
    operands=("input", "values"),
)


@pointwise()
def heaviside(input: Tensor, values: Tensor) -> Call:
    """1 where input is positive, `values` where it is zero, and 0 elsewhere."""
    checks.same_type(input=input, values=values)
    return _HEAVISIDE, input, values
