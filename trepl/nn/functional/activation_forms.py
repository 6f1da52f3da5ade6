"""From a pointwise record to an activation, and to its in-place form."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from trepl.engine import checks, promotion
from trepl.engine.checks import FLOATS
from trepl.engine.graph import Gradient
from trepl.engine.pointwise import Pointwise
from trepl.engine.registry import named
from trepl.engine.tensor import Tensor


def float_record(
    name: str, numpy: Callable[..., Any], c: str, gradient: Gradient, *settings: str
) -> Pointwise:
    return Pointwise(name, numpy, c, gradient, operands=("input", *settings), kinds=FLOATS)


def activate(record: Pointwise, inplace: bool, input: Tensor, *settings: float) -> Tensor:
    checks.require_kind(record.kinds, input=input)
    values = [promotion.as_element(each, input.dtype) for each in settings]
    return record.in_place(input, input, *values) if inplace else record(input, *values)


def in_place_form(activation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    form = named(f"{activation.__name__}_", activation, functools.partial(activation, inplace=True))
    form.__doc__ = f"`{activation.__name__}` in place."
    return form
