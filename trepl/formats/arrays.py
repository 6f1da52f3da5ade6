"""What the formats of dense arrays share: .npy, .npz and safetensors.

Their metadata is JSON: the pickle, and for each array its dtype, its shape and its position in one
of the pickle's storages. Other programs copy metadata along as they change a file's arrays, so it
is ignored once it no longer fits them.
"""

from __future__ import annotations

import base64
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.strides import contiguous_strides, memory_order, span
from trepl.core.view import Storage, View
from trepl.engine.tensor import Tensor, own_attributes, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.primitives import bytes_of
from trepl.formats import binary, metadata
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.writer import SaveOptions
from trepl.formats.errors import damaged, parsing

_METADATA_PREFIX = '{"trepl":1,'
_HINT = "save anything else as .pt"


def check_tensor(value: Any, name: str, for_numpy: bool) -> Any:
    if not (isinstance(value, Tensor) or is_pytorch_tensor(value) or metadata.is_array(value)):
        raise TensorTypeError(f"expected a tensor; {_HINT}: {name} is {type(value).__name__}")
    element = dtypes.BY_NAME.get(str(value.dtype).removeprefix("torch."))
    if for_numpy and element and element in dtypes.ML_DTYPES:
        rule = f"NumPy's files have no {element._name}; use float() or .safetensors"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}")
    return value


def check_named_tensors(tensors: object, for_numpy: bool) -> dict[str, Any]:
    rule = f"expected a dict of tensors by name; {_HINT}"
    if not isinstance(tensors, Mapping):
        raise TensorTypeError(f"{rule}: obj is {type(tensors).__name__}")
    for key in tensors:
        if not isinstance(key, str):
            raise TensorTypeError(f"{rule}: {arg_text(key=key)}")
    return {key: check_tensor(each, f"obj[{key!r}]", for_numpy) for key, each in tensors.items()}


def write_elements(array: NDArray[Any], file: File) -> None:
    """In row-major order, a chunk at a time."""
    bits = array.view(f"u{array.itemsize}")
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    for chunk in np.nditer(bits, flags, buffersize=binary.CHUNK_SIZE // array.itemsize, order="C"):
        file.write(chunk.tobytes())  # type: ignore[attr-defined]


def write_metadata(
    value: object, items: Mapping[str, Any], options: SaveOptions, limit: int, always: bool = False
) -> str:
    """The JSON for a value that consists of `items`. Unless `always`, a plain value gets none."""
    views = metadata.Views()
    given = {name: views.of(item) for name, item in items.items()}
    if not always and _is_plain(value, items, given):
        return ""
    packed = _compact(given)
    views.update({id(item): (item, packed[name]) for name, item in items.items()})
    try:
        pickled = metadata.write(value, options, views.reduce)
    except metadata.UNPICKLABLE as error:
        if isinstance(error, TensorError):
            raise
        metadata.warn_data_only(error)
        return ""
    keys = {storage: key for key, (storage, _) in enumerate(pickled.storages)}
    filled = {view.storage for view in packed.values()}
    if not filled <= keys.keys():
        metadata.warn_data_only(f"the pickle of a {type(value).__name__} does not hold its tensors")
        return ""
    fields = {
        "trepl": 1,
        "arrays": {
            name: [view.dtype._name, view.shape, keys[view.storage], view.strides, view.offset]
            for name, view in packed.items()
        },
        # A tensor's attribute may be another tensor, which is no array of the file.
        "storages": [
            each.nbytes if each in filled else _base64(primitives.to_host(bytes_of(each)).tobytes())
            for each in keys
        ],
        "pickle": _base64(pickled.content),
    }
    text = json.dumps(fields, separators=(",", ":"))
    if len(text) > limit:
        metadata.warn_data_only(
            f"the rest takes {len(text):,} bytes, and the format has {limit:,} for it"
        )
        return ""
    return text


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _is_plain(value: object, items: Mapping[str, Any], views: Mapping[str, View]) -> bool:
    return (
        type(value) in (dict, Tensor)
        and all(type(each) is Tensor for each in items.values())
        and not any(each.requires_grad or own_attributes(each) for each in items.values())
        and all(view.storage.backend is CPU for view in views.values())
        and all(view.strides == contiguous_strides(view.shape) for view in views.values())
        and len({view.storage for view in views.values()}) == len(views)
    )


def _compact(views: Mapping[str, View]) -> dict[str, View]:
    """The views on placeholders for their storages, without the parts that the file does not hold.

    Views that leave gaps, such as a column alone, are laid out as `clone` would.
    """
    groups: dict[tuple[Storage, dtype], list[View]] = defaultdict(list)
    for view in dict.fromkeys(views.values()):
        groups[view.storage, view.dtype].append(view)
    packed = {}
    for (storage, element), group in groups.items():
        nonempty = [view for view in group if view.numel]
        start = min((view.offset for view in nonempty), default=0)
        stop = max((view.offset + span(view.shape, view.strides) for view in nonempty), default=0)
        has_gaps = stop - start > sum(view.numel for view in nonempty)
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


def read_value(
    text: str,
    names: Iterable[str],
    fetch: Callable[[str], View],
    restore: RestoreLocation,
    options: LoadOptions,
    plain: Callable[[dict[str, Tensor]], Any] = dict,
) -> Any:
    """What the metadata describes. Without any that fits, `plain` of the tensors by name."""
    if text.startswith(_METADATA_PREFIX):
        with parsing():
            arrays = {name: fetch(name) for name in names}
            fields = json.loads(text)
            storages, content = _storages(fields, arrays), base64.b64decode(fields["pickle"])
        value = None if storages is None else metadata.read(content, storages, restore, options)
        if value is not None:
            return value
        fetch = lambda name: primitives.cloned(arrays.pop(name))  # noqa: E731 - Some may share.
    tensors = {}
    with parsing():
        for name in names:
            view = fetch(name)
            storage = restore(view.storage, "cpu")
            tensors[name] = wrap(View(storage, view.dtype, view.shape, view.strides))
    return plain(tensors)


def _storages(fields: dict[str, Any], arrays: dict[str, View]) -> list[Storage] | None:
    """The pickle's storages, on the CPU, or None if the metadata does not fit the arrays."""
    found = {name: [view.dtype._name, list(view.shape)] for name, view in arrays.items()}
    if found != {name: entry[:2] for name, entry in fields["arrays"].items()}:
        return None
    layouts: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, (_, _, key, *layout) in fields["arrays"].items():
        layouts[key][name] = layout
    storages = []
    for key, described in enumerate(fields["storages"]):
        if isinstance(described, str):
            content = np.frombuffer(base64.b64decode(described), "u1")
            storages.append(binary.storage_from(content.copy()))
        elif (shared := _shared_storage(described, layouts[key], arrays)) is not None:
            storages.append(shared)
        else:
            return None
    return storages


def _shared_storage(
    nbytes: int, layouts: dict[str, Any], arrays: dict[str, View]
) -> Storage | None:
    """One storage with the arrays laid out in it, unless they disagree where they overlap.

    They are moved there, so that only one storage at a time takes memory twice.
    """
    if not 0 <= nbytes <= sum(arrays[name].storage.nbytes for name in layouts):
        raise damaged("its note claims more bytes than its arrays have")

    def views_in(storage: Storage) -> dict[str, View]:
        return {
            name: binary.checked_view(storage, arrays[name].dtype, arrays[name].shape, *layout)
            for name, layout in layouts.items()
        }

    first = arrays[next(iter(layouts))]
    if len(layouts) == 1 and first.storage.nbytes == nbytes:
        [view] = views_in(first.storage).values()
        if view.strides == first.strides:
            return first.storage
    storage = binary.storage_from(np.zeros(nbytes, np.uint8))
    placed = views_in(storage)
    for name, view in placed.items():
        _bits(view)[...] = _bits(arrays[name])
    if not all(np.array_equal(_bits(view), _bits(arrays[name])) for name, view in placed.items()):
        return None
    arrays.update(placed)
    return storage


def _bits(view: View) -> NDArray[Any]:
    size = view.dtype.itemsize
    strides = [stride * size for stride in view.strides]
    return np.ndarray(view.shape, f"u{size}", view.storage.buffer, view.offset * size, strides)
