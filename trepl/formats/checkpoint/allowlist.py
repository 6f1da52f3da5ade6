"""The names that a checkpoint may use while `weights_only` is on."""

from __future__ import annotations

import re
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from trepl.core import dtypes
from trepl.core.devices import device
from trepl.engine.ops.creation.typed_constructors import TYPES
from trepl.engine.tensor import Tensor, memory_format
from trepl.engine.tensor.size import Size
from trepl.formats.checkpoint import names, tensors
from trepl.formats.errors import FileFormatError, damaged
from trepl.torch.nn.parameter import Parameter

# A class or function of the user's choice, perhaps with the name that files know it by.
Trusted = Callable[..., Any] | tuple[Callable[..., Any], str]

_MAX_KEY_PARTS = 256
_UNSUPPORTED_TENSORS = r"torch\.(_utils\._rebuild\w+|\w+Storage|(u?int|float|complex|bits)\d\w*)"


def check_key(key: object) -> object:
    """Refuse a large key: hashing a tuple recurses in C, and shared tuples make it exponential."""
    parts = [key]
    for part in parts:
        if isinstance(part, tuple | frozenset):
            parts += part
        if len(parts) > _MAX_KEY_PARTS:
            raise FileFormatError(f"a key has more than {_MAX_KEY_PARTS} parts")
    return key


def _require_list(items: object) -> Iterable[Any]:
    """Not just any iterable: an expanded tensor can have any number of rows at no cost."""
    if not isinstance(items, list | tuple):
        raise damaged("expected a list")
    return items


def _keys(items: object) -> Iterable[Any]:
    return map(check_key, _require_list(items))


def _ordered_dict(pairs: object = ()) -> OrderedDict[Any, Any]:
    return OrderedDict(
        (check_key(key), value) for key, value in map(_require_list, _require_list(pairs))
    )


def _bytes(text: str = "", encoding: str = "latin1") -> bytes:
    if encoding not in ("latin1", "latin-1"):
        raise damaged("expected bytes in Latin-1")
    return str.encode(text, encoding)


def _bytearray(content: Any = b"", *encoding: str) -> bytearray:
    return bytearray(_bytes(content, *encoding) if encoding else b"".join([content]))


def _layout(name: object) -> memory_format.Layout:
    if name != "torch.strided":
        raise FileFormatError("sparse tensors are not supported")
    return memory_format.strided


def _device(kind: object, index: object = None) -> device:
    if not isinstance(kind, str) or not isinstance(index, int | None):
        raise damaged("expected the name of a device")
    return device(kind, index)


# What a file may call, and what runs in its place: none allocates a size that the file states.
BUILDERS: dict[Any, Callable[..., Any]] = {
    OrderedDict: _ordered_dict,
    Counter: lambda counts: Counter(dict.copy(counts)),
    set: lambda items=(): set(_keys(items)),
    frozenset: lambda items=(): frozenset(_keys(items)),
    bytes: _bytes,
    bytearray: _bytearray,
    complex: complex,
    str: str.__str__,
    Size: lambda sizes: Size(_require_list(sizes)),
    device: _device,
    _layout: _layout,
    **{each: each for each in tensors.REBUILDERS.values()},
}

PYTORCH_NAMES: dict[tuple[str, str], Any] = {
    **tensors.REBUILDERS,
    **tensors.STORAGE_KINDS,
    **{("torch", name): each for name, each in dtypes.BY_NAME.items()},
    **{
        ("torch.cuda" if on_gpu else "torch", f"{each._torch7_name}Tensor"): kind
        for (each, on_gpu), kind in TYPES.items()
    },
    ("torch", "Size"): Size,
    ("torch", "Tensor"): Tensor,
    ("torch", "device"): device,
    ("torch.nn.parameter", "Parameter"): Parameter,
    ("torch.serialization", "_get_layout"): _layout,
    ("torch.torch_version", "TorchVersion"): str,
}

_NAMES = PYTORCH_NAMES | {
    ("_codecs", "encode"): bytes,
    **{
        (each.__module__, each.__name__): each
        for each in (OrderedDict, Counter, set, frozenset, bytes, bytearray, complex)
    },
}


def _has_name(entry: Trusted, module: str, name: str) -> bool:
    if isinstance(entry, tuple):
        return entry[1] == f"{module}.{name}"
    if ours := names.pytorch_name(entry):  # PyTorch's own path to it may be longer.
        return ours[1] == name and f"{module}.".startswith(f"{ours[0]}.")
    return (entry.__module__, entry.__qualname__) == (module, name)


def unwrap(entry: Trusted) -> Callable[..., Any]:
    return entry[0] if isinstance(entry, tuple) else entry


def find(module: str, name: str, trusted: Sequence[Trusted]) -> Any:
    """It imports nothing, since importing runs code."""
    module = "builtins" if module == "__builtin__" else module
    if (module, name) in _NAMES:
        return _NAMES[module, name]
    for entry in trusted:
        if _has_name(entry, module, name):
            return unwrap(entry)
    if re.fullmatch(_UNSUPPORTED_TENSORS, f"{module}.{name}"):
        raise names.unsupported_name(module, name)
    raise FileFormatError(
        f"weights_only refuses {f'{module}.{name}'!r:.200}, which could run code; if you trust the"
        " file, pass weights_only=False or use torch.serialization.add_safe_globals"
    )
