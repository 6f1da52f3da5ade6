"""Quotients and remainders, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core.formula import Formula
from trepl.engine import checks
from trepl.engine.checks import INTEGERS, NUMBERS
from trepl.engine.ops.arithmetic import flat, integer_rule
from trepl.engine.pointwise import Pointwise, real
from trepl.engine.pointwise_forms import Call, binary, pointwise
from trepl.engine.promotion import Operand

_NO_ZERO = integer_rule(
    "ZeroDivisionError: integer division by zero",
    Formula("is_zero", lambda a: a == 0, "a == 0", predicate=True),
)

DIV = real(
    "div",
    np.true_divide,
    "a / b",
    lambda grad, b: grad / b,
    lambda grad, a, b: -grad * (a / b / b),
)


FLOOR_DIVIDE = binary(
    "The quotient rounded down, as Python's `//`.",
    Pointwise(
        "floor_divide",
        np.floor_divide,
        "floored_quotient(a, b)",
        flat,
        flat,
        kinds=NUMBERS,
        check=_NO_ZERO,
    ),
    numbers="both",
)
_TRUNC_DIVIDE = Pointwise(
    "div",
    lambda a, b: np.trunc(a / b),
    "truncated_quotient(a, b)",
    flat,
    flat,
    kinds=NUMBERS,
    whole=Formula("div", lambda a, b: (a - np.fmod(a, b)) // b, "truncated_quotient(a, b)"),
    check=_NO_ZERO,
)


@pointwise("divide")
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Call:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    modes = {None: DIV, "floor": FLOOR_DIVIDE, "trunc": _TRUNC_DIVIDE}
    checks.one_of(modes, rounding_mode=rounding_mode)
    return modes[rounding_mode], input, other


@pointwise()
def true_divide(input: Operand, other: Operand) -> Call:
    """input / other, as floats."""
    return DIV, input, other


def _floored_remainder(a: Any, b: Any) -> Any:
    rest = np.fmod(a, b)
    return np.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


REMAINDER = binary(
    "The remainder with the divisor's sign, as Python's `%`.",
    Pointwise(
        "remainder",
        _floored_remainder,
        "floored_remainder(a, b)",
        lambda grad: grad,
        lambda grad, a, b: -grad * (a // b),
        kinds=NUMBERS,
        check=_NO_ZERO,
    ),
    numbers="either",
)
binary(
    "The remainder with the dividend's sign, as C's `fmod`.",
    Pointwise(
        "fmod",
        np.fmod,
        "truncated_remainder(a, b)",
        lambda grad: grad,
        lambda grad, a, b: -grad * _TRUNC_DIVIDE(a, b),
        kinds=NUMBERS,
        check=_NO_ZERO,
    ),
    numbers="other",
)


binary(
    "The greatest common divisor.",
    Pointwise("gcd", np.gcd, "greatest_divisor(a, b)", kinds=INTEGERS),
)
binary(
    "The least common multiple.",
    Pointwise(
        "lcm",
        lambda a, b: np.abs(a // np.where(a == 0, 1, np.gcd(a, b)) * b),
        "a == 0 ? 0 : absolute(truncated_quotient(a, greatest_divisor(a, b)) * b)",
        kinds=INTEGERS,
    ),
)
