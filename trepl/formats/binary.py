"""Reading and writing storages in chunks. Each size that a file states is checked before use."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.strides import span
from trepl.core.view import Storage, View
from trepl.engine.rules import checks
from trepl.engine.tensor import limits, primitives
from trepl.engine.tensor.backends import CPU, backend_for
from trepl.engine.tensor.primitives import bytes_of
from trepl.formats.errors import damaged, truncated

File = IO[bytes]
# Given a storage on the CPU and the device that the file names, the storage to use.
RestoreLocation = Callable[[Storage, str], Storage]

CHUNK_SIZE = 1 << 20


def to_device(storage: Storage, location: str) -> Storage:
    return primitives.moved(bytes_of(storage), backend_for(location)).storage


def bytes_left(file: File) -> int:
    position = file.tell()
    file.seek(0, os.SEEK_END)
    end = file.tell()
    file.seek(position)
    return end - position


def check_size(nbytes: int, left: int) -> None:
    if nbytes < 0:
        raise damaged("a size is negative")
    if nbytes > left:
        raise truncated(nbytes, left)


def read_bytes(file: File, count: int) -> bytes:
    if not 0 <= count <= CHUNK_SIZE:
        check_size(count, bytes_left(file))
    content = file.read(count)
    if len(content) < count:
        raise truncated(count, len(content))
    return content


def empty_storage(nbytes: int) -> Storage:
    """Its `buffer` is a NumPy vector of bytes."""
    storage = primitives.allocate((nbytes,), dtypes.uint8, CPU).storage
    storage.buffer = np.frombuffer(storage.buffer, np.uint8)
    return storage


def storage_from(array: NDArray[Any]) -> Storage:
    """A storage that takes over a contiguous array which nobody else holds."""
    return Storage(CPU, array.reshape(-1).view(np.uint8), array.nbytes)


def read_into(storage: Storage, file: File, swapped_size: int = 1) -> Storage:
    """Read all of a host storage. `swapped_size` is that of an element, if they are big-endian."""
    done = 0
    while done < storage.nbytes:
        chunk = file.read(min(CHUNK_SIZE, storage.nbytes - done))
        if not chunk:
            raise truncated(storage.nbytes, done)
        storage.buffer[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
        done += len(chunk)
    if swapped_size > 1:
        storage.buffer.view(f"u{swapped_size}").byteswap(inplace=True)
    return storage


def chunks(storage: Storage, element: dtype) -> Iterator[NDArray[Any]]:
    """The whole elements of a storage on any device, as host vectors."""
    count, step = storage.nbytes // element.itemsize, CHUNK_SIZE // element.itemsize
    for start in range(0, count, step):
        yield primitives.to_host(View(storage, element, (min(step, count - start),), (1,), start))


def checked_view(storage: Storage, element: dtype, size: Any, stride: Any, offset: Any) -> View:
    """The view that a file describes, if it lies within its storage."""
    shape, strides = checks.layout(size, stride)
    start, capacity = checks.integer(offset, "offset"), storage.nbytes // element.itemsize
    if max((*shape, *strides), default=0) * element.itemsize > limits.MAX_INT64:
        raise damaged("a size or a stride overflows 64 bits")
    if 0 in shape:
        return View(storage, element, shape, strides, start if 0 <= start <= capacity else 0)
    if start < 0 or start + span(shape, strides) > capacity:
        raise damaged(f"a tensor reaches outside its storage of {capacity:,} elements")
    return View(storage, element, shape, strides, start)


class BoundedReader:
    """A file for parsers that pass a claimed length straight to `read`, which would allocate it."""

    def __init__(self, file: File, size: int) -> None:
        self._file, self._size = file, size
        self.tell = file.tell

    def readline(self) -> bytes:
        line = self._file.readline()
        return line if line.endswith(b"\n") else line + self.read(1)

    def read(self, count: int) -> bytes:
        check_size(count, self._size)
        content = self._file.read(count)
        check_size(count, len(content))
        return content
