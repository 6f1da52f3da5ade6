"""`x[i]`, `x[i] = value` and `index_put`: basic, advanced and mask indexing."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import SUM
from trepl.core.errors import SizeError, TensorIndexError, TensorTypeError, TensorValueError
from trepl.core.process.real_pytorch import is_pytorch_tensor, refuse_pytorch_objects
from trepl.core.strides import ceil_div
from trepl.core.view import View, read_element
from trepl.engine.autograd.recording import tracked
from trepl.engine.autograd.saved_tensors import is_logged
from trepl.engine.dispatch.registry import Replay, in_place_op, make_operation, publish_method
from trepl.engine.ops.creation.factories import tensor
from trepl.engine.ops.indexing.gather import flat_nonzero
from trepl.engine.ops.indexing.scatter import as_fill_tensor
from trepl.engine.ops.indexing.selection import (
    Selection,
    advanced_index,
    checked_index,
    on_device_of,
    read_selection,
    write_selection,
)
from trepl.engine.ops.indexing.slicing import subview, wrap_index
from trepl.engine.ops.shape.cat_split import stack
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, limits
from trepl.engine.tensor.describe import arg_text, size_text

_MASKS = (dtypes.bool, dtypes.uint8)
_Item = int | slice | Tensor | EllipsisType | None


class _Span(NamedTuple):
    """A slice within bounds. Unlike a `range`, it can hold symbols."""

    start: int
    length: int
    step: int = 1


_BasicIndex = int | _Span | None  # None is a new dimension.


class _TensorIndex(NamedTuple):
    """An index tensor or mask, and the dimensions that it indexes after basic indexing."""

    dims: range
    tensor: Tensor


def _normalize_item(item: Any) -> _Item:
    if item.__class__ in (int, slice) or item is None or item is ...:
        return item
    if isinstance(item, np.ndarray) and item.dtype.kind in "iu" and item.dtype != np.uint8:
        # What is too large for int64 must stay out of range, not wrap to a negative.
        item = np.asarray(item.clip(max=limits.MAX_INT64) if item.itemsize == 8 else item, np.int64)
    if isinstance(item, bool | np.bool_ | list | tuple | range | np.ndarray):
        item = tensor(item, device="cpu")
        if not item.numel() and item.is_floating_point():
            item = item.long()
    if not isinstance(item, Tensor):
        refuse_pytorch_objects(index=item)  # Its `__index__` would take [3] for 3.
        if hasattr(item, "__index__"):
            return operator.index(item)
        rule = "only integers, slices, ..., None, lists and tensors are valid indices"
        raise TensorIndexError(f"{rule}: {arg_text(index=item)}")
    if item.dtype not in _MASKS and not (item.ndim or item.is_floating_point() or item.is_meta):
        return read_element(item._view, may_vary=True)  # type: ignore[no-any-return]
    if item.dtype not in (*_MASKS, dtypes.int32, dtypes.int64):
        rule = "tensors used as indices must be long, int, byte or bool tensors"
        error = TensorIndexError(f"{rule}: {arg_text(index=item)}")
        raise error._with_mismatch("integer", {"index": item})
    return item


def _normalize_key(key: Any) -> list[_Item]:
    # As in PyTorch, a short list that holds more than numbers stands for a tuple.
    nested = (Tensor, Sequence, np.ndarray, slice, EllipsisType, type(None))
    several = isinstance(key, tuple) or (
        isinstance(key, list)
        and len(key) < 32
        and any(isinstance(item, nested) or is_pytorch_tensor(item) for item in key)
    )
    return [_normalize_item(item) for item in key] if several else [_normalize_item(key)]


def _dims_consumed(item: _Item) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if isinstance(item, Tensor) and item.dtype in _MASKS else 1


def _clamped(bound: Any, default: int, size: int) -> int:
    if bound is None:
        return default
    place: int = bound if bound.__class__ is int else operator.index(bound)
    return min(place, size) if place >= 0 else max(place + size, 0)


def _span_of(item: slice, size: int) -> _Span:
    try:
        step = 1 if item.step is None else operator.index(item.step)
        start, stop = (
            (_clamped(item.start, 0, size), _clamped(item.stop, size, size)) if step > 0 else (0, 0)
        )
    except TypeError:
        raise TensorTypeError(f"a slice takes integers or None: {arg_text(index=item)}") from None
    if step <= 0:
        raise TensorValueError(f"step must be greater than zero; flip() reverses: index is {item}")
    length = max(stop - start, 0)
    if step == 1:
        return _Span(start, length)
    return _Span(start, ceil_div(length, step), step if length > step else 1)


def _whole(sizes: Sequence[int]) -> list[_BasicIndex]:
    return [_Span(0, size) for size in sizes]


def _check_mask(mask: Tensor, dim: int, input: Tensor) -> None:
    sizes = input._view.shape[dim : dim + mask.ndim]
    if mask._view.shape != sizes:
        rule = (
            f"the mask has size {size_text(mask.shape)}, not {size_text(sizes)}, at dimension {dim}"
        )
        raise TensorIndexError(f"{rule}: {arg_text(input=input, mask=mask)}")


def _parse(input: Tensor, items: list[_Item]) -> tuple[list[_BasicIndex], list[_TensorIndex]]:
    """Split a key into basic indices, which act first as in PyTorch, and advanced ones."""
    shape = input._view.shape
    ellipsis_dims = len(shape) - sum(map(_dims_consumed, items))
    if ellipsis_dims < 0:
        rule = f"too many indices: {len(shape) - ellipsis_dims} for {len(shape)} dimensions"
        raise TensorIndexError(f"{rule}: {arg_text(input=input)}")
    basic: list[_BasicIndex] = []
    advanced = []
    dim = dropped = 0
    for item in items:
        count = _dims_consumed(item)
        if isinstance(item, int):
            basic.append(wrap_index(item, dim, input))
            dropped += 1
        elif isinstance(item, slice):
            basic.append(_span_of(item, shape[dim]))
        elif item is None:
            basic.append(None)
        elif isinstance(item, Tensor):
            if item.dtype in _MASKS:
                _check_mask(item, dim, input)
            else:
                item = checked_index(item, input, dim, allow_negative=True)
            first = len(basic) - dropped
            advanced.append(_TensorIndex(range(first, first + max(count, 1)), item))
            basic += _whole(shape[dim : dim + count]) if count else [None]
        else:
            count, ellipsis_dims = ellipsis_dims, 0
            basic += _whole(shape[dim : dim + count])
        dim += count
    return basic, advanced


def _sliced_view(view: View, basic: list[_BasicIndex]) -> View:
    shape, strides = [], []
    dim = shift = 0
    for index in basic:
        if index is None:
            shape.append(1)
            strides.append(view.shape[dim] * view.strides[dim] if dim < len(view.shape) else 1)
            continue
        stride = view.strides[dim]
        dim += 1
        if isinstance(index, int):
            shift += index * stride
        else:
            shift += index.start * stride
            shape.append(index.length)
            strides.append(stride * index.step)
    return view.restride((*shape, *view.shape[dim:]), (*strides, *view.strides[dim:]), shift)


def _slice(input: Tensor, basic: list[_BasicIndex]) -> Tensor:
    return subview("slice", input, lambda view: _sliced_view(view, basic))


def _selection(part: Tensor, advanced: list[_TensorIndex]) -> Selection:
    indices = [
        on_device_of(part, flat_nonzero(index)) if index.dtype in _MASKS else index
        for _, index in advanced
    ]
    return advanced_index(part._view.shape, [each.dims for each in advanced], indices)


def _getitem(input: Tensor, key: Any) -> Tensor:
    """Integers, slices, None and ... give a view; lists, index tensors and masks give a copy."""
    if isinstance(key, np.signedinteger):  # It has no key, and the same int does.
        return input[int(key)]
    basic, advanced = _parse(input, _normalize_key(key))
    if not advanced:
        return _slice(input, basic)
    part = _slice_or_self(input, basic)
    return read_selection("index", part, _selection(part, advanced))


def _slice_or_self(input: Tensor, basic: list[_BasicIndex]) -> Tensor:
    """`_slice` for kernels to work on. A slice of everything adds no node to the graph."""
    basic = [
        each._replace(length=int(each.length)) if type(each) is _Span else each for each in basic
    ]
    whole = basic == _whole(input._view.shape[: len(basic)])
    return input if whole else _slice(input, basic)


def _broadcastable(value: Tensor, shape: tuple[int, ...]) -> Tensor:
    """As in NumPy, leading sizes of 1 may be dropped."""
    extra = value.ndim - len(shape)
    if extra > 0 and value._view.shape[:extra] == (1,) * extra:
        value = value.view(value._view.shape[extra:])
    if not checks.broadcasts_to(value._view.shape, shape):
        raise checks.size_mismatch(f"the selection has size {size_text(shape)}", value=value)
    return value


def _assuming_masks_fit(
    part: Tensor, advanced: list[_TensorIndex], value: Tensor
) -> list[_TensorIndex]:
    """Replace each meta mask by an index, of a length with which `value` fits if there is one."""
    masks = [index.is_meta and index.dtype in _MASKS for _, index in advanced]
    if not any(masks):
        return advanced
    for count in (*value.shape, 1):
        assumed = [
            _TensorIndex(dims, index.new_empty(count, dtype=dtypes.int64) if is_mask else index)
            for (dims, index), is_mask in zip(advanced, masks, strict=True)
        ]
        with suppress(SizeError, TensorIndexError):
            _broadcastable(value, _selection(part, assumed).shape)
            break
    return assumed


def _index_put(part: Tensor, advanced: list[_TensorIndex], value: Any, accumulate: bool) -> None:
    single = not isinstance(value, Tensor) or not value.ndim
    (dims, index), *others = advanced
    one_mask = not others and index.dtype in _MASKS
    if single and one_mask and not accumulate and not is_logged(part._view.storage):
        # masked_fill_ needs no nonzero(), and so no synchronisation with the device.
        # But it counts as writing every element, which would invalidate a saved tensor.
        mask = on_device_of(part, index).bool()
        part.masked_fill_(mask.view(mask.shape + (1,) * (part.ndim - dims.stop)), value)
        return
    if single:
        value = as_fill_tensor(part, value)
    checks.same_type(input=part, value=value)
    selection = _selection(part, _assuming_masks_fit(part, advanced, value))
    value = _broadcastable(value, selection.shape)
    write_selection("index_put", part, selection, value, SUM if accumulate else None)


def _setitem(input: Tensor, key: Any, value: Any) -> None:
    """Write a number or a tensor, which broadcasts, to the elements that `key` selects."""
    if isinstance(value, list | tuple | np.ndarray):
        with_graph = isinstance(value, list | tuple) and tracked(*value)
        value = stack(list(value)) if with_graph else input.new_tensor(value)
    basic, advanced = _parse(input, _normalize_key(key))
    part = _slice_or_self(input, basic)
    if advanced:
        _index_put(part, advanced, value, accumulate=False)
    elif isinstance(value, Tensor) and value.ndim:
        part.copy_(_broadcastable(value, part._view.shape))
    else:
        part.fill_(value)


for _dunder, _name, _definition in (("get", "index", _getitem), ("set", "index_put", _setitem)):
    _form = make_operation(_name, _definition, replay=Replay.NUMBERS_VARY)
    publish_method([f"__{_dunder}item__"], _form)


@in_place_op
def index_put_(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    """input[indices] = values; with `accumulate`, repeated indices all add."""
    checks.tensor_list(indices, "indices")
    items = [each if each.ndim or each.dtype in _MASKS else each[None] for each in indices]
    basic, advanced = _parse(input, [_normalize_item(item) for item in items])
    _index_put(_slice_or_self(input, basic), advanced, values, accumulate)
    return input
