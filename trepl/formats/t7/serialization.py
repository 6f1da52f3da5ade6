"""The .t7 files that Python saves: the object as Lua sees it, and then metadata for Python."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from trepl.core import dtypes, view
from trepl.core.errors import TensorError
from trepl.formats import binary, metadata
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.tensors import TypedStorage
from trepl.formats.checkpoint.writer import Pickled, SaveOptions
from trepl.formats.errors import FileFormatError, damaged
from trepl.formats.t7 import model, python
from trepl.formats.t7.model import Function, Object, Storage, Table, Value
from trepl.formats.t7.reader import OnlyForPython, Reader
from trepl.formats.t7.streams import BinaryStream, stream_for
from trepl.formats.t7.writer import Writer

_METADATA_MAGIC = b"\x02\0\0\0\x0c\0\0\0trepl note 1"  # To Lua, a string object.
# Any number serves as an object's index, and Lua starts at 1. This one announces metadata.
_FIRST_INDEX = 1 << 30
_FRAMES_PER_LEVEL = 10


def _lua_storage(typed: TypedStorage) -> Storage:
    return Storage(typed._storage, typed.dtype)


_BUILDERS: metadata.Builders = {
    "Record": python.Record,
    "KeyDict": python.KeyDict,
    "KeyList": python.KeyList,
    "storage_vector": python.storage_vector,
    "lua_storage": _lua_storage,
    "Function": Function,
    "Object": Object,
    "Table": Table,
}


class _ChecksumWriter:
    def __init__(self, file: File) -> None:
        self._file, self.crc = file, 0

    def write(self, content: bytes) -> None:
        self.crc = zlib.crc32(content, self.crc)
        self._file.write(content)


def write(value: object, file: File, options: SaveOptions) -> None:
    views = metadata.Views()

    def reduce(each: Any) -> Any:
        if whole := python.bare_storage(each):
            return python.storage_vector, (whole,)
        if isinstance(each, Storage):
            return _lua_storage, (TypedStorage(each.memory, each.element),)
        return views.reduce(each)

    lua_error = None
    try:
        for_lua, containers = python.from_python(value, views)
    except python.NotForLua as error:
        lua_error, containers = error, 0
        for_lua = Object(f"{model.ONLY_FOR_PYTHON}: {error}", content=lambda writer: None)
    try:
        pickled = _with_raised_recursion_limit(
            lambda: metadata.write(value, options, reduce, _BUILDERS), containers
        )
    except metadata.UNPICKLABLE as error:
        if lua_error or isinstance(error, TensorError):
            raise
        metadata.warn_data_only(error)
        Writer(BinaryStream(file)).write(for_lua)
        return
    checksummed: Any = _ChecksumWriter(file)
    writer = Writer(BinaryStream(checksummed), first_index=_FIRST_INDEX)
    writer.write(for_lua)
    file.write(_METADATA_MAGIC)
    writer.write(float(checksummed.crc))
    pickle = binary.storage_from(np.frombuffer(pickled.content, np.uint8)), dtypes.uint8
    parts = [python.storage_for_lua(*part) for part in (pickle, *pickled.storages)]
    writer.write(Table([(float(key), part) for key, part in enumerate(parts, 1)]))


def _with_raised_recursion_limit(pickle: Callable[[], Pickled], levels: int) -> Pickled:
    """Lua's graphs nest beyond Python's limit. The pickler is in Python, so it needs no C stack."""
    with suppress(RecursionError):
        return pickle()
    sys.setrecursionlimit(sys.getrecursionlimit() + levels * _FRAMES_PER_LEVEL)
    try:
        return pickle()
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - levels * _FRAMES_PER_LEVEL)


def read(
    file: File, head: bytes, restore: RestoreLocation, options: LoadOptions
) -> tuple[Any, bool]:
    """The object, and whether it came from metadata."""
    start = file.tell()
    has_metadata = head[0] > model.STRING and head[4:8] == _FIRST_INDEX.to_bytes(4, "little")
    # If there is metadata, that names the devices.
    reader = Reader(stream_for(file), (lambda storage, _: storage) if has_metadata else restore)
    try:
        for_lua = reader.read()
    except OnlyForPython:
        if not has_metadata:
            raise
    end = file.tell()
    if has_metadata:
        binary.check_size(len(_METADATA_MAGIC), binary.bytes_left(file))
    has_magic = file.read(len(_METADATA_MAGIC)) == _METADATA_MAGIC
    if has_magic and reader.read() == _crc(file, start, end):
        content, *storages = _metadata_storages(reader.read())
        return metadata.read(content.buffer.tobytes(), storages, restore, options, _BUILDERS), True
    if has_metadata:
        raise FileFormatError("the file is damaged, or was changed in place after Python saved it")
    file.seek(end)
    return python.to_python(for_lua), False


def _crc(file: File, start: int, end: int) -> int:
    position, crc = file.tell(), 0
    file.seek(start)
    for offset in range(start, end, binary.CHUNK_SIZE):
        crc = zlib.crc32(file.read(min(binary.CHUNK_SIZE, end - offset)), crc)
    file.seek(position)
    return crc


def _metadata_storages(table: Value) -> list[view.Storage]:
    parts = [part for _, part in table.pairs] if isinstance(table, Table) else []
    storages = [part.memory for part in parts if isinstance(part, Storage)]
    if not storages or len(storages) != len(parts):
        raise damaged("its note lacks its storages")
    return storages
