"""Views as NumPy arrays."""

from ctypes import addressof, c_char
from functools import lru_cache
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.backend import Operand
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.core.view import View

NATIVE_FLOATS = (dtypes.float32, dtypes.float64)
SMALL = 1 << 12  # Below this many elements, calling C costs more than it saves.
_SHORT_SUM = 256


@lru_cache(maxsize=4096)
def _in_bytes(strides: Shape, itemsize: int) -> Shape:
    return tuple(stride * itemsize for stride in strides)


def array_of(view: View) -> Array:
    """The view's own memory as an array."""
    buffer = view.storage.buffer
    array: Array | None = view.cached
    if array is None or (array is not buffer and array.base is not buffer):
        size = view.dtype.itemsize
        strides = _in_bytes(view.strides, size)
        array = np.ndarray(view.shape, view.dtype._numpy, buffer, view.offset * size, strides)
        view.cached = array
    return array


def data_pointer(array: Any) -> int:
    """`array.ctypes.data`, in a third of the time where the buffer protocol can give it."""
    try:
        return addressof(c_char.from_buffer(array))
    except (TypeError, ValueError):  # It is read-only, strided, empty, or of bfloat16.
        return int(array.ctypes.data)


def operand_array(operand: Operand, compute: dtype) -> Array:
    if not isinstance(operand, View):
        return np.array(operand, compute._numpy)
    return array_of(operand) if operand.dtype is compute else cast(array_of(operand), compute)


def store(out: View, values: Any) -> None:
    array_of(out)[...] = cast(np.asarray(values), out.dtype)


@lru_cache(maxsize=256)
def _ones(count: int, element: np.dtype[Any]) -> Array:
    return np.ones(count, element)


def small_sum(array: Array) -> Any:
    """The sum of floats. A dot product has a third of the overhead, and is accurate if short."""
    if array.size <= _SHORT_SUM:
        return array.ravel().dot(_ones(array.size, array.dtype))
    return array.dtype.type(np.add.reduce(array, None, np.float64))
