"""Hugging Face's safetensors files."""

from __future__ import annotations

import json
import os
import shutil
import struct
import tempfile
from typing import Any

from trepl.core import dtypes
from trepl.core.strides import contiguous_strides
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import primitives
from trepl.formats import arrays, binary, metadata
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.writer import SaveOptions
from trepl.formats.errors import FileFormatError, parsing

_METADATA_LIMIT = 50_000_000  # Bytes. The library refuses a much longer header.
_LENGTH = struct.Struct("<Q")  # Of the header.
_DTYPES = {
    "BOOL": dtypes.bool, "U8": dtypes.uint8, "I8": dtypes.int8, "I16": dtypes.int16,
    "I32": dtypes.int32, "I64": dtypes.int64, "F16": dtypes.float16, "BF16": dtypes.bfloat16,
    "F32": dtypes.float32, "F64": dtypes.float64, "U16": dtypes.uint16, "U32": dtypes.uint32,
    "U64": dtypes.uint64, "F8_E4M3": dtypes.float8_e4m3fn, "F8_E5M2": dtypes.float8_e5m2,
    "F8_E4M3FNUZ": dtypes.float8_e4m3fnuz, "F8_E5M2FNUZ": dtypes.float8_e5m2fnuz,
    "F8_E8M0": dtypes.float8_e8m0fnu,
}  # fmt: skip
_CODES = {element: code for code, element in _DTYPES.items()}


def read(file: File, path: str | None, restore: RestoreLocation, options: LoadOptions) -> Any:
    if path is not None:
        return _read_path(path, restore, options)
    with tempfile.TemporaryDirectory() as folder:  # The library opens only a path.
        with open(path := os.path.join(folder, "copy"), "wb") as copy:
            shutil.copyfileobj(file, copy)
        return _read_path(path, restore, options)


def _read_path(path: str, restore: RestoreLocation, options: LoadOptions) -> Any:
    from safetensors import SafetensorError, safe_open

    with parsing():
        try:
            with safe_open(path, "numpy", backend="pread") as opened:
                names, ours = opened.keys(), (opened.metadata() or {}).get("trepl", "")
        except SafetensorError as error:
            raise FileFormatError(f"the file is cut off or damaged ({error})") from None

    # The library has checked the header. It would not give NumPy the elements of a float8.
    def fetch(name: str) -> View:
        code, shape = header[name]["dtype"], tuple(header[name]["shape"])
        if code not in _DTYPES:
            raise FileFormatError(f"{code} values are not supported (those of {name!r})")
        start, end = header[name]["data_offsets"]
        file.seek(_LENGTH.size + length + start)
        storage = binary.read_into(binary.empty_storage(end - start), file)
        return binary.checked_view(storage, _DTYPES[code], shape, contiguous_strides(shape), 0)

    with open(path, "rb") as file:
        with parsing():
            (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
            header = json.loads(file.read(length))
        return arrays.read_value(ours, names, fetch, restore, options)


def write(tensors: object, file: File, options: SaveOptions) -> None:
    """The library would need all the data on the host at once, and leave its temporary files."""
    named = arrays.check_named_tensors(tensors, for_numpy=False)
    checks.require("__metadata__" not in named, "the name is reserved", name="__metadata__")
    in_order = list(named) == sorted(named)  # Its reader sorts the names.
    ours = arrays.write_metadata(tensors, named, options, _METADATA_LIMIT, always=not in_order)
    header: dict[str, Any] = {"__metadata__": {"format": "pt"} | ({"trepl": ours} if ours else {})}
    views, end = metadata.Views(), 0
    # The widest first, so that all are aligned.
    names = sorted(named, key=lambda name: (-views.of(named[name]).dtype.itemsize, name))
    for name in names:
        view = views.of(named[name])
        start, end = end, end + view.numel * view.dtype.itemsize
        code = _CODES[view.dtype]
        header[name] = {"dtype": code, "shape": view.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-len(text) % 8)
    file.write(_LENGTH.pack(len(text)) + text)
    for name in names:
        arrays.write_elements(primitives.to_host(views.of(named[name])), file)
