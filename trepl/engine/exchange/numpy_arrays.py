"""Tensors on the memory of NumPy's arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.strides import span
from trepl.core.view import BorrowedStorage, View
from trepl.engine.rules import parsing
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU


def is_shareable(array: NDArray[Any]) -> bool:
    steps = [stride for size, stride in zip(array.shape, array.strides, strict=True) if size > 1]
    return (
        array.dtype.name in dtypes.BY_NAME
        and array.dtype.isnative
        and array.flags.writeable
        and array.flags.aligned
        and all(step >= 0 and step % array.itemsize == 0 for step in steps)
    )


def share(array: NDArray[Any]) -> Tensor:
    """The array must be shareable, and not empty."""
    element = parsing.dtype_of(array)
    strides = tuple(abs(stride) // element.itemsize for stride in array.strides)
    nbytes = span(array.shape, strides) * element.itemsize
    corner: Any = (*[slice(1)] * array.ndim, ...)
    first = array[corner].reshape(1).view(np.uint8)
    buffer = np.lib.stride_tricks.as_strided(first, (nbytes,), (1,))
    return wrap(View(BorrowedStorage(CPU, buffer, nbytes), element, array.shape, strides))


def share_or_copy(array: NDArray[Any]) -> Tensor:
    if array.size and is_shareable(array):
        return share(array)
    return wrap(primitives.from_host(*parsing.parse(array, None), CPU))
