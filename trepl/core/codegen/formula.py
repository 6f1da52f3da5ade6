"""Arithmetic on single elements, written once for NumPy, C and CUDA."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from trepl.core import dtypes
from trepl.core.dtypes import dtype

OPERAND_NAMES = (*"abcdefgh", *(f"operand{number}" for number in range(8, 32)))


@dataclass(frozen=True, eq=False)
class Formula:
    """What `Backend.map` computes for each element.

    `numpy` takes arrays (0-d for scalars) of the compute dtype. `c` is the same as an expression
    in the operands `a`, `b`, `c`... of type `T`; it may call <math.h> by the names for double, and
    c/arithmetic.h. The result has the compute dtype, or is a boolean for a `predicate`.
    `helpers` defines any other C functions that `c` calls. The CPU interprets this text, and
    cpu/compiled/expressions.py says how much of C it takes.
    """

    name: str
    numpy: Callable[..., Any]
    c: str
    predicate: bool = False
    helpers: str = ""


COPY = Formula("copy", np.asarray, "a")

# How reductions, scans and scatters combine two values. A NaN wins over any number.
SUM = Formula("sum", np.add, "a + b")
PRODUCT = Formula("prod", np.multiply, "a * b")
MAXIMUM = Formula("maximum", np.maximum, "a > b || a != a ? a : b")
MINIMUM = Formula("minimum", np.minimum, "a < b || a != a ? a : b")


def accumulator_type(combine: Formula, result: dtype) -> dtype:
    """Float sums run in float64: in float32, a long sum of ones stops at 16777216."""
    if result.is_floating_point and combine in (SUM, PRODUCT):
        return dtypes.float64
    return dtypes.arithmetic_type(result)


def identity_value(combine: Formula, accumulator: dtype) -> float:
    """What a reduction starts from."""
    if combine in (SUM, PRODUCT):
        return int(combine is PRODUCT)
    if accumulator.is_floating_point:
        return math.inf if combine is MINIMUM else -math.inf
    return dtypes.integer_range(accumulator)[combine is MINIMUM]


_C_OF_UFUNC = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(-{})",
    "equal": "({} == {})",
    "not_equal": "({} != {})",
    "less": "({} < {})",
    "greater": "({} > {})",
    "greater_equal": "({} >= {})",
    "bitwise_and": "({} & {})",
    "bitwise_or": "({} | {})",
    "left_shift": "({} << {})",
    "right_shift": "({} >> {})",
    "exp": "exp({})",
    "log": "log({})",
    "sqrt": "sqrt({})",
    "where": "({} ? {} : {})",
}


class _Symbol(NDArrayOperatorsMixin):
    """A C expression. NumPy's functions and operators build larger ones from it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> _Symbol:
        return _applied(ufunc, operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, _: Any) -> _Symbol:
        return _applied(function, operands)


def _applied(function: Callable[..., Any], operands: Sequence[Any]) -> _Symbol:
    return _Symbol(_C_OF_UFUNC[function.__name__].format(*map(_text, operands)))


def _text(value: _Symbol | float) -> str:
    if isinstance(value, _Symbol):
        return value.text
    return f"((T){value!r})".replace("inf", "FLOAT_INFINITY")


def c_expression(function: Callable[..., Any], names: Sequence[str]) -> str:
    """A NumPy function as C, by tracing it on symbolic operands with these names."""
    return _text(function(*map(_Symbol, names)))


def formula_of(name: str, function: Callable[..., Any]) -> Formula:
    """A formula whose C comes from its NumPy function."""
    names = OPERAND_NAMES[: function.__code__.co_argcount]
    return Formula(name, function, c_expression(function, names))
