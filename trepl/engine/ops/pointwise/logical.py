"""Logical and bitwise operations: `logical_and`, `bitwise_not`, `bitwise_left_shift`..."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.engine.dispatch.pointwise import Call, Pointwise, binary, pointwise, unary
from trepl.engine.rules.checks import INTEGERS, INTEGRAL
from trepl.engine.tensor import Tensor

_NOT = unary(
    "Where the elements are zero.",
    Pointwise("logical_not", np.logical_not, "a == 0", predicate=True),
)
_INVERT = Pointwise("bitwise_not", np.invert, "~a", kinds=INTEGRAL)


@pointwise()
def bitwise_not(input: Tensor) -> Call:
    """Each element with its bits flipped; `not` for booleans."""
    return _NOT if input.dtype is dtypes.bool else _INVERT, input


def _define_logical_and_bitwise(word: str, symbol: str, logical: Any, bitwise: Any) -> Pointwise:
    binary(
        f"The logical {word}, with any value but zero as true.",
        Pointwise(f"logical_{word}", logical, f"(a != 0) {symbol} (b != 0)", predicate=True),
    )
    return binary(
        f"The {word} of each pair of bits.",
        Pointwise(f"bitwise_{word}", bitwise, f"a {symbol} b", kinds=INTEGRAL),
        numbers="either",
    )


AND = _define_logical_and_bitwise("and", "&", np.logical_and, np.bitwise_and)
OR = _define_logical_and_bitwise("or", "|", np.logical_or, np.bitwise_or)
XOR = _define_logical_and_bitwise("xor", "^", np.logical_xor, np.bitwise_xor)

LEFT_SHIFT = binary(
    "input << other.",
    Pointwise("bitwise_left_shift", np.left_shift, "shift_left(a, b)", kinds=INTEGERS),
    numbers="either",
)
RIGHT_SHIFT = binary(
    "input >> other, keeping the sign.",
    Pointwise("bitwise_right_shift", np.right_shift, "shift_right(a, b)", kinds=INTEGERS),
    numbers="either",
)
