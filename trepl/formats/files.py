"""Which format a file is in: by its content when reading, and by its extension when writing."""

from __future__ import annotations

import os
import shutil
import struct
import tempfile
from collections.abc import Callable
from typing import Any

from trepl.formats import archives, arrays, atomic, memory, t7
from trepl.formats.checkpoint import reading
from trepl.formats.checkpoint.writing import Pickling, write_archive
from trepl.formats.errors import FileFormatError, parsing
from trepl.formats.memory import File, Placer
from trepl.formats.t7 import checkpoints as t7_checkpoints

_HEAD = 512
_T7_NUMBER = b"\1\0\0\0"
_LOOKALIKES = {
    b"version https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
    b"<": "a web page, as a failed download leaves",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"\x89HDF": "HDF5",
    b"GGUF": "GGUF",
}


def read(file: File, path: str | None, place: Placer, how: reading.Unpickling) -> Any:
    """`path` is where the whole of `file` is, if known."""
    size = memory.bytes_left(file)
    head = file.read(_HEAD)
    file.seek(-len(head), os.SEEK_CUR)
    # First, since it starts with a length, which may look like any other format's mark.
    if head[4:9] == b"\0\0\0\0{" and not head.startswith(_T7_NUMBER):
        memory.check_claim(struct.unpack_from("<Q", head)[0], size - 8)
        return _read_safetensors(file, path, place, how)
    if head.startswith(archives.MAGIC):
        return _read_zip(file, place, how)
    if head.startswith(reading.PICKLE_MAGIC):
        return reading.read_stream(file, place, how)
    if head.startswith(arrays.NPY_MAGIC):
        return arrays.read_npy(file, size, place, how)
    if t7.is_start(head):
        value, is_noted = t7_checkpoints.read(file, head, place, how)
        # The format has no mark of its own, so zeros or a column of digits start like it.
        is_bare = not is_noted and isinstance(value, None | int | float | str | bytes)
        if is_bare and file.read(2).strip(b"\n"):
            raise _foreign(head)
        return value
    raise _foreign(head)


def _foreign(head: bytes) -> FileFormatError:
    if not head:
        return FileFormatError("the file is empty")
    if len(head) < 9:
        return FileFormatError(f"the file is cut off or of another kind (it is only {head!r})")
    found = f"starts with {head[:16]!r}"
    for mark, meaning in _LOOKALIKES.items():
        if head.lstrip().startswith(mark):
            found = f"is {meaning}"
    if head[257:262] == b"ustar":
        found = "is a tar archive"
    return FileFormatError(f"expected a checkpoint, safetensors, .npy, .npz or .t7 (this {found})")


def _read_zip(file: File, place: Placer, how: reading.Unpickling) -> Any:
    with parsing():
        archive = archives.open_archive(file)
    with archive:
        if folder := reading.folder_of(archive):
            return reading.read_archive(archive, folder, place, how)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise FileFormatError("expected a checkpoint or .npz, not some other zip archive")
        return arrays.read_npz(archive, place, how)


def _read_safetensors(file: File, path: str | None, place: Placer, how: reading.Unpickling) -> Any:
    if path is not None:
        return arrays.read_safetensors(path, place, how)
    with tempfile.TemporaryDirectory() as folder:  # Only from a path does it read piece by piece.
        with open(path := os.path.join(folder, "copy"), "wb") as copy:
            shutil.copyfileobj(file, copy)
        return arrays.read_safetensors(path, place, how)


_WRITERS: dict[str, Callable[[object, File, Pickling], None]] = {
    ".npy": arrays.write_npy,
    ".npz": arrays.write_npz,
    ".safetensors": arrays.write_safetensors,
    ".t7": t7_checkpoints.write,
}


def write(value: object, file: File, name: str, how: Pickling) -> None:
    _WRITERS.get(os.path.splitext(name)[1].lower(), write_archive)(value, file, how)
    file.flush()


def write_path(value: object, path: str, how: Pickling) -> None:
    with atomic.replacing(path) as draft, draft.open("wb") as file:
        write(value, file, path, how)
