"""Torch7's .t7 files. `model` is a file's objects; `python` turns those into dicts and lists."""

from trepl.formats.t7.model import Function, Object, Storage, Table, Value
from trepl.formats.t7.reader import Reader
from trepl.formats.t7.streams import AsciiStream, BinaryStream, Stream, is_start, stream_for
from trepl.formats.t7.writer import Writer

__all__ = [
    "AsciiStream",
    "BinaryStream",
    "Function",
    "Object",
    "Reader",
    "Storage",
    "Stream",
    "Table",
    "Value",
    "Writer",
    "is_start",
    "stream_for",
]
