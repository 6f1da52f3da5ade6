"""The representation of floats: `signbit`, `copysign`, `ldexp`, `frexp` and `nextafter`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.csource import INT_OF_SIZE
from trepl.core.codegen.formula import Formula
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.pointwise import Pointwise, binary, real, unary
from trepl.engine.dispatch.registry import op
from trepl.engine.dispatch.return_types import named_results
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.rules import checks, promotion
from trepl.engine.tensor import Tensor

_FREXP = named_results("frexp", "mantissa exponent")
_BIAS, _FRACTION_BITS = 1023, 52  # Of float64.

unary(
    "Where the sign bit is set, as it is for -0.0.",
    Pointwise(
        "signbit",
        np.signbit,
        "copysign((T)1, a) < 0",
        predicate=True,
        integer=Formula("signbit", lambda a: a < 0, "a < 0", predicate=True),
    ),
    in_place=False,
)
binary(
    "The magnitudes of input with the signs of other.",
    real(
        "copysign",
        np.copysign,
        "copysign(a, b)",
        lambda grad, a, result: grad * (result / a).where(a != 0, 0),
        zero_gradient,
    ),
    numbers="other",
)


def _ldexp(values: Tensor, exponents: Tensor) -> Tensor:
    """values * 2**exponents in float64, in three exact steps: the power alone might overflow."""
    rest, result = exponents.long().clamp(-2200, 2200), values.double()
    for steps in (3, 2, 1):
        step = rest // steps
        result = result * ((step + _BIAS) << _FRACTION_BITS).view(dtypes.float64)
        rest = rest - step
    return result


@op(out="casting", in_place=True)
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """input * 2**other."""
    checks.same_device(input=input, other=other)
    checks.common_shape(input=input, other=other)
    dtype = promotion.floating(promotion.common_type((input, other)))
    if other.is_floating_point():
        return (input.double() * other.double().exp2()).to(dtype)
    if other.dtype is dtypes.uint64:
        other = other.clamp_max(2**63 - 1)
    return _ldexp(input, other).to(dtype)


@op(out=True)
def frexp(input: Tensor) -> Any:
    """Mantissas of magnitude in [0.5, 1), and the powers of 2 that make the elements of them."""
    checks.require_kind(checks.FLOATS, input=input)
    magnitudes = input.detach().double().abs()
    lift = (magnitudes < 1) * 64  # A subnormal's bits do not tell its exponent.
    biased = _ldexp(magnitudes, lift).view(dtypes.int64) >> _FRACTION_BITS
    exponents = (biased - (_BIAS - 1) - lift).where((magnitudes > 0) & (magnitudes < math.inf), 0)
    return _FREXP(_ldexp(input, -exponents).to(input.dtype), exponents.int())


@op(out="casting", in_place=True)
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    """The float next to each element, in the direction of `other`."""
    checks.same_device(input=input, other=other)
    checks.common_shape(input=input, other=other)
    dtype = promotion.common_type((input, other))
    if not dtype.is_floating_point:
        raise checks.wrong_kind(checks.FLOATS, input=input, other=other)
    start, target = input.detach().to(dtype), other.detach().to(dtype)
    start = start.where(start != 0, start.copysign(target))
    bits = start.view(INT_OF_SIZE[dtype.itemsize])
    outwards = (start < target) != start.signbit()
    stepped = (bits + 1).where(outwards, bits - 1).view(dtype)
    result = target.where(start == target, stepped)
    result = result.masked_fill(start.isnan() | target.isnan(), math.nan)
    gradients = (lambda grad, moves: grad * moves, zero_gradient)
    return record("nextafter", result, (input, other), gradients, moves=start != target)
