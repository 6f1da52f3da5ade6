"""torch-hdf5, on h5py."""

import os
from typing import Any, Literal

import h5py
import numpy as np

import trepl as torch
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import integer
from trepl.lua.api.types import LuaObject, described, shape_of, type_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import checked

Array = np.ndarray[Any, Any]

_INTEGER_OF_SIZE = {1: "uint8", 2: "int16", 4: "int32", 8: "int64"}


def _as_tensor(values: Array, name: str) -> Tensor:
    """Torch7 picks an integer type by its size alone. Values that it would wrap get a Long."""
    if values.dtype.kind == "f":
        wanted: Any = np.float32 if values.dtype.itemsize <= 4 else np.float64
    elif values.dtype.kind in "biu":
        low, high = int(values.min(initial=0)), int(values.max(initial=0))
        choices = [np.iinfo(name) for name in (_INTEGER_OF_SIZE[values.dtype.itemsize], "int64")]
        wanted = next(
            (each.dtype for each in choices if each.min <= low and high <= each.max), None
        )
        if wanted is None:
            raise ArgError(f"{name} holds {high}, which is too large for a LongTensor")
    else:
        raise ArgError(f"{name} holds values of type {values.dtype}, which no tensor can")
    return torch.tensor(np.atleast_1d(values).astype(wanted, copy=False), device="cpu")


class DataSetOptions(LuaObject):
    lua_class = "hdf5.DataSetOptions"

    def __init__(self) -> None:
        self.chunks: tuple[int, ...] = ()
        self.deflate: int | None = None

    def set_chunked(self, *sizes: Any) -> "DataSetOptions":
        self.chunks = tuple(map(integer, sizes))
        return self

    def set_deflate(self, level: int = 6) -> "DataSetOptions":
        self.deflate = level
        return self


class _Node(LuaObject):
    def __init__(self, node: Any) -> None:
        self._node = node

    @property
    def node(self) -> Any:
        if not self._node:
            raise ArgError("the HDF5 file is closed")
        return self._node

    def close(self) -> None:
        """A file's parts are closed with it."""


class DataSet(_Node):
    lua_class = "hdf5.HDF5DataSet"

    def all(self) -> Tensor:
        return _as_tensor(np.asarray(self.node[()]), self.node.name)

    def partial(self, *ranges: Any) -> Tensor:
        """A position, or a table of the first and the last, for each dimension."""
        name, shape = self.node.name, self.node.shape
        if len(ranges) != len(shape):
            raise ArgError(f"expected a range for each of the {len(shape)} dimensions of {name}")
        slices = []
        for dim, (bounds, size) in enumerate(zip(ranges, shape, strict=True), 1):
            ends = bounds if isinstance(bounds, list) and len(bounds) in (1, 2) else [bounds]
            first, last = integer(ends[0]), integer(ends[-1])
            if not 1 <= first <= last <= size:
                place = f"dimension {dim} of {name}, which has size {size}"
                raise ArgError(f"{first} to {last} is out of range for {place}")
            slices.append(slice(first - 1, last))
        return _as_tensor(np.asarray(self.node[tuple(slices)]), name)

    def size(self) -> list[int]:
        return list(self.node.shape)

    def tensor_type(self) -> str:
        return type_of(_as_tensor(np.zeros(1, self.node.dtype), self.node.name)).name


class Group(_Node):
    lua_class = "hdf5.HDF5Group"

    def read(self, path: str) -> "Group | DataSet":
        if path not in self.node:
            raise ArgError(f"{self.node.file.filename} has no {path!r}")
        found = self.node[path]
        return Group(found) if isinstance(found, h5py.Group) else DataSet(found)

    def all(self) -> dict[str, Any]:
        return {name: self.read(name).all() for name in self.node}

    def _leaves(self, path: str, data: Any) -> list[tuple[str, Array]]:
        """A table is a group. All of it is checked before any of it is written."""
        if self.node.file.mode == "r":
            raise ArgError(f"{self.node.file.filename} is open only for reading")
        if isinstance(data, Tensor) and shape_of(data):
            return [(path, data.cpu().numpy())]
        if not isinstance(data, dict):
            raise ArgError(
                f"expected a tensor or a table of named ones: {path} is {described(data)}"
            )
        return [leaf for key in data for leaf in self._leaves(f"{path}/{key}", data[key])]

    def _create(self, path: str, values: Array, options: DataSetOptions | None) -> None:
        options = options or DataSetOptions()
        if options.chunks and len(options.chunks) != values.ndim:
            raise ArgError(f"expected a chunk size for each of the {values.ndim} dimensions")
        growth = (None, *values.shape[1:]) if options.chunks else None
        inner = map(min, options.chunks[1:], values.shape[1:])
        chunks = (options.chunks[0], *inner) if options.chunks else None
        self.node.create_dataset(
            path, data=values, chunks=chunks, maxshape=growth, compression=options.deflate
        )

    def write(self, path: str, data: Any, options: DataSetOptions | None = None) -> None:
        leaves = self._leaves(path, data)
        if taken := [name for name, _ in leaves if name in self.node]:
            raise ArgError(f"{self.node.file.filename} already has {taken[0]!r}")
        for name, values in leaves:
            self._create(name, values, options)
        self.node.file.flush()

    def append(self, path: str, data: Any, options: DataSetOptions | None = None) -> None:
        """Along the first dimension."""
        for name, values in self._leaves(path, data):
            if name not in self.node:
                self._create(name, values, options)
                continue
            stored = self.node[name]
            if stored.shape[1:] != values.shape[1:] or stored.dtype != values.dtype:
                held = f"{name} holds {stored.dtype} of size {stored.shape}"
                raise ArgError(f"{held}: got {values.dtype} of size {values.shape}")
            if stored.maxshape[0] is not None:
                raise ArgError(f"{name} cannot grow; write it with options:setChunked(...)")
            stored.resize(len(stored) + len(values), axis=0)
            stored[-len(values) :] = values
        self.node.file.flush()


class File(Group):
    lua_class = "hdf5.HDF5File"

    def filename(self) -> str:
        return str(self.node.filename)

    def close(self) -> None:
        self._node.close()


def _open(filename: str, mode: Literal["r", "r+", "w", "w-", "a"] = "a") -> File:
    try:
        return File(h5py.File(os.path.abspath(os.path.expanduser(filename)), mode))
    except OSError as error:
        raise ArgError(
            f"{filename}: {os.strerror(error.errno) if error.errno else error}"
        ) from None


_TREE = {name: checked(getattr(Group, name)) for name in ("read", "all", "write", "append")}

FUNCTIONS = {"open": checked(_open), "newOptions": DataSetOptions}
FILE = _TREE | {"filename": File.filename, "close": File.close}
GROUP = _TREE | {"close": Group.close}
DATA_SET = {
    "all": DataSet.all,
    "partial": DataSet.partial,
    "dataspaceSize": DataSet.size,
    "tensorType": DataSet.tensor_type,
    "close": DataSet.close,
}
OPTIONS = {
    "setChunked": DataSetOptions.set_chunked,
    "setDeflate": checked(DataSetOptions.set_deflate),
    "close": lambda _: None,
}
