"""Type promotion, and converting a Python number to an element of a dtype."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from trepl.core import dtypes, replay
from trepl.core.backend import Scalar
from trepl.core.dtypes import Kind, dtype, promote_types
from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import Defaults, grad_state

Operand = Tensor | Scalar

SIGNIFICANT_BITS = {
    dtypes.float8_e4m3fn: 4,
    dtypes.float8_e4m3fnuz: 4,
    dtypes.float8_e5m2: 3,
    dtypes.float8_e5m2fnuz: 3,
    dtypes.float8_e8m0fnu: 1,
    dtypes.float16: 11,
    dtypes.bfloat16: 8,
    dtypes.float32: 24,
    dtypes.float64: 53,
}
LARGEST_FLOAT = {
    dtypes.float8_e4m3fn: 448.0,
    dtypes.float8_e4m3fnuz: 240.0,
    dtypes.float8_e5m2: 57344.0,
    dtypes.float8_e5m2fnuz: 57344.0,
    dtypes.float8_e8m0fnu: 2.0**127,
    dtypes.float16: 65504.0,
    dtypes.bfloat16: (2 - 2**-7) * 2.0**127,
    dtypes.float32: (2 - 2**-23) * 2.0**127,
    dtypes.float64: (2 - 2**-52) * 2.0**1023,
}


def require_constant(**values: object) -> None:
    """Refuse a tensor that requires grad as an argument that has no gradient."""
    for name, value in values.items():
        if isinstance(value, Tensor) and value.requires_grad and grad_state.enabled:
            rule = "no gradient would reach this tensor; use detach() if none is meant"
            raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}")


def number(value: Any, name: str) -> Scalar:
    """A Python or NumPy number, or a tensor of one element, as a Python number."""
    if value.__class__ in (float, int, bool):
        return value
    require_constant(**{name: value})
    if isinstance(value, np.generic) or (isinstance(value, Tensor) and value._view.numel == 1):
        value = value.item()
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    rule = (
        "complex numbers are not supported" if isinstance(value, complex) else "expected a number"
    )
    raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}")


def scalar_type(value: Scalar) -> dtype:
    if isinstance(value, float):
        return Defaults.float_type
    return dtypes.bool if isinstance(value, bool) else dtypes.int64


def common_type(operands: Iterable[Operand]) -> dtype:
    """PyTorch's rule: a 0-d tensor, and below it a number, counts only if of a higher kind."""
    result, leading = None, 0
    for operand in operands:
        if isinstance(operand, Tensor):
            view = operand._view
            own, category = view.dtype, 0 if view.shape else 1
        else:
            own, category = scalar_type(operand), 2
        if result is None or own._kind > result._kind:
            result, leading = own, category
        elif own._kind is result._kind and category <= leading:
            result, leading = promote_types(result, own) if category == leading else own, category
    assert result is not None
    return result


def floating(element: dtype) -> dtype:
    return element if element.is_floating_point else Defaults.float_type


def is_unsigned(element: dtype) -> bool:
    return element._kind is Kind.INTEGER and not element.is_signed


def lowest_accepted(integral: dtype) -> int:
    """An unsigned type also takes the negatives of its width, as their bits: `x & ~1`."""
    low, high = dtypes.integer_range(integral)
    return ~(high // 2) if is_unsigned(integral) else low


def does_not_fit(target: dtype, name: str, value: object) -> TensorValueError:
    return TensorValueError(f"value does not fit {target}: {arg_text(**{name: value})}")


def as_operand(value: Scalar, target: dtype, name: str) -> Scalar:
    """A number as an operand of arithmetic in `target`. One that would wrap round is refused."""
    if target.is_floating_point:
        if value.__class__ is float:
            return value
        if isinstance(value, int) and abs(value) > LARGEST_FLOAT[dtypes.float64]:
            raise does_not_fit(target, name, value)
        return replay.apply(float, value)  # type: ignore[no-any-return]
    if target._kind is Kind.BOOL:
        return bool(value)
    low, high = dtypes.integer_range(target)
    if not lowest_accepted(target) - 1 < value < high + 1:
        raise does_not_fit(target, name, value)
    whole: int = value if value.__class__ is int else replay.apply(int, value)
    return whole if whole >= low else whole + high + 1


def as_element(value: Any, target: dtype, name: str = "value") -> Scalar:
    """A number to be stored in `target`. A finite one may not turn into an infinity."""
    element = as_operand(number(value, name), target, name)
    if target.is_floating_point and LARGEST_FLOAT[target] < abs(element) < math.inf:
        raise does_not_fit(target, name, value)
    return element


def as_bound(value: Any, target: dtype, name: str = "value") -> Scalar:
    """`as_element`, for a number whose order matters. In uint8 it wraps, as in PyTorch."""
    if target._is_shell and is_unsigned(target) and number(value, name) < 0:
        raise does_not_fit(target, name, value)
    return as_element(value, target, name)
