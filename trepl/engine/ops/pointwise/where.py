"""Choosing by a condition: `where`, `masked_fill`, `nan_to_num` and `heaviside`."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Scalar
from trepl.core.codegen import formula
from trepl.engine.dispatch.pointwise import Call, Pointwise, pointwise
from trepl.engine.dispatch.registry import Replay, function, method
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.rules import checks, promotion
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
    checks.require_kind(checks.BOOLS, condition=condition)
    return condition


@function(out=True, replay=Replay.NUMBERS_VARY)
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Any:
    """`input` where the condition holds, else `other`. Alone: the positions where it holds."""
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    return WHERE(_condition(condition), input, other)


@method(replay=Replay.NUMBERS_VARY)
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
    if value.requires_grad or value.is_meta or value.dtype is target.dtype:
        return value.to(target.device, target.dtype, copy=True)  # It may be one of the target's.
    return promotion.as_element(value, target.dtype)


@pointwise()
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Call:
    """input, with `value` wherever the boolean mask is true."""
    checks.require_kind(checks.BOOLS, mask=mask)
    return _MASKED_FILL, mask, input, as_fill_value(value, input)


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
