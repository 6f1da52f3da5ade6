"""The note of a file of dense arrays: .npy, .npz or safetensors.

It is JSON: the pickle, and for each array its dtype, its shape and its place in a storage of the
pickle's. Other programs copy a file's metadata along as they change its arrays, so a note that no
longer fits them is ignored.
"""

from __future__ import annotations

import base64
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core.dtypes import dtype
from trepl.core.errors import TensorError
from trepl.core.strides import contiguous_strides, memory_order, span
from trepl.core.view import Storage, View
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.primitives import bytes_of
from trepl.engine.tensor.tensor import own_attributes
from trepl.formats import memory, notes
from trepl.formats.checkpoint.reading import Unpickling
from trepl.formats.checkpoint.writing import Pickling
from trepl.formats.errors import damaged, parsing
from trepl.formats.memory import Placer

_START = '{"trepl":1,'


def write(
    value: object, items: Mapping[str, Any], how: Pickling, room: int, needed: bool = False
) -> str:
    """The note on a value that consists of `items`. Unless `needed`, a plain value gets none."""
    views = notes.Views()
    given = {name: views.of(item) for name, item in items.items()}
    if not needed and _is_plain(value, items, given):
        return ""
    packed = _packed(given)
    views.update({id(item): (item, packed[name]) for name, item in items.items()})
    try:
        pickled = notes.write(value, how, views.reduce)
    except notes.UNPICKLABLE as error:
        if isinstance(error, TensorError):
            raise
        notes.go_without(error)
        return ""
    keys = {storage: key for key, (storage, _) in enumerate(pickled.storages)}
    filled = {view.storage for view in packed.values()}
    if not filled <= keys.keys():
        notes.go_without(f"the pickle of a {type(value).__name__} does not hold its tensors")
        return ""
    note = {
        "trepl": 1,
        "arrays": {
            name: [view.dtype._name, view.shape, keys[view.storage], view.strides, view.offset]
            for name, view in packed.items()
        },
        # A tensor's attribute may be another tensor, which is no array of the file.
        "storages": [
            each.nbytes if each in filled else _text(primitives.to_host(bytes_of(each)).tobytes())
            for each in keys
        ],
        "pickle": _text(pickled.content),
    }
    text = json.dumps(note, separators=(",", ":"))
    if len(text) > room:
        notes.go_without(f"the rest takes {len(text):,} bytes, and the format has {room:,} for it")
        return ""
    return text


def _text(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _is_plain(value: object, items: Mapping[str, Any], views: Mapping[str, View]) -> bool:
    return (
        type(value) in (dict, Tensor)
        and all(type(each) is Tensor for each in items.values())
        and not any(each.requires_grad or own_attributes(each) for each in items.values())
        and all(view.storage.backend is CPU and _is_row_major(view) for view in views.values())
        and len({view.storage for view in views.values()}) == len(views)
    )


def _is_row_major(view: View) -> bool:
    return view.strides == contiguous_strides(view.shape)


def _packed(views: Mapping[str, View]) -> dict[str, View]:
    """The views on stand-ins for their storages, without the parts that the file does not hold.

    Views that leave gaps, such as a column alone, are laid out as `clone` would.
    """
    groups: dict[tuple[Storage, dtype], list[View]] = defaultdict(list)
    for view in dict.fromkeys(views.values()):
        groups[view.storage, view.dtype].append(view)
    packed = {}
    for (storage, element), group in groups.items():
        shown = [view for view in group if view.numel]
        start = min((view.offset for view in shown), default=0)
        stop = max((view.offset + span(view.shape, view.strides) for view in shown), default=0)
        has_gaps = stop - start > sum(view.numel for view in shown)
        shared = Storage(storage.backend, None, (stop - start) * element.itemsize)
        for view in group:
            if has_gaps:
                own = Storage(storage.backend, None, view.numel * element.itemsize)
                packed[view] = View(own, element, view.shape, _dense_strides(view))
            else:
                offset = view.offset - start if view.numel else 0
                packed[view] = View(shared, element, view.shape, view.strides, offset)
    return {name: packed[view] for name, view in views.items()}


def _dense_strides(view: View) -> tuple[int, ...]:
    order = memory_order(view.strides)
    strides = contiguous_strides(tuple(view.shape[dim] for dim in order))
    return tuple(strides[order.index(dim)] for dim in range(len(order)))


def is_note(text: str) -> bool:
    return text.startswith(_START)


def read(note: str, arrays: dict[str, View], place: Placer, how: Unpickling) -> Any:
    """The value that a note describes, or None if it does not fit the arrays (on the CPU)."""
    with parsing():
        fields = json.loads(note)
        storages, content = _storages(fields, arrays), base64.b64decode(fields["pickle"])
    return None if storages is None else notes.read(content, storages, place, how)


def _storages(fields: dict[str, Any], arrays: dict[str, View]) -> list[Storage] | None:
    found = {name: [view.dtype._name, list(view.shape)] for name, view in arrays.items()}
    if found != {name: entry[:2] for name, entry in fields["arrays"].items()}:
        return None
    layouts: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, (_, _, key, *layout) in fields["arrays"].items():
        layouts[key][name] = layout
    storages = []
    for key, described in enumerate(fields["storages"]):
        if isinstance(described, str):
            storage = memory.storage_on(np.frombuffer(base64.b64decode(described), "u1").copy())
        elif (gathered := _gathered(described, layouts[key], arrays)) is not None:
            storage = gathered
        else:
            return None
        storages.append(storage)
    return storages


def _gathered(nbytes: int, layouts: dict[str, Any], arrays: dict[str, View]) -> Storage | None:
    """One storage with the arrays laid out in it, unless they disagree where they overlap.

    They are moved there, so that only one storage at a time takes memory twice.
    """
    if not 0 <= nbytes <= sum(arrays[name].storage.nbytes for name in layouts):
        raise damaged("its note claims more bytes than its arrays have")

    def windows(storage: Storage) -> dict[str, View]:
        return {
            name: memory.window(storage, arrays[name].dtype, arrays[name].shape, *layout)
            for name, layout in layouts.items()
        }

    first = arrays[next(iter(layouts))]
    if len(layouts) == 1 and first.storage.nbytes == nbytes:
        [window] = windows(first.storage).values()
        if window.strides == first.strides:
            return first.storage
    storage = memory.storage_on(np.zeros(nbytes, np.uint8))
    placed = windows(storage)
    for name, window in placed.items():
        _bits(window)[...] = _bits(arrays[name])
    if not all(np.array_equal(_bits(view), _bits(arrays[name])) for name, view in placed.items()):
        return None
    arrays.update(placed)
    return storage


def _bits(view: View) -> NDArray[Any]:
    size = view.dtype.itemsize
    strides = [stride * size for stride in view.strides]
    return np.ndarray(view.shape, f"u{size}", view.storage.buffer, view.offset * size, strides)
