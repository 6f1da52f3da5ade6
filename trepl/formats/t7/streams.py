"""Numbers and bytes in Torch7's two modes, over a seekable binary file."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.view import Storage
from trepl.formats import binary
from trepl.formats.binary import File
from trepl.formats.errors import FileFormatError, damaged

_MAX_TOKEN_LENGTH = 256
_TOKENS_PER_READ = 1 << 13


class BinaryStream:
    """Little-endian. A `long` has 4 bytes in the files of 32-bit machines."""

    def __init__(self, file: File, long_size: int = 8) -> None:
        self.file = file
        self._short_longs = long_size == 4
        self._codes = {dtypes.int32: "i", dtypes.float64: "d"}
        self._codes[dtypes.int64] = "i" if self._short_longs else "q"

    def read_numbers(self, element: dtype, count: int) -> Sequence[Any]:
        """A few of int32, int64 or float64."""
        layout = f"<{count}{self._codes[element]}"
        return struct.unpack(layout, binary.read_bytes(self.file, struct.calcsize(layout)))

    def write_numbers(self, element: dtype, *numbers: float) -> None:
        self.file.write(struct.pack(f"<{len(numbers)}{self._codes[element]}", *numbers))

    def read_bytes(self, count: int) -> bytes:
        return binary.read_bytes(self.file, count)

    def write_bytes(self, content: bytes) -> None:
        self.file.write(content)

    def read_storage(self, element: dtype, count: int) -> Storage:
        if element is dtypes.int64 and self._short_longs:
            narrow = self.read_storage(dtypes.int32, count).buffer.view(np.int32)
            return binary.storage_from(narrow.astype(np.int64))
        binary.check_size(count * element.itemsize, binary.bytes_left(self.file))
        return binary.read_into(binary.empty_storage(count * element.itemsize), self.file)

    def write_storage(self, element: dtype, storage: Storage) -> None:
        narrows = element is dtypes.int64 and self._short_longs
        for chunk in binary.chunks(storage, element):
            self.file.write((chunk.astype(np.int32) if narrows else chunk).tobytes())


class AsciiStream:
    """Numbers are text, bytes are raw, and a newline follows each run of either.

    So a number at the very end of a file is cut off, unless the file is `any_text`.
    """

    def __init__(self, file: File, any_text: bool = False) -> None:
        self.file, self._any_text = file, any_text

    def read_numbers(self, element: dtype, count: int) -> Sequence[Any]:
        return [number for batch in self._batches(element, count) for number in batch]

    def write_numbers(self, element: dtype, *numbers: float) -> None:
        self._write_line([_format_numbers(element, numbers)] if numbers else [], b"")

    def read_bytes(self, count: int) -> bytes:
        content = binary.read_bytes(self.file, count)
        self._end_line(count)
        return content

    def write_bytes(self, content: bytes) -> None:
        self._write_line([content] if content else [], b"")

    def read_storage(self, element: dtype, count: int) -> Storage:
        if element.itemsize == 1:
            storage = BinaryStream(self.file).read_storage(element, count)
            self._end_line(count)
            return storage
        binary.check_size(count and 2 * count - 1, binary.bytes_left(self.file))
        storage = binary.empty_storage(count * element.itemsize)
        values: NDArray[Any] = storage.buffer.view(element._numpy)
        for batch in self._batches(element, count):
            with np.errstate(over="ignore"):
                values[: len(batch)] = batch
            values = values[len(batch) :]
        return storage

    def write_storage(self, element: dtype, storage: Storage) -> None:
        chunks = binary.chunks(storage, element)
        if element.itemsize == 1:
            self._write_line((chunk.tobytes() for chunk in chunks), b"")
        else:
            self._write_line((_format_numbers(element, chunk.tolist()) for chunk in chunks), b" ")

    def _write_line(self, parts: Iterable[bytes], separator: bytes) -> None:
        started = False
        for part in parts:
            self.file.write(separator + part if started else part)
            started = True
        if started:
            self.file.write(b"\n")

    def _end_line(self, count: int) -> None:
        if count and self.file.read(1) not in (b"\n", b""):
            self.file.seek(-1, os.SEEK_CUR)

    def _batches(self, element: dtype, count: int) -> Iterator[list[Any]]:
        parse = float if element.is_floating_point else int
        left = count
        while left:
            tokens = self._tokens(min(left, _TOKENS_PER_READ))
            left -= len(tokens)
            yield list(map(parse, tokens))
        self._end_line(count)

    def _tokens(self, limit: int) -> list[bytes]:
        """At least one token. The file is left just after the last."""
        wanted = 16 * limit + _MAX_TOKEN_LENGTH
        block = self.file.read(wanted)
        tokens = block.split(None, limit)
        is_complete = block[-1:].isspace() or (self._any_text and len(block) < wanted)
        unfinished = len(tokens) > limit or (tokens and not is_complete)
        end = len(block) - len(tokens.pop()) if unfinished else len(block)
        if not tokens and len(block) < wanted:
            raise FileFormatError("the file is cut off (a number is missing)")
        if not tokens:
            raise damaged("expected a number")
        self.file.seek(len(block[:end].rstrip()) - len(block), os.SEEK_CUR)
        return tokens


def _format_numbers(element: dtype, numbers: Iterable[float]) -> bytes:
    form = b"%.17g" if element is dtypes.float64 else b"%.9g"
    return b" ".join([(form if element.is_floating_point else b"%d") % each for each in numbers])


Stream = BinaryStream | AsciiStream


def is_start(head: bytes) -> bool:
    """Whether a file could be .t7: it starts with a type number, in either mode."""
    return bool(re.match(rb"[\0-\x08]\0\0\0|(\xef\xbb\xbf)?[0-8]\r?\n", head))


def stream_for(file: File) -> Stream:
    """The stream that reads this file, whichever its mode."""
    head = file.read(5)
    file.seek(-len(head), os.SEEK_CUR)
    text = head.removeprefix(b"\xef\xbb\xbf")
    if not text[:1].isdigit():
        return BinaryStream(file)
    if text != head or text[1:2] == b"\r":
        # Strings and bytes are stored by length, so no reader can tell what was changed in them.
        change = "a byte-order mark was added" if text != head else "its line ends became CRLF"
        raise FileFormatError(f"this ascii .t7 file was altered as text ({change}); undo that")
    return AsciiStream(file)
