"""Zip archives, as checkpoints and .npz files use them."""

from __future__ import annotations

import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from trepl.formats import binary
from trepl.formats.binary import File
from trepl.formats.errors import FileFormatError, damaged

MAGIC = b"PK"
# The end of central directory record, for its magic, count of entries and length of comment.
_END_RECORD = struct.Struct("<4s6xH8xH")
_END_MAGIC = b"PK\5\6"
_ZIP64_COUNT = 0xFFFF
_ALIGNMENT = 64
_MAX_TRUSTED_RATIO = 4
_LOCAL_HEADER, _ZIP64_FIELD, _FIELD_HEADER = 30, 20, 4


def open_archive(file: File) -> zipfile.ZipFile:
    start, size = file.tell(), binary.bytes_left(file)
    if not zipfile.is_zipfile(file):
        raise FileFormatError("the file is cut off (it starts as a zip archive, but has no index)")
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    if sum(member.compress_size for member in members) > size:
        raise damaged("its index claims more bytes than it has")
    # The index is found from the file's end, so of several archives it would be the last one's.
    if min((member.header_offset for member in members), default=start) != start:
        raise damaged("its index is that of another archive; a file holds only one")
    file.seek(-_END_RECORD.size - len(archive.comment), os.SEEK_END)
    magic, listed, comment_size = _END_RECORD.unpack(file.read(_END_RECORD.size))
    if magic == _END_MAGIC:
        binary.check_size(comment_size, len(archive.comment))
        if listed not in (len(members), _ZIP64_COUNT):
            raise damaged(f"its index has {len(members)} of its {listed} entries")
    if not any(member.CRC for member in members):  # PyTorch can be told to omit them.
        for member in members:
            del member.CRC
    return archive


def open_member(archive: zipfile.ZipFile, name: str) -> tuple[File, int]:
    """A member and its size, which can be trusted with an allocation."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FileFormatError(f"expected {name!r} to be stored or deflated")
    if member.file_size > _MAX_TRUSTED_RATIO * member.compress_size:
        with archive.open(member) as content:
            found = sum(map(len, iter(lambda: content.read(binary.CHUNK_SIZE), b"")))
        binary.check_size(member.file_size, found)
    return archive.open(member), member.file_size


@contextmanager
def new_archive(file: File) -> Iterator[zipfile.ZipFile]:
    """Ctrl-C is deferred in our context managers. In zipfile's it would become another error."""
    with zipfile.ZipFile(file, "w") as archive:
        yield archive


@contextmanager
def new_member(archive: zipfile.ZipFile, name: str, nbytes: int) -> Iterator[File]:
    """It has no date, so equal saves give equal files, and is aligned, so it can be mapped."""
    member = zipfile.ZipInfo(name)
    large = nbytes > zipfile.ZIP64_LIMIT // 2
    header = _LOCAL_HEADER + len(name.encode()) + _FIELD_HEADER + large * _ZIP64_FIELD
    padding = -(archive.start_dir + header) % _ALIGNMENT
    member.extra = struct.pack(f"<2sH{padding}x", b"FB", padding)
    with archive.open(member, "w", force_zip64=large) as content:
        yield content
