"""Views as NumPy arrays."""

from ctypes import addressof, c_char
from functools import lru_cache
from typing import Any

import numpy as np

from trepl.core.arrays import Array, cast
from trepl.core.backend import Operand
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.core.view import View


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
