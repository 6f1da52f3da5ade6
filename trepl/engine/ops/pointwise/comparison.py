"""Comparisons and predicates: `eq`, `lt`, `isnan`, `isfinite`, `isclose`, `allclose`, `equal`..."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.engine.dispatch.pointwise import Pointwise, binary, real, unary
from trepl.engine.dispatch.registry import Replay, op
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor


def _define_comparison(name: str, symbol: str, numpy: Any, *aliases: str) -> Pointwise:
    record = Pointwise(name, numpy, f"a {symbol} b", predicate=True)
    return binary(f"input {symbol} other, element by element.", record, *aliases, numbers="other")


EQ = _define_comparison("eq", "==", np.equal)
NE = _define_comparison("ne", "!=", np.not_equal, "not_equal")
LT = _define_comparison("lt", "<", np.less, "less")
LE = _define_comparison("le", "<=", np.less_equal, "less_equal")
GT = _define_comparison("gt", ">", np.greater, "greater")
GE = _define_comparison("ge", ">=", np.greater_equal, "greater_equal")


def _define_predicate(name: str, doc: str, numpy: Any, c: str) -> None:
    unary(doc, Pointwise(name, numpy, c, predicate=True), in_place=False)


_define_predicate("isnan", "Where the elements are NaN.", np.isnan, "a != a")
_define_predicate(
    "isinf",
    "Where the elements are infinite.",
    np.isinf,
    "(a == FLOAT_INFINITY) | (a == -FLOAT_INFINITY)",
)
_define_predicate(
    "isposinf",
    "Where the elements are plus infinity.",
    lambda a: a == np.inf,
    "a == FLOAT_INFINITY",
)
_define_predicate(
    "isneginf",
    "Where the elements are minus infinity.",
    lambda a: a == -np.inf,
    "a == -FLOAT_INFINITY",
)
_define_predicate(
    "isfinite", "Where the elements are neither infinite nor NaN.", np.isfinite, "a - a == 0"
)

_ISCLOSE = real(
    "isclose",
    lambda a, b, c, d: np.isfinite(a - b) & (np.abs(a - b) <= d + np.abs(c * b)),
    "fabs(a - b) < FLOAT_INFINITY && fabs(a - b) <= d + fabs(c * b)",
    operands=("input", "other", "rtol", "atol"),
    predicate=True,
)


@op()
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Where |input - other| <= atol + rtol * |other|."""
    checks.same_type(input=input, other=other)
    checks.require(rtol >= 0 and atol >= 0, "a tolerance cannot be negative", rtol=rtol, atol=atol)
    close = input.eq(other)
    if equal_nan:
        close |= input.isnan() & other.isnan()
    if rtol or atol:
        is_narrow = input.is_floating_point() and input.dtype is not dtypes.float64
        wide = dtypes.float32 if is_narrow else dtypes.float64
        close |= _ISCLOSE(input.to(wide), other.to(wide), rtol, atol)
    return close


@op(replay=Replay.QUERY)
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


@op(replay=Replay.QUERY)
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two have the same size and values."""
    checks.same_device(input=input, other=other)
    return input.shape == other.shape and bool((input == other).all())
