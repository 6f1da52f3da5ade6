"""Arithmetic on single elements, written once for NumPy, C and CUDA."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

OPERAND_NAMES = (*"abcdefgh", *(f"operand{number}" for number in range(8, 32)))


@dataclass(frozen=True, eq=False)
class Formula:
    """What `Backend.map` computes for each element.

    `numpy` takes arrays (0-d for scalars) of the compute dtype. `c` is the same as an expression
    in the operands `a`, `b`, `c`... of type `T`; it may call <math.h> by the names for double, and
    core/c/arithmetic.h. The result has the compute dtype, or is a boolean for a `predicate`.
    `helpers` defines any other C functions that `c` calls.
    """

    name: str
    numpy: Callable[..., Any]
    c: str
    predicate: bool = False
    helpers: str = ""

    @cached_property
    def is_one_pass(self) -> bool:
        """Whether NumPy computes it without temporary arrays."""
        return type(self.numpy) is np.ufunc or self.numpy is np.asarray


COPY = Formula("copy", np.asarray, "a")

# How reductions, scans and scatters join two values. A NaN wins over any number.
SUM = Formula("sum", np.add, "a + b")
PRODUCT = Formula("prod", np.multiply, "a * b")
MAXIMUM = Formula("maximum", np.maximum, "a > b || a != a ? a : b")
MINIMUM = Formula("minimum", np.minimum, "a < b || a != a ? a : b")
