"""NumPy's .npy and .npz files, and safetensors."""

from __future__ import annotations

import errno
import os
import re
import zipfile
from collections.abc import Mapping
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError
from trepl.core.strides import contiguous_strides
from trepl.engine import checks, primitives
from trepl.engine.describe import culprits
from trepl.engine.exchange import foreign
from trepl.engine.tensor import Tensor, wrap
from trepl.formats import archives, memory
from trepl.formats.errors import FileFormatError
from trepl.formats.memory import File, Placer

NPY_MAGIC = npy.MAGIC_PREFIX
_OTHERWISE = "save anything else as .pt"
_SAFETENSORS_TYPES = {
    "BOOL": dtypes.bool, "U8": dtypes.uint8, "I8": dtypes.int8, "I16": dtypes.int16,
    "I32": dtypes.int32, "I64": dtypes.int64, "F16": dtypes.float16, "BF16": dtypes.bfloat16,
    "F32": dtypes.float32, "F64": dtypes.float64,
}  # fmt: skip


def read_npy(file: File, size: int, place: Placer) -> Tensor:
    start = file.tell()
    first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, column_major, stored = read_header(memory.Bounded(file, size))  # type: ignore[arg-type]
    if stored.name not in dtypes.BY_NAME:
        raise FileFormatError(f"a tensor cannot hold NumPy's {stored} values; use numpy.load")
    element = dtypes.BY_NAME[stored.name]
    nbytes = prod(checks.check_shape(shape)) * element.itemsize
    memory.check_claim(nbytes, size - (file.tell() - start))
    swapped_size = 1 if stored.isnative else element.itemsize
    storage = place(memory.fill(memory.host_storage(nbytes), file, swapped_size), "cpu")
    strides = contiguous_strides(shape[::-1])[::-1] if column_major else contiguous_strides(shape)
    return wrap(memory.window(storage, element, shape, strides, 0))


def read_npz(archive: zipfile.ZipFile, place: Placer) -> dict[str, Tensor]:
    tensors = {}
    for name in archive.namelist():
        member, size = archives.open_member(archive, name)
        with member:
            tensors[name.removesuffix(".npy")] = read_npy(member, size, place)
    return tensors


def read_safetensors(path: str, place: Placer) -> dict[str, Tensor]:
    from safetensors import SafetensorError, safe_open

    try:  # A mapped file would count towards the process's memory beside the tensors.
        opened: Any = safe_open(path, "numpy", backend="pread")
    except SafetensorError as error:
        raise FileFormatError(f"the file is cut off or damaged ({error})") from None
    tensors = {}
    with opened:
        for name in opened.keys():  # noqa: SIM118 - It is no dict.
            code = opened.get_slice(name).get_dtype()
            if code not in _SAFETENSORS_TYPES:
                raise FileFormatError(f"{code} values are not supported (those of {name!r})")
            element = _SAFETENSORS_TYPES[code]
            stored = element._numpy  # First, because this teaches NumPy bfloat16.
            array = np.require(opened.get_tensor(name), stored, ["C", "A", "W"])
            storage, shape = place(memory.storage_on(array), "cpu"), array.shape
            tensors[name] = wrap(
                memory.window(storage, element, shape, contiguous_strides(shape), 0)
            )
    return tensors


def _array(value: object, name: str) -> NDArray[Any]:
    value = foreign.adopt(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.name in dtypes.BY_NAME:
        return np.asarray(value)
    if not isinstance(value, Tensor):
        raise TensorTypeError(f"expected a tensor; {_OTHERWISE}: {name} is {type(value).__name__}")
    return primitives.to_host(value._view)


def _named(tensors: object) -> Mapping[str, Any]:
    rule = f"expected a dict of tensors by name; {_OTHERWISE}"
    if not isinstance(tensors, Mapping):
        raise TensorTypeError(f"{rule}: obj is {type(tensors).__name__}")
    for key in tensors:
        if not isinstance(key, str):
            raise TensorTypeError(f"{rule}: {culprits(key=key)}")
    return tensors


def _numpy_array(value: object, name: str) -> NDArray[Any]:
    array = _array(value, name)
    if array.dtype.name == "bfloat16":
        rule = "NumPy's files have no bfloat16; use float() or .safetensors"
        raise TensorTypeError(f"{rule}: {culprits(**{name: value})}")
    return array


def write_npy(tensor: object, file: File) -> None:
    # Given a real file, NumPy writes through C, which needs to seek and hides why a write failed.
    npy.write_array(SimpleNamespace(write=file.write), _numpy_array(tensor, "obj"))


def write_npz(tensors: object, file: File) -> None:
    with archives.new_archive(file) as archive:
        for name, tensor in _named(tensors).items():
            checks.require("\0" not in name, "a name cannot hold a NUL", name=name)
            array = _numpy_array(tensor, f"obj[{name!r}]")
            with archives.new_member(archive, f"{name}.npy", array.nbytes) as member:
                npy.write_array(member, array)


def write_safetensors(tensors: object, path: str) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    # The library takes an array's bytes as they lie, whatever its strides.
    dense = {
        name: np.require(_array(tensor, f"obj[{name!r}]"), requirements="C")
        for name, tensor in _named(tensors).items()
    }
    checks.require("__metadata__" not in dense, "the name is reserved", name="__metadata__")
    try:
        save_file(dense, path, metadata={"format": "pt"})
    except SafetensorError as error:
        code = re.search(r"os error (\d+)", str(error))
        number = int(code[1]) if code else errno.EIO
        raise OSError(number, os.strerror(number) if code else str(error)) from None
