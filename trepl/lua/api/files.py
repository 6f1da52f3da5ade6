"""The bytes under torch.DiskFile and torch.MemoryFile, and the nodes of a .t7 file.

packages/torch/serialization.lua walks Lua's values, since only Lua can tell its tables apart.
"""

import io
from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any

from trepl.core.dtypes import dtype
from trepl.core.view import Storage as Memory
from trepl.engine.tensor import primitives
from trepl.engine.tensor.backends import CPU
from trepl.formats import t7
from trepl.formats.atomic import replacing
from trepl.formats.errors import naming_file
from trepl.lua.api.memory import copy, pressure
from trepl.lua.api.parameters import integer
from trepl.lua.api.storages import get_bytes, set_bytes, tensor_of_table
from trepl.lua.api.types import CHAR, TYPE_OF, Storage, described, type_named
from trepl.lua.bridge import to_string, to_text
from trepl.lua.errors import ArgError

_MODES = {"r": "rb", "w": "wb", "rw": "r+b"}


def _checked_callback(callback: Callable[..., Any]) -> Callable[..., bool]:
    """Wrap a Lua callback that returns a flag or an error message, so that the message raises."""

    def call(*arguments: Any) -> bool:
        outcome = callback(*arguments)
        if isinstance(outcome, bytes):
            raise ArgError(to_text(outcome))
        return bool(outcome)

    return call


class _Channel:
    """An open file, with its .t7 reader and writer."""

    def __init__(self, file: Any, read_custom: Callable[..., Any]) -> None:
        self.file, self.big_endian = file, False
        self.stream: t7.Stream = t7.AsciiStream(file)
        self.reader = t7.Reader(self.stream, read_custom=_checked_callback(read_custom))
        self.writer = t7.Writer(self.stream)
        self.storages: dict[t7.Storage, Storage] = {}

    def in_file_byte_order(self, memory: Memory, element: dtype) -> Memory:
        """The bytes of each element reversed, if the file's order is not ours."""
        if not self.big_endian or isinstance(self.stream, t7.AsciiStream):
            return memory
        values = primitives.to_host(Storage(memory, TYPE_OF[element, "cpu"]).elements._view)
        return primitives.from_host(values.byteswap(), element, CPU).storage

    def number_stream(self, element: dtype) -> t7.Stream:
        """Numbers as words may come from any text file: one with a BOM, or no last newline."""
        if isinstance(self.stream, t7.BinaryStream) or element.itemsize == 1:
            return self.stream
        if self.file.tell() == 0 and self.file.read(len(BOM_UTF8)) != BOM_UTF8:
            self.file.seek(0)
        return t7.AsciiStream(self.file, any_text=True)

    def to_lua(self, value: t7.Value) -> Any:
        if not isinstance(value, t7.Storage):
            return value
        kind = TYPE_OF[value.element, value.memory.backend.device.type]
        pressure.add(value.memory.nbytes)
        return self.storages.setdefault(value, Storage(value.memory, kind))


def _to_t7(value: Any) -> Any:
    if isinstance(value, Storage):
        memory = value.memory if value.length is None else value.elements.clone()._view.storage
        return t7.Storage(memory, value.type.dtype)
    return to_string(value) if isinstance(value, str) else value


def on_disk(path: str, mode: str, read_custom: Callable[..., Any]) -> _Channel:
    if mode == "rw":
        open(path, "ab").close()
    return _Channel(open(path, _MODES[mode]), read_custom)


def in_memory(content: str | Storage, read_custom: Callable[..., Any]) -> _Channel:
    """A memory file's storage ends in a NUL, which is no part of the file."""
    if isinstance(content, str):
        return _Channel(io.BytesIO(to_string(content)), read_custom)
    return _Channel(io.BytesIO(get_bytes(content).removesuffix(b"\0")), read_custom)


def storage(channel: _Channel) -> Storage:
    return set_bytes(Storage.under(CHAR.empty()), content(channel) + b"\0")


def content(channel: _Channel) -> bytes:
    return channel.file.getvalue()  # type: ignore[no-any-return]


def saving(path: str, write: Callable[[_Channel], Any]) -> None:
    """The file at `path` is replaced only once `write` has succeeded."""
    with replacing(path) as draft, draft.open("wb") as file:
        _checked_callback(write)(_Channel(file, lambda _: False))


def set_format(channel: _Channel, binary: bool, long_size: int, big_endian: bool) -> None:
    file, channel.big_endian = channel.file, big_endian
    stream = t7.BinaryStream(file, long_size) if binary else t7.AsciiStream(file)
    channel.stream = channel.reader.stream = channel.writer.stream = stream


def holds_binary(channel: _Channel) -> bool:
    return isinstance(t7.stream_for(channel.file), t7.BinaryStream)


def seek(channel: _Channel, position: Any = None) -> None:
    """To a position that counts from 1, or to the end."""
    before, end = channel.file.tell(), channel.file.seek(0, io.SEEK_END)
    target = end if position is None else integer(position) - 1
    channel.file.seek(target if 0 <= target <= end else before)
    if not 0 <= target <= end:
        raise ArgError(f"position {position} is out of range for a file of {end} bytes")


def position(channel: _Channel) -> int:
    return int(channel.file.tell()) + 1


def flush(channel: _Channel) -> None:
    channel.file.flush()


def close(channel: _Channel) -> None:
    channel.file.close()


def read_text(channel: _Channel, whole: bool) -> bytes:
    text: bytes = channel.file.read() if whole else channel.file.readline()
    if not text:
        raise ArgError("the file is at its end")
    return text if whole else text.removesuffix(b"\n")


def write_text(channel: _Channel, text: str) -> int:
    return int(channel.file.write(to_string(text)))


def read_numbers(channel: _Channel, type_name: str, wanted: Any = None) -> Any:
    """One number; or a new storage of `wanted` of them; or, into a storage, their count."""
    kind = type_named(type_name)
    count = len(wanted) if isinstance(wanted, Storage) else 1 if wanted is None else integer(wanted)
    memory = channel.number_stream(kind.dtype).read_storage(kind.dtype, count)
    pressure.add(memory.nbytes)
    numbers = Storage(channel.in_file_byte_order(memory, kind.dtype), kind)
    if isinstance(wanted, Storage):
        return len(copy(wanted.elements, numbers.elements))
    return numbers.elements.item() if wanted is None else numbers


def write_numbers(channel: _Channel, type_name: str, values: Any, spaced: bool) -> int:
    kind = type_named(type_name)
    if not isinstance(values, Storage):
        values = Storage.under(tensor_of_table([values], kind))
    if values.type is not kind:
        raise ArgError(f"expected a number or a {kind.storage_name}: got {described(values)}")
    memory = channel.in_file_byte_order(_to_t7(values).memory, kind.dtype)
    if spaced or isinstance(channel.stream, t7.BinaryStream):
        channel.stream.write_storage(kind.dtype, memory)
    else:
        t7.AsciiStream(text := io.BytesIO()).write_storage(kind.dtype, memory)
        channel.file.write(text.getvalue()[:-1])
    return len(values)


def read_node(channel: _Channel) -> Any:
    with naming_file("", repr(getattr(channel.file, "name", "in memory"))):
        return channel.to_lua(channel.reader.read())


def write_node(channel: _Channel, value: Any, referenced: bool) -> None:
    channel.writer.referenced = referenced
    channel.writer.write(_to_t7(value))


def inspect(node: Any) -> tuple[Any, ...]:
    """A node's kind, then its class and version, or its bytecode, upvalues and their layout."""
    if isinstance(node, t7.Function):
        return "function", node.bytecode, node.upvalues, node.tag == t7.model.FUNCTION
    return ("object", node.class_name, node.version) if isinstance(node, t7.Object) else ("table",)


def entries(channel: _Channel, node: Any, skipped: int) -> list[Any]:
    """Keys and values in turn, of a table or of an object's fields, as far as they are read."""
    table = node.content if isinstance(node, t7.Object) else node
    pairs = table.pairs if isinstance(table, t7.Table) else []
    return [channel.to_lua(each) for pair in pairs[skipped // 2 :] for each in pair]


def new_table() -> t7.Table:
    return t7.Table()


def put(table: t7.Table, key: Any, value: Any) -> None:
    table.pairs.append((_to_t7(key), _to_t7(value)))


def new_object(class_name: str, version: int, fields_or_write: Any) -> t7.Object:
    if isinstance(fields_or_write, t7.Table):
        return t7.Object(class_name, version, fields_or_write)
    return t7.Object(class_name, version, _checked_callback(fields_or_write))


def new_function(bytecode: str, upvalues: t7.Table) -> t7.Function:
    return t7.Function(to_string(bytecode), upvalues)
