"""The .t7 files that Python saves: the object as Lua sees it, and then a note for Python."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from trepl.core import dtypes, view
from trepl.core.errors import TensorError
from trepl.formats import memory, notes
from trepl.formats.checkpoint.reading import Unpickling
from trepl.formats.checkpoint.tensors import TypedStorage
from trepl.formats.checkpoint.writing import Pickled, Pickling
from trepl.formats.errors import FileFormatError, damaged
from trepl.formats.memory import File, Placer
from trepl.formats.t7 import model, python
from trepl.formats.t7.model import Function, Object, Storage, Table, Value
from trepl.formats.t7.reader import OnlyForPython, Reader
from trepl.formats.t7.streams import BinaryStream, stream_for
from trepl.formats.t7.writer import Writer

_MARK = b"\x02\0\0\0\x0c\0\0\0trepl note 1"  # A string, to a reader that goes on.
# Any number serves as an object's index, and Lua starts at 1. This one announces a note.
_FIRST_INDEX = 1 << 30
_FRAMES_PER_LEVEL = 10


def _lua_storage(typed: TypedStorage) -> Storage:
    return Storage(typed._storage, typed.dtype)


_BUILDERS: notes.Builders = {
    "Record": python.Record,
    "KeyDict": python.KeyDict,
    "KeyList": python.KeyList,
    "storage_vector": python.storage_vector,
    "lua_storage": _lua_storage,
    "Function": Function,
    "Object": Object,
    "Table": Table,
}


class _Checksummed:
    def __init__(self, file: File) -> None:
        self._file, self.crc = file, 0

    def write(self, content: bytes) -> None:
        self.crc = zlib.crc32(content, self.crc)
        self._file.write(content)


def write(value: object, file: File, how: Pickling) -> None:
    views = notes.Views()

    def reduce(each: Any) -> Any:
        if whole := python.bare_storage(each):
            return python.storage_vector, (whole,)
        if isinstance(each, Storage):
            return _lua_storage, (TypedStorage(each.memory, each.element),)
        return views.reduce(each)

    refusal = None
    try:
        for_lua, containers = python.from_python(value, views)
    except python.NotForLua as error:
        refusal, containers = error, 0
        for_lua = Object(f"{model.ONLY_FOR_PYTHON}: {error}", content=lambda writer: None)
    try:
        note = _however_deep(lambda: notes.write(value, how, reduce, _BUILDERS), containers)
    except notes.UNPICKLABLE as error:
        if refusal or isinstance(error, TensorError):
            raise
        notes.go_without(error)
        Writer(BinaryStream(file)).write(for_lua)
        return
    summed: Any = _Checksummed(file)
    writer = Writer(BinaryStream(summed), first_index=_FIRST_INDEX)
    writer.write(for_lua)
    crc = summed.crc
    file.write(_MARK)
    writer.write(float(crc))
    pickle = memory.storage_on(np.frombuffer(note.content, np.uint8)), dtypes.uint8
    parts = [python.storage_for_lua(*part) for part in (pickle, *note.storages)]
    writer.write(Table([(float(key), part) for key, part in enumerate(parts, 1)]))


def _however_deep(pickle: Callable[[], Pickled], levels: int) -> Pickled:
    """Lua's graphs nest beyond Python's limit. The pickler is in Python, so it needs no C stack."""
    with suppress(RecursionError):
        return pickle()
    sys.setrecursionlimit(sys.getrecursionlimit() + levels * _FRAMES_PER_LEVEL)
    try:
        return pickle()
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - levels * _FRAMES_PER_LEVEL)


def read(file: File, head: bytes, place: Placer, how: Unpickling) -> tuple[Any, bool]:
    """The object, from its note if it has one, and whether it has."""
    start = file.tell()
    announced = head[0] > model.STRING and head[4:8] == _FIRST_INDEX.to_bytes(4, "little")
    # The note knows the devices better.
    reader = Reader(stream_for(file), (lambda storage, _: storage) if announced else place)
    try:
        for_lua = reader.read()
    except OnlyForPython:
        if not announced:
            raise
    end = file.tell()
    if announced:
        memory.check_claim(len(_MARK), memory.bytes_left(file))
    if file.read(len(_MARK)) == _MARK and reader.read() == _crc(file, start, end):
        content, *storages = _parts(reader.read())
        return notes.read(content.buffer.tobytes(), storages, place, how, _BUILDERS), True
    if announced:
        raise FileFormatError("the file is damaged, or was changed in place after Python saved it")
    file.seek(end)
    return python.to_python(for_lua), False


def _crc(file: File, start: int, end: int) -> int:
    position, crc = file.tell(), 0
    file.seek(start)
    for offset in range(start, end, memory.PIECE):
        crc = zlib.crc32(file.read(min(memory.PIECE, end - offset)), crc)
    file.seek(position)
    return crc


def _parts(table: Value) -> list[view.Storage]:
    parts = [part for _, part in table.pairs] if isinstance(table, Table) else []
    storages = [part.memory for part in parts if isinstance(part, Storage)]
    if not storages or len(storages) != len(parts):
        raise damaged("its note lacks its storages")
    return storages
