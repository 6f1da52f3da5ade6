"""C from a NumPy function, by running it on symbols: for formulas that both would spell alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

_OPERATORS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(-{})",
    "equal": "({} == {})",
    "not_equal": "({} != {})",
    "less": "({} < {})",
    "greater": "({} > {})",
    "bitwise_or": "({} | {})",
    "exp": "exp({})",
    "log": "log({})",
    "sqrt": "sqrt({})",
    "where": "({} ? {} : {})",
}


class _Symbol(NDArrayOperatorsMixin):
    def __init__(self, text: str) -> None:
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> _Symbol:
        return _applied(ufunc, operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, _: Any) -> _Symbol:
        return _applied(function, operands)


def _applied(function: Callable[..., Any], operands: Sequence[Any]) -> _Symbol:
    return _Symbol(_OPERATORS[function.__name__].format(*map(_text, operands)))


def _text(value: _Symbol | float) -> str:
    if isinstance(value, _Symbol):
        return value.text
    return f"((T){value!r})".replace("inf", "FLOAT_INFINITY")


def c_expression(function: Callable[..., Any], names: Sequence[str]) -> str:
    return _text(function(*map(_Symbol, names)))
