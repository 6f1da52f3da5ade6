"""NumPy's .npy and .npz files."""

from __future__ import annotations

import io
import struct
import zipfile
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.strides import contiguous_strides
from trepl.core.view import View
from trepl.engine.rules import checks
from trepl.engine.tensor import limits, primitives
from trepl.formats import archives, arrays, binary, metadata
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.writer import SaveOptions
from trepl.formats.errors import FileFormatError, parsing

MAGIC = npy.MAGIC_PREFIX
_NPY_NAME = ""  # The name of a .npy file's array in its metadata.
_NPY_LIMIT = 9000  # Bytes of metadata. NumPy refuses a much longer header.
_COMMENT_LIMIT = 0xFFFF


def read_npy(file: File, size: int, restore: RestoreLocation, options: LoadOptions) -> Any:
    with parsing():
        view, comment = _read_array(file, size)
    plain = itemgetter(_NPY_NAME)
    return arrays.read_value(comment, [_NPY_NAME], lambda _: view, restore, options, plain)


def _read_array(file: File, size: int) -> tuple[View, str]:
    """An array on the CPU, and the comment in its header."""
    start = file.tell()
    first_version = npy.read_magic(file) == (1, 0)
    length = binary.read_bytes(file, 2 if first_version else 4)
    header = binary.BoundedReader(file, size).read(int.from_bytes(length, "little"))
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, column_major, stored = read_header(io.BytesIO(length + header))
    if stored.name not in dtypes.BY_NAME:
        raise FileFormatError(f"a tensor cannot hold NumPy's {stored} values; use numpy.load")
    element = dtypes.BY_NAME[stored.name]
    nbytes = prod(limits.check_shape(shape)) * element.itemsize
    binary.check_size(nbytes, size - (file.tell() - start))
    swapped_size = 1 if stored.isnative else element.itemsize
    storage = binary.read_into(binary.empty_storage(nbytes), file, swapped_size)
    strides = contiguous_strides(shape[::-1])[::-1] if column_major else contiguous_strides(shape)
    comment = header.partition(b"#")[2].decode("latin1")
    return binary.checked_view(storage, element, shape, strides, 0), comment


def read_npz(archive: zipfile.ZipFile, restore: RestoreLocation, options: LoadOptions) -> Any:
    def fetch(name: str) -> View:
        member, size = archives.open_member(archive, f"{name}.npy")
        with member:
            return _read_array(member, size)[0]

    comment = b"".join(each.comment for each in _commented(archive)).decode("latin1")
    names = [name.removesuffix(".npy") for name in archive.namelist()]
    return arrays.read_value(comment, names, fetch, restore, options)


def _commented(archive: zipfile.ZipFile) -> list[zipfile.ZipFile | zipfile.ZipInfo]:
    """A zip comment is short, so long metadata continues in those of the members."""
    return [archive, *archive.infolist()]


def _to_numpy(value: Any) -> NDArray[Any]:
    if metadata.is_array(value):
        return np.asarray(value)
    return primitives.to_host(metadata.Views().of(value))


def write_npy(tensor: object, file: File, options: SaveOptions) -> None:
    named = {_NPY_NAME: arrays.check_tensor(tensor, "obj", for_numpy=True)}
    comment = arrays.write_metadata(tensor, named, options, _NPY_LIMIT)
    array = _to_numpy(tensor)
    fields = npy.header_data_from_array_1_0(array)
    # The header is a Python literal, so the metadata is a comment.
    text = f"{fields} #{comment}".encode() if comment else repr(fields).encode()
    text += b" " * (-(npy.MAGIC_LEN + 2 + len(text) + 1) % npy.ARRAY_ALIGN) + b"\n"
    file.write(npy.magic(1, 0) + struct.pack("<H", len(text)) + text)
    arrays.write_elements(array.T if fields["fortran_order"] else array, file)


def write_npz(tensors: object, file: File, options: SaveOptions) -> None:
    named = arrays.check_named_tensors(tensors, for_numpy=True)
    limit = _COMMENT_LIMIT * (1 + len(named))
    comment = arrays.write_metadata(tensors, named, options, limit).encode()
    with archives.new_archive(file) as archive:
        for name, tensor in named.items():
            checks.require("\0" not in name, "a name cannot hold a NUL", name=name)
            array = _to_numpy(tensor)
            with archives.new_member(archive, f"{name}.npy", array.nbytes) as member:
                npy.write_array(member, array)
        for number, each in enumerate(_commented(archive)):
            each.comment = comment[number * _COMMENT_LIMIT : (number + 1) * _COMMENT_LIMIT]
