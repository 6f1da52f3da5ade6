"""Converting nested lists and NumPy's arrays to host arrays of a trepl dtype."""

import functools
import itertools
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.arrays import QUIET, cast
from trepl.core.dtypes import Kind, dtype
from trepl.core.errors import SizeError, TensorTypeError
from trepl.core.process.low_memory import require_memory
from trepl.core.strides import Shape
from trepl.engine.rules import promotion
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.limits import MAX_DIMS, check_shape

_PLAIN = {bool, int, float}
_BYTES_PER_ITEM = 24  # In the flat list, and in arrays on the way.


def dtype_of(array: Any) -> dtype:
    if array.dtype.name not in dtypes.BY_NAME:
        what = "complex tensors" if array.dtype.kind == "c" else f"NumPy's {array.dtype} values"
        raise TensorTypeError(f"{what} are not supported: {arg_text(data=array)}")
    return dtypes.BY_NAME[array.dtype.name]


def _is_nested(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _first_sizes(data: Any) -> Shape:
    """The sizes met by always taking the first item. A list may contain itself."""
    sizes: list[int] = []
    while _is_nested(data):
        if len(sizes) == MAX_DIMS:
            raise SizeError(f"too many dimensions: the lists nest deeper than {MAX_DIMS}")
        sizes.append(len(data))
        data = data[0] if len(data) else None
    if isinstance(data, np.ndarray):
        require_memory(prod(sizes) * data.nbytes)  # They are to be stacked.
    return check_shape(tuple(sizes))


def _leaves(data: Any, sizes: Shape) -> list[Any]:
    require_memory(prod(filter(None, sizes)) * _BYTES_PER_ITEM)  # Lists may repeat one another.
    level = [data]
    for dim, size in enumerate(sizes):
        for item in level:
            if not (_is_nested(item) or getattr(item, "ndim", 0) > 0) or len(item) != size:
                rule = f"expected a sequence of length {size} at dimension {dim}"
                raise SizeError(f"ragged data: {rule}: {arg_text(item=item)}")
        level = list(itertools.chain.from_iterable(level))
    return level


def _leaf_type(leaf: Any) -> dtype:
    if isinstance(leaf, Tensor):
        if leaf.numel() != 1:
            raise SizeError(f"use torch.stack to join tensors: {arg_text(item=leaf)}")
        return leaf.dtype
    if isinstance(leaf, np.generic | np.ndarray):
        return dtype_of(leaf)
    if _is_nested(leaf):
        raise SizeError(f"ragged data: expected a number: {arg_text(item=leaf)}")
    return promotion.scalar_type(promotion.number(leaf, "item"))


def _from_numbers(numbers: list[Any], element: dtype) -> NDArray[Any]:
    if element._kind is not Kind.INTEGER:
        try:
            return np.array(numbers, np.float64)
        except OverflowError:
            raise promotion.does_not_fit(element, "item", max(numbers, key=abs)) from None
    extremes = [each for each in numbers if each != each] + [min(numbers), max(numbers)]
    for extreme in extremes:
        promotion.as_operand(extreme, element, "item")
    return np.array(numbers, np.int64)


def parse(data: Any, element: dtype | None) -> tuple[NDArray[Any], dtype]:
    """The array may share memory with `data`."""
    if hasattr(data, "__array__"):
        array = np.asarray(data)
        element = element or dtype_of(array)
        if array.dtype.kind not in "biuf":
            dtype_of(array)
        if array.dtype != element._numpy:
            require_memory(array.size * element.itemsize)
        return QUIET.copy().run(cast, array, element), element
    sizes = _first_sizes(data)
    leaves = _leaves(data, sizes)
    if not leaves:
        element = element or promotion.scalar_type(0.0)
        return np.empty(sizes, element._numpy), element
    kinds = set(map(type, leaves))
    found = {promotion.scalar_type(kind()) for kind in kinds & _PLAIN}
    if np.ndarray in kinds:
        leaves = [np.asarray(leaf) if _is_nested(leaf) else leaf for leaf in leaves]
    if not kinds <= _PLAIN:
        found |= {_leaf_type(leaf) for leaf in leaves if type(leaf) not in _PLAIN}
    element = element or functools.reduce(dtypes.promote_types, found)
    if np.ndarray in kinds:
        if len({np.shape(leaf) for leaf in leaves}) > 1:
            raise SizeError("ragged data: the arrays have different shapes")
        return parse(np.stack(leaves).reshape(sizes + np.shape(leaves[0])), element)
    if not kinds <= _PLAIN:
        leaves = [leaf.item() if hasattr(leaf, "item") else leaf for leaf in leaves]
    return parse(_from_numbers(leaves, element).reshape(sizes), element)
