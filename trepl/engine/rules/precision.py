"""Composite operations on 16-bit floats compute in float32 and round once, at the end."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from trepl.core import dtypes
from trepl.engine.rules.checks import FLOATS, require_kind
from trepl.engine.tensor import Tensor

P = ParamSpec("P")
R = TypeVar("R")


def widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor._view.dtype in dtypes.HALF_TYPES else tensor


def in_float32(definition: Callable[P, R]) -> Callable[P, R]:
    """If the first argument is a 16-bit float, widen those like it, and narrow the results."""

    @functools.wraps(definition)
    def run(*args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else kwargs.get(definition.__code__.co_varnames[0])
        if not isinstance(first, Tensor) or first._view.dtype not in dtypes.HALF_TYPES:
            return definition(*args, **kwargs)
        half = first.dtype
        tensors = [each for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
        if any(each.is_floating_point() and each.dtype is not half for each in tensors):
            return definition(*args, **kwargs)  # Its own rules decide on mixed dtypes.

        def wide(value: Any) -> Any:
            return widened(value) if isinstance(value, Tensor) else value

        call: Callable[..., Any] = definition
        result = call(*map(wide, args), **{key: wide(value) for key, value in kwargs.items()})
        if isinstance(result, tuple):
            return tuple(each.to(half) for each in result)
        return result.to(half)

    return run


def as_floats(input: Tensor, dtype: dtypes.dtype | None) -> Tensor:
    """The input of an operation on floats, cast to its `dtype=` argument if there is one."""
    if dtype is not None:
        input = input.to(dtype=dtype)
    require_kind(FLOATS, input=input)
    return input
