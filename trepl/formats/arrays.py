"""NumPy's .npy and .npz files, and safetensors. Each has a place for a note."""

from __future__ import annotations

import io
import json
import struct
import zipfile
from collections.abc import Callable, Iterable, Mapping
from math import prod
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.core.strides import contiguous_strides
from trepl.core.view import View
from trepl.engine.exchange import foreign
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.formats import archives, array_notes, memory, notes
from trepl.formats.checkpoint.reading import Unpickling
from trepl.formats.checkpoint.writing import Pickling
from trepl.formats.errors import FileFormatError, parsing
from trepl.formats.memory import File, Placer

NPY_MAGIC = npy.MAGIC_PREFIX
_OTHERWISE = "save anything else as .pt"
_SOLE = ""  # The name of a .npy file's array in its note.
# The bytes that a note may take: NumPy and safetensors refuse longer headers.
_NPY_ROOM, _COMMENT_ROOM, _SAFETENSORS_ROOM = 9000, 0xFFFF, 50_000_000
_SAFETENSORS_TYPES = {
    "BOOL": dtypes.bool, "U8": dtypes.uint8, "I8": dtypes.int8, "I16": dtypes.int16,
    "I32": dtypes.int32, "I64": dtypes.int64, "F16": dtypes.float16, "BF16": dtypes.bfloat16,
    "F32": dtypes.float32, "F64": dtypes.float64,
}  # fmt: skip
_SAFETENSORS_CODES = {element: code for code, element in _SAFETENSORS_TYPES.items()}


def read_npy(file: File, size: int, place: Placer, how: Unpickling) -> Any:
    with parsing():
        view, note = _read_array(file, size)
    return _value(note, [_SOLE], lambda _: view, place, how, plain=lambda tensors: tensors[_SOLE])


def _read_array(file: File, size: int) -> tuple[View, str]:
    """An array on the CPU, and the comment in its header."""
    start = file.tell()
    first_version = npy.read_magic(file) == (1, 0)
    length = memory.read_bytes(file, 2 if first_version else 4)
    header = memory.Bounded(file, size).read(int.from_bytes(length, "little"))
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, column_major, stored = read_header(io.BytesIO(length + header))
    if stored.name not in dtypes.BY_NAME:
        raise FileFormatError(f"a tensor cannot hold NumPy's {stored} values; use numpy.load")
    element = dtypes.BY_NAME[stored.name]
    nbytes = prod(limits.check_shape(shape)) * element.itemsize
    memory.check_claim(nbytes, size - (file.tell() - start))
    swapped_size = 1 if stored.isnative else element.itemsize
    storage = memory.fill(memory.host_storage(nbytes), file, swapped_size)
    strides = contiguous_strides(shape[::-1])[::-1] if column_major else contiguous_strides(shape)
    comment = header.partition(b"#")[2].decode("latin1")
    return memory.window(storage, element, shape, strides, 0), comment


def read_npz(archive: zipfile.ZipFile, place: Placer, how: Unpickling) -> Any:
    def fetch(name: str) -> View:
        member, size = archives.open_member(archive, f"{name}.npy")
        with member:
            return _read_array(member, size)[0]

    note = b"".join(each.comment for each in _commented(archive)).decode("latin1")
    names = [name.removesuffix(".npy") for name in archive.namelist()]
    return _value(note, names, fetch, place, how)


def _commented(archive: zipfile.ZipFile) -> list[zipfile.ZipFile | zipfile.ZipInfo]:
    """A comment is short, so a long note goes on in those of the members."""
    return [archive, *archive.infolist()]


def read_safetensors(path: str, place: Placer, how: Unpickling) -> Any:
    from safetensors import SafetensorError, safe_open

    def fetch(name: str) -> View:
        code = opened.get_slice(name).get_dtype()
        if code not in _SAFETENSORS_TYPES:
            raise FileFormatError(f"{code} values are not supported (those of {name!r})")
        element = _SAFETENSORS_TYPES[code]
        stored = element._numpy  # First, because this teaches NumPy bfloat16.
        array = np.require(opened.get_tensor(name), stored, ["C", "A", "W"])
        strides = contiguous_strides(array.shape)
        return memory.window(memory.storage_on(array), element, array.shape, strides, 0)

    with parsing():
        try:  # A mapped file would count towards the process's memory beside the tensors.
            opened: Any = safe_open(path, "numpy", backend="pread")
        except SafetensorError as error:
            raise FileFormatError(f"the file is cut off or damaged ({error})") from None
    with opened:
        return _value((opened.metadata() or {}).get("trepl", ""), opened.keys(), fetch, place, how)


def _value(
    note: str,
    names: Iterable[str],
    fetch: Callable[[str], View],
    place: Placer,
    how: Unpickling,
    plain: Callable[[dict[str, Tensor]], Any] = dict,
) -> Any:
    """What the note describes. Without one that fits, `plain` of the tensors by name."""
    if array_notes.is_note(note):
        with parsing():
            arrays = {name: fetch(name) for name in names}
        if (value := array_notes.read(note, arrays, place, how)) is not None:
            return value
        fetch = lambda name: primitives.cloned(arrays.pop(name))  # noqa: E731 - Some may share.
    tensors = {}
    with parsing():
        for name in names:
            view = fetch(name)
            storage = place(view.storage, "cpu")
            tensors[name] = wrap(View(storage, view.dtype, view.shape, view.strides))
    return plain(tensors)


def _checked(value: Any, name: str, for_numpy: bool) -> Any:
    if not (isinstance(value, Tensor) or foreign.is_foreign(value) or notes.is_array(value)):
        raise TensorTypeError(f"expected a tensor; {_OTHERWISE}: {name} is {type(value).__name__}")
    if for_numpy and str(value.dtype).endswith("bfloat16"):
        rule = "NumPy's files have no bfloat16; use float() or .safetensors"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}")
    return value


def _named(tensors: object, for_numpy: bool) -> dict[str, Any]:
    rule = f"expected a dict of tensors by name; {_OTHERWISE}"
    if not isinstance(tensors, Mapping):
        raise TensorTypeError(f"{rule}: obj is {type(tensors).__name__}")
    for key in tensors:
        if not isinstance(key, str):
            raise TensorTypeError(f"{rule}: {arg_text(key=key)}")
    return {key: _checked(each, f"obj[{key!r}]", for_numpy) for key, each in tensors.items()}


def _on_host(value: Any) -> NDArray[Any]:
    if notes.is_array(value):
        return np.asarray(value)
    return primitives.to_host(notes.Views().of(value))


def write_npy(tensor: object, file: File, how: Pickling) -> None:
    note = array_notes.write(tensor, {_SOLE: _checked(tensor, "obj", True)}, how, _NPY_ROOM)
    array = _on_host(tensor)
    fields = npy.header_data_from_array_1_0(array)
    # The header is a Python literal, so the note is a comment.
    text = f"{fields} #{note}".encode() if note else repr(fields).encode()
    text += b" " * (-(npy.MAGIC_LEN + 2 + len(text) + 1) % npy.ARRAY_ALIGN) + b"\n"
    file.write(npy.magic(1, 0) + struct.pack("<H", len(text)) + text)
    _write_elements(array.T if fields["fortran_order"] else array, file)


def _write_elements(array: NDArray[Any], file: File) -> None:
    """In row-major order, a piece at a time."""
    bits = array.view(f"u{array.itemsize}")
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    for piece in np.nditer(bits, flags, buffersize=memory.PIECE // array.itemsize, order="C"):
        file.write(piece.tobytes())  # type: ignore[attr-defined]


def write_npz(tensors: object, file: File, how: Pickling) -> None:
    named = _named(tensors, for_numpy=True)
    note = array_notes.write(tensors, named, how, _COMMENT_ROOM * (1 + len(named))).encode()
    with archives.new_archive(file) as archive:
        for name, tensor in named.items():
            checks.require("\0" not in name, "a name cannot hold a NUL", name=name)
            array = _on_host(tensor)
            with archives.new_member(archive, f"{name}.npy", array.nbytes) as member:
                npy.write_array(member, array)
        for number, each in enumerate(_commented(archive)):
            each.comment = note[number * _COMMENT_ROOM : (number + 1) * _COMMENT_ROOM]


def write_safetensors(tensors: object, file: File, how: Pickling) -> None:
    """The library would need all the data on the host at once, and leave drafts of its own."""
    named = _named(tensors, for_numpy=False)
    checks.require("__metadata__" not in named, "the name is reserved", name="__metadata__")
    in_order = list(named) == sorted(named)  # Its reader sorts the names.
    note = array_notes.write(tensors, named, how, _SAFETENSORS_ROOM, needed=not in_order)
    header: dict[str, Any] = {"__metadata__": {"format": "pt"} | ({"trepl": note} if note else {})}
    views, end = notes.Views(), 0
    # The widest first, so that all are aligned.
    names = sorted(named, key=lambda name: (-views.of(named[name]).dtype.itemsize, name))
    for name in names:
        view = views.of(named[name])
        start, end = end, end + view.numel * view.dtype.itemsize
        code = _SAFETENSORS_CODES[view.dtype]
        header[name] = {"dtype": code, "shape": view.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-len(text) % 8)
    file.write(struct.pack("<Q", len(text)) + text)
    for name in names:
        _write_elements(primitives.to_host(views.of(named[name])), file)
