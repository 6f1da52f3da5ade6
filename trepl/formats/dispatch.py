"""Which format a file is in: by its content when reading, and by its extension when writing."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable
from typing import Any

from trepl.formats import archives, binary, npy, safetensors, t7
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint import reader
from trepl.formats.checkpoint.writer import SaveOptions, write_archive
from trepl.formats.errors import FileFormatError, parsing
from trepl.formats.t7 import serialization as t7_serialization

_HEAD_SIZE = 512
_T7_NUMBER = b"\1\0\0\0"
_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
    b"<": "a web page, as a failed download leaves",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"\x89HDF": "HDF5",
    b"GGUF": "GGUF",
}


def read(
    file: File, path: str | None, restore: RestoreLocation, options: reader.LoadOptions
) -> Any:
    """`path` is where the whole of `file` is, if known."""
    size = binary.bytes_left(file)
    head = file.read(_HEAD_SIZE)
    file.seek(-len(head), os.SEEK_CUR)
    # First, since it starts with a length, which may look like another format's magic number.
    if head[4:9] == b"\0\0\0\0{" and not head.startswith(_T7_NUMBER):
        binary.check_size(struct.unpack_from("<Q", head)[0], size - 8)
        return safetensors.read(file, path, restore, options)
    if head.startswith(archives.MAGIC):
        return _read_zip(file, restore, options)
    if head.startswith(reader.PICKLE_MAGIC):
        return reader.read_stream(file, restore, options)
    if head.startswith(npy.MAGIC):
        return npy.read_npy(file, size, restore, options)
    if t7.is_start(head):
        value, has_metadata = t7_serialization.read(file, head, restore, options)
        # The format has no magic number, so zeros or a column of digits start like it.
        is_bare = not has_metadata and isinstance(value, None | int | float | str | bytes)
        if is_bare and file.read(2).strip(b"\n"):
            raise _unknown_format(head)
        return value
    raise _unknown_format(head)


def _unknown_format(head: bytes) -> FileFormatError:
    if not head:
        return FileFormatError("the file is empty")
    if len(head) < 9:
        return FileFormatError(f"the file is cut off or of another kind (it is only {head!r})")
    found = f"starts with {head[:16]!r}"
    for magic, meaning in _OTHER_FORMATS.items():
        if head.lstrip().startswith(magic):
            found = f"is {meaning}"
    if head[257:262] == b"ustar":
        found = "is a tar archive"
    return FileFormatError(f"expected a checkpoint, safetensors, .npy, .npz or .t7 (this {found})")


def _read_zip(file: File, restore: RestoreLocation, options: reader.LoadOptions) -> Any:
    with parsing():
        archive = archives.open_archive(file)
    with archive:
        if folder := reader.folder_of(archive):
            return reader.read_archive(archive, folder, restore, options)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise FileFormatError("expected a checkpoint or .npz, not some other zip archive")
        return npy.read_npz(archive, restore, options)


_WRITERS: dict[str, Callable[[object, File, SaveOptions], None]] = {
    ".npy": npy.write_npy,
    ".npz": npy.write_npz,
    ".safetensors": safetensors.write,
    ".t7": t7_serialization.write,
}


def write(value: object, file: File, name: str, options: SaveOptions) -> None:
    _WRITERS.get(os.path.splitext(name)[1].lower(), write_archive)(value, file, options)
    file.flush()
