"""Powers, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from trepl.core.formula import Formula
from trepl.engine.checks import NUMBERS
from trepl.engine.ops.arithmetic import integer_rule
from trepl.engine.pointwise import Pointwise
from trepl.engine.pointwise_forms import Call, pointwise, require_tensors
from trepl.engine.promotion import Operand
from trepl.engine.registry import op
from trepl.engine.tensor import Tensor

_NO_NEGATIVE = integer_rule(
    "integers to negative integer powers are not allowed",
    Formula("is_negative", lambda a: a < 0, "a < 0", predicate=True),
)


def _power(numpy: Any, c: str) -> Pointwise:
    return Pointwise(
        "pow",
        numpy,
        c,
        lambda grad, a, b: (grad * (b * a ** (b - 1).where(b != 0, 0))).where(b != 0, 0),
        lambda grad, a, b, result: grad * (result * a.log()).where((a != 0) | (b < 0), 0),
        operands=("input", "exponent"),
        kinds=NUMBERS,
        check=_NO_NEGATIVE,
    )


_POW = _power(np.power, "power(a, b)")
_SQUARE = Pointwise(
    "pow",
    lambda a, b: a * a,
    "a * a",
    lambda grad, a: grad * (2 * a),
    operands=("input", "exponent"),
)
# As in PyTorch, the common exponents are spelt out: quicker, and rounded as users expect.
_POWERS = {
    2: _SQUARE,
    3: _power(lambda a, b: a * a * a, "a * a * a"),
    0.5: _power(lambda a, b: np.sqrt(a), "sqrt(a)"),
    -0.5: _power(lambda a, b: 1 / np.sqrt(a), "1 / sqrt(a)"),
}


@pointwise()
def _pow(input: Operand, exponent: Operand) -> Call:
    """input raised to the power of exponent."""
    require_tensors("either", input, exponent)
    special = _POWERS.get(exponent) if isinstance(exponent, int | float) else None
    return special or _POW, input, exponent


@pointwise()
def square(input: Tensor) -> Call:
    """Each element times itself."""
    return _SQUARE, input, 2


power = _pow


@op(out=True, in_place=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """`pow`, in float64."""
    require_tensors("either", input, exponent)
    return power(
        *(each.double() if isinstance(each, Tensor) else each for each in (input, exponent))
    )
