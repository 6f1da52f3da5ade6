"""`x[i]`, `x[{i, {first, last}, {}}]` and `x[mask]`. A negative index counts from the end."""

from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.core.activity import watchers
from trepl.core.view import View
from trepl.cpu.arrays import array_of
from trepl.engine.backends import CPU
from trepl.engine.tensor import Tensor, wrap
from trepl.lua.api import memory
from trepl.lua.api.parameters import element, integer, out_of_range
from trepl.lua.api.signatures import METHODS
from trepl.lua.api.types import LONG, Storage, described, shape_of
from trepl.lua.errors import Refusal

# `view` is what is left of `whole` after the earlier indices, and its `dim` is `whole`'s `axis`.


def _position(view: View, dim: int, index: Any, whole: Any, axis: int) -> int:
    index, size = integer(index), view.shape[dim]
    if not index or abs(index) > size:
        raise out_of_range(index, axis, whole)
    return index - 1 if index > 0 else size + index  # type: ignore[no-any-return]


def select(view: View, dim: int, index: Any, whole: Any, axis: int) -> View:
    shape, strides = view.shape, view.strides
    shift = _position(view, dim, index, whole, axis) * strides[dim]
    return view.restride(shape[:dim] + shape[dim + 1 :], strides[:dim] + strides[dim + 1 :], shift)


def stretch(view: View, dim: int, bounds: Sequence[Any], whole: Any, axis: int) -> View:
    """From the first bound to the last, both included. No bounds give all."""
    if not bounds:
        return view
    first = _position(view, dim, bounds[0], whole, axis)
    last = _position(view, dim, bounds[-1], whole, axis)
    if last < first or len(bounds) > 2:
        rule = f"expected {{first, last}} in rising order for dimension {axis + 1}"
        raise Refusal(f"{rule}: got {{{', '.join(map(described, bounds))}}}")
    return view.narrow(dim, first, last - first + 1)


def _part(whole: Any, key: Any) -> View:
    tensor = whole.elements if isinstance(whole, Storage) else whole
    if isinstance(key, Storage) and key.type is LONG:
        key = key.elements.tolist()
    elif type(key) in (int, float):
        key = [key]
    if not isinstance(key, list):
        expected = "a number, a table of indices, a LongStorage or a ByteTensor"
        raise Refusal(f"expected {expected}: got {described(key)}")
    if len(key) > len(shape_of(tensor)):
        raise Refusal(f"too many indices: got {len(key)} for {described(whole)}")
    view: View = tensor._view
    dim = 0
    for axis, index in enumerate(key):
        if isinstance(index, list):
            view = stretch(view, dim, index, whole, axis)
            dim += 1
        else:
            view = select(view, dim, index, whole, axis)
    return view


def read(whole: Any, key: Any) -> Any:
    if type(key) is int and type(whole) is Tensor:  # The inner step of a loop over elements.
        view = whole._view
        shape = view.shape
        if 0 < key <= shape[0] and 0 not in shape:
            if len(shape) > 1:
                strides = view.strides
                return wrap(view.restride(shape[1:], strides[1:], (key - 1) * strides[0]))
            if view.storage.backend is CPU:
                return array_of(view).item(key - 1)
    if isinstance(key, Tensor):
        return METHODS["maskedSelect"](whole, key)
    return wrap(_part(whole, key))


def write(whole: Any, key: Any, value: Any) -> None:
    if type(key) is int and type(whole) is Tensor and type(value) in (int, float):
        view = whole._view
        plain = view.storage.backend is CPU and len(view.shape) == 1 and not watchers
        if plain and 0 < key <= view.shape[0] and view.dtype not in dtypes.HALVES:
            if not view.dtype.is_floating_point or -1e38 < value < 1e38:
                array_of(view)[key - 1] = element(value, view.dtype)
                view.storage.version += 1
                return
    if isinstance(key, Tensor):
        METHODS["maskedCopy" if isinstance(value, Tensor) else "maskedFill"](whole, key, value)
        return
    part = wrap(_part(whole, key))
    if isinstance(value, Tensor):
        memory.copy(part, value)
    else:
        part.fill_(element(value, part.dtype))
