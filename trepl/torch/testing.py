"""Assertions on tensors."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.engine.functions import as_tensor
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["assert_close"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_TOLERANCES = {
    dtypes.float16: (1e-3, 1e-5),
    dtypes.bfloat16: (1.6e-2, 1e-5),
    dtypes.float32: (1.3e-6, 1e-5),
    dtypes.float64: (1e-7, 1e-7),
}
# What holds the values of a dtype that does not promote.
_WIDER = {
    **dict.fromkeys((dtypes.uint16, dtypes.uint32), dtypes.int64),
    **dict.fromkeys(dtypes.FLOAT8_TYPES, dtypes.float32),
}


def _pairs(actual: Any, expected: Any, path: str) -> list[tuple[Any, Any, str]]:
    """The leaves of two like containers, and the way to each."""
    keys: Any
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            raise AssertionError(f"The keys{path} differ: {[*actual]} != {[*expected]}")
        keys = actual
    elif all(
        isinstance(each, Sequence) and not isinstance(each, str) for each in (actual, expected)
    ):
        if len(actual) != len(expected):
            raise AssertionError(f"The lengths{path} differ: {len(actual)} != {len(expected)}")
        keys = range(len(actual))
    else:
        return [(actual, expected, path)]
    return [
        pair
        for key in keys
        for pair in _pairs(actual[key], expected[key], f"{path or ' at '}[{key!r}]")
    ]


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> tuple[Tensor, Tensor]:
    if all(isinstance(each, int | float | np.number) for each in (actual, expected)):
        integral = all(isinstance(each, int | np.integer) for each in (actual, expected))
        element = dtypes.int64 if integral else dtypes.float64
        return as_tensor(actual, element, "cpu"), as_tensor(expected, element, "cpu")
    related = any(
        isinstance(actual, kind) and isinstance(expected, kind) for kind in (Tensor, np.ndarray)
    )
    if not related or not (allow_subclasses or type(actual) is type(expected)):
        raise TypeError(
            f"assert_close: cannot compare: {arg_text(actual=actual, expected=expected)}"
        )
    return as_tensor(actual).detach(), as_tensor(expected).detach()


def _difference(actual: Tensor, expected: Tensor, rtol: float, atol: float, equal_nan: bool) -> str:
    mismatched = ~actual.isclose(expected, rtol, atol, equal_nan)
    count = int(mismatched.sum())
    if not count:
        return ""
    differences = (actual.double() - expected.double()).abs()
    differences = differences.nan_to_num(math.inf, math.inf).where(mismatched, -1)
    worst = tuple(map(int, np.unravel_index(int(differences.argmax()), differences.shape)))
    return (
        f"Mismatched elements: {count} / {mismatched.numel()}\n"
        f"Greatest absolute difference at index {worst}: {actual[worst]} against {expected[worst]} "
        f"(rtol {rtol}, atol {atol})"
    )


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Assert |actual - expected| <= atol + rtol * |expected|, with PyTorch's default tolerances.

    It takes tensors, arrays and numbers, and sequences and mappings of them.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    checked = {"shape": True, "device": check_device, "dtype": check_dtype, "stride": check_stride}
    for first, second, path in _pairs(actual, expected, ""):
        if first is None and second is None:
            continue
        one, other = _as_tensors(first, second, allow_subclasses)
        problems = [
            f"The values for attribute {name!r} do not match: {own} != {wanted}"
            for name, own, wanted in zip(checked, _attributes(one), _attributes(other), strict=True)
            if checked[name] and own != wanted
        ]
        if not problems:
            defaults = map(max, *(_TOLERANCES.get(each.dtype, (0, 0)) for each in (one, other)))
            relative, absolute = defaults if rtol is None or atol is None else (rtol, atol)
            common = dtypes.promote_types(*(_WIDER.get(x.dtype, x.dtype) for x in (one, other)))
            one, other = one.to("cpu", common), other.to("cpu", common)
            problems = [_difference(one, other, relative, absolute, equal_nan)]
        if problems[0]:
            message = f"Tensor-likes{path} are not close!\n\n{problems[0]}"
            raise AssertionError(msg(message) if callable(msg) else msg or message)


def _attributes(tensor: Tensor) -> tuple[object, ...]:
    return tensor.shape, tensor.device, tensor.dtype, tensor.stride()
