"""Converting nested lists and NumPy's arrays to elements of a trepl dtype."""

import functools
import itertools
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes, replay
from trepl.core.arrays import QUIET, cast
from trepl.core.backend import Backend
from trepl.core.dtypes import Kind, dtype
from trepl.core.errors import SizeError, TensorTypeError
from trepl.core.process.low_memory import require_memory
from trepl.core.strides import Shape
from trepl.core.view import View, read_element
from trepl.engine.rules import promotion
from trepl.engine.tensor import Tensor, primitives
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


def _from_numbers(numbers: Sequence[Any], element: dtype) -> NDArray[Any]:
    if element._kind is not Kind.INTEGER:
        try:
            return np.array(numbers, np.float64)
        except OverflowError:
            raise promotion.does_not_fit(element, "item", max(numbers, key=abs)) from None
    if element is dtypes.int64 and (array := np.array(numbers)).dtype == np.int64:
        return array
    extremes = [each for each in numbers if each != each] + [min(numbers), max(numbers)]
    for extreme in extremes:
        promotion.as_operand(extreme, element, "item")
    if element is dtypes.uint64:
        return np.array([int(each) % 2**64 for each in numbers], np.uint64)
    return np.array(numbers, np.int64)


def parse(data: Any, element: dtype | None) -> tuple[NDArray[Any], dtype]:
    """An array, or whatever converts to one. The result may share memory with `data`."""
    array = np.asarray(data)
    element = element or dtype_of(array)
    if array.dtype.kind not in "biuf":
        dtype_of(array)
    if array.dtype != element._numpy:
        require_memory(array.size * element.itemsize)
    return QUIET.copy().run(cast, array, element), element


@replay.host_call(has_effects=False)
def _write_numbers(out: View, numbers: Sequence[Any]) -> None:
    array = _from_numbers(numbers, out.dtype).reshape(out.shape)
    out.storage.backend.upload(out, QUIET.copy().run(cast, array, out.dtype))


def new_view(data: Any, element: dtype | None, backend: Backend) -> View:
    """A copy of a number, nested lists or an array, in new memory."""
    if hasattr(data, "__array__"):
        return primitives.from_host(*parse(data, element), backend)
    sizes = _first_sizes(data)
    leaves = _leaves(data, sizes)
    if not leaves:
        return primitives.allocate(sizes, element or promotion.scalar_type(0.0), backend)
    kinds = {leaf.__class__ for leaf in leaves}
    found = {promotion.scalar_type(kind()) for kind in kinds & _PLAIN}
    if np.ndarray in kinds:
        leaves = [np.asarray(leaf) if _is_nested(leaf) else leaf for leaf in leaves]
    if not kinds <= _PLAIN:
        found |= {_leaf_type(leaf) for leaf in leaves if leaf.__class__ not in _PLAIN}
    element = element or functools.reduce(dtypes.promote_types, found)
    if np.ndarray in kinds:
        if len({np.shape(leaf) for leaf in leaves}) > 1:
            raise SizeError("ragged data: the arrays have different shapes")
        return new_view(np.stack(leaves).reshape(sizes + np.shape(leaves[0])), element, backend)
    if not kinds <= _PLAIN:
        leaves = [_number_of(leaf) for leaf in leaves]
    out = primitives.allocate(sizes, element, backend)
    _write_numbers(out, tuple(leaves))
    return out


def _number_of(leaf: Any) -> Any:
    if isinstance(leaf, Tensor):
        return read_element(leaf._view, may_vary=True)
    return leaf.item() if hasattr(leaf, "item") else leaf
