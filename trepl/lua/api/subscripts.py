"""`x[i]`, `x[{i, {first, last}, {}}]` and `x[mask]`. A negative index counts from the end."""

from collections.abc import Sequence
from typing import Any

from trepl.core.view import View
from trepl.cpu.arrays import array_of
from trepl.engine.observers import active_observers
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.backends import CPU
from trepl.lua.api import memory
from trepl.lua.api.parameters import element, integer, out_of_range
from trepl.lua.api.signatures import METHODS
from trepl.lua.api.types import LONG, Storage, described, shape_of
from trepl.lua.errors import ArgError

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


def slice_range(view: View, dim: int, bounds: Sequence[Any], whole: Any, axis: int) -> View:
    """From the first bound to the last, both included. No bounds give all."""
    if not bounds:
        return view
    first = _position(view, dim, bounds[0], whole, axis)
    last = _position(view, dim, bounds[-1], whole, axis)
    if last < first or len(bounds) > 2:
        rule = f"expected {{first, last}} in rising order for dimension {axis + 1}"
        raise ArgError(f"{rule}: got {{{', '.join(map(described, bounds))}}}")
    return view.narrow(dim, first, last - first + 1)


def _subview(whole: Any, keys: Sequence[Any]) -> View:
    tensor = whole.elements if isinstance(whole, Storage) else whole
    if len(keys) == 1 and isinstance(keys[0], Storage) and keys[0].type is LONG:
        keys = keys[0].elements.tolist()
    if len(keys) > len(shape_of(tensor)):
        raise ArgError(f"too many indices: got {len(keys)} for {described(whole)}")
    view: View = tensor._view
    dim = 0
    for axis, index in enumerate(keys):
        if isinstance(index, list):
            view = slice_range(view, dim, index, whole, axis)
            dim += 1
        elif type(index) in (int, float):
            view = select(view, dim, index, whole, axis)
        else:
            expected = "a number, a table of numbers and ranges, a LongStorage or a ByteTensor"
            raise ArgError(f"expected {expected}: got {described(index)}")
    return view


def _scalar_index(view: View, keys: Sequence[Any]) -> list[int] | None:
    """The 0-based place, if the keys name one element on the CPU as loops over elements do."""
    if len(keys) != len(view.shape) or view.storage.backend is not CPU:
        return None
    place = []
    for key, size in zip(keys, view.shape):  # noqa: B905 - Checked above, and strict is slow.
        if type(key) is not int or not 0 < key <= size:
            return None
        place.append(key - 1)
    return place


def _is_mask(keys: Sequence[Any]) -> bool:
    return len(keys) == 1 and isinstance(keys[0], Tensor)


def read(whole: Any, *keys: Any) -> Any:
    """The keys of `x[{a, b}]` come as two."""
    view = whole._view if type(whole) is Tensor else whole.elements._view
    shape, strides = view.shape, view.strides
    if len(keys) == 1 < len(shape) and type(row := keys[0]) is int and 0 < row <= shape[0]:
        return wrap(view.restride(shape[1:], strides[1:], (row - 1) * strides[0]))
    if place := _scalar_index(view, keys):
        return array_of(view).item(*place)
    if _is_mask(keys):
        return METHODS["maskedSelect"](whole, *keys)
    return wrap(_subview(whole, keys))


def write(whole: Any, value: Any, *keys: Any) -> None:
    view = whole._view if type(whole) is Tensor else whole.elements._view
    if (
        type(value) in (int, float)
        and not active_observers
        and (place := _scalar_index(view, keys))
    ):
        array_of(view)[tuple(place)] = element(value, view.dtype)
        view.storage.bump_version()
    elif _is_mask(keys):
        METHODS["maskedCopy" if isinstance(value, Tensor) else "maskedFill"](whole, *keys, value)
    elif isinstance(value, Tensor):
        memory.copy(wrap(_subview(whole, keys)), value)
    else:
        wrap(_subview(whole, keys)).fill_(element(value, view.dtype))
