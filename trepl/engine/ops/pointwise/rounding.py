"""Rounding: `round`, `floor`, `ceil`, `trunc` and `frac`."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core.codegen.formula import COPY
from trepl.engine.dispatch.pointwise import Call, Pointwise, pointwise, unary
from trepl.engine.ops.pointwise.arithmetic import zero_gradient
from trepl.engine.rules.checks import FLOATS, NUMBERS, integer, require
from trepl.engine.tensor import Tensor


def _rounding(name: str, numpy: Any, c: str) -> Pointwise:
    return Pointwise(name, numpy, c, zero_gradient, kinds=NUMBERS, integer=COPY)


unary("Each element rounded up.", _rounding("ceil", np.ceil, "ceil(a)"))
unary("Each element rounded down.", _rounding("floor", np.floor, "floor(a)"))
unary("Each element rounded towards zero.", _rounding("trunc", np.trunc, "trunc(a)"), "fix")
unary(
    "The fractional part of each element, with its sign.",
    Pointwise("frac", lambda a: a - np.trunc(a), "a - trunc(a)", lambda grad: grad, kinds=FLOATS),
)

_ROUND = _rounding("round", np.rint, "rint(a)")
_ROUND_DECIMALS = Pointwise(
    "round", lambda a, b: np.rint(a * b) / b, "rint(a * b) / b", zero_gradient
)
_ROUND_TENS = Pointwise("round", lambda a, b: np.rint(a / b) * b, "rint(a / b) * b", zero_gradient)


@pointwise()
def _round(input: Tensor, *, decimals: int = 0) -> Call:
    """Each element rounded to `decimals` places; a tie goes to the even neighbour."""
    if integer(decimals, "decimals") == 0:
        return _ROUND, input
    require(input.is_floating_point(), "decimals are for floats", input=input, decimals=decimals)
    require(abs(decimals) <= 308, "no float has that many decimals", decimals=decimals)
    return _ROUND_DECIMALS if decimals > 0 else _ROUND_TENS, input, 10.0 ** abs(decimals)
