"""Storages: the flat arrays that tensors view."""

import functools
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.process.low_memory import require_memory
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.lua.api import memory
from trepl.lua.api.parameters import element, integer
from trepl.lua.api.signatures import CONSTRUCTORS, STORAGE_METHODS, Function
from trepl.lua.api.types import TYPE_OF, Storage, Type, described
from trepl.lua.errors import ArgError

_BYTES_PER_NUMBER = 48  # On its way through Python.


def long_storage(values: Sequence[int]) -> Storage:
    return Storage.under(wrap(primitives.from_host(np.array(values, np.int64), dtypes.int64, CPU)))


def _rows(table: Any) -> Any:
    """The array part of a table, whatever other keys it has."""
    if not isinstance(table, dict):
        return table
    count = next(count for count in range(len(table) + 1) if count + 1 not in table)
    return [table[position] for position in range(1, count + 1)]


def tensor_of_table(table: Any, kind: Type) -> Tensor:
    """From numbers in nested tables."""
    level = [table]
    shape: list[int] = []
    while level and isinstance(level[0], list | dict):
        rows = [_rows(row) for row in level]
        if any(not isinstance(row, list) or len(row) != len(rows[0]) for row in rows):
            dim = len(shape) + 1
            raise ArgError(f"the rows of a table differ in length, along dimension {dim}")
        shape.append(len(rows[0]))
        require_memory(prod(shape) * _BYTES_PER_NUMBER)  # A table may hold one row many times.
        level = [item for row in rows for item in row]
    values = [element(value, kind.dtype) for value in level]
    wide = dtypes.float64 if kind.dtype.is_floating_point else dtypes.int64
    on_host = wrap(primitives.from_host(np.array(values, wide._numpy).reshape(shape), wide, CPU))
    return on_host.to(kind.dtype).to(kind.device)


def _new_storage(tensor: Tensor) -> Storage:
    memory.pressure.add(tensor.nbytes)
    return Storage.under(tensor)


def _construct(kind: Type, source: Any = 0, offset: Any = 1, size: Any = None) -> Storage:
    if isinstance(source, list | dict):
        return _new_storage(tensor_of_table(source, kind))
    if type(source) in (int, float):
        return _new_storage(kind.empty((integer(source),)))
    if not isinstance(source, Storage) or source.type is not kind:
        rule = f"expected a size, a table or a {kind.storage_name}; files cannot be mapped"
        raise ArgError(f"{rule}: got {described(source)}")
    start = integer(offset) - 1
    length = len(source) - start if size is None else integer(size)
    if start < 0 or not 0 < length <= len(source) - start:
        raise ArgError(f"{length} elements from {offset} are out of range for {described(source)}")
    return Storage(source.memory, kind, source.start + start, length)


def _resize(storage: Storage, size: Any) -> Storage:
    """The memory never shrinks, since tensors may still view the rest."""
    memory.resize(storage.elements, (size := integer(size),))
    storage.length = None
    if storage.start or len(storage) != size:
        storage.length = size
    return storage


def _fill(storage: Storage, value: Any) -> Storage:
    storage.elements.fill_(element(value, storage.type.dtype))
    return storage


def _checked(storage: Any) -> Storage:
    if not isinstance(storage, Storage):
        raise ArgError(f"expected a storage: got {described(storage)}")
    return storage


def _copy(storage: Storage, source: Any) -> Storage:
    memory.copy(storage.elements, _checked(source).elements)
    return storage


def _require_bytes(storage: Storage) -> None:
    if storage.type.dtype.itemsize != 1:
        raise ArgError(f"expected a CharStorage or a ByteStorage: got {described(storage)}")


def get_bytes(storage: Storage) -> bytes:
    _require_bytes(storage)
    return primitives.to_host(storage.elements._view).tobytes()


def set_bytes(storage: Storage, data: bytes) -> Storage:
    """`storage`, resized and filled."""
    _require_bytes(storage)
    source = wrap(primitives.from_host(np.frombuffer(data, np.uint8), dtypes.uint8, CPU))
    _resize(storage, len(data)).elements.copy_(source)
    return storage


def _string(storage: Storage, text: str | None = None) -> bytes | Storage:
    if text is None:
        return get_bytes(storage)
    return set_bytes(storage, text.encode(errors="surrogateescape"))


def _method(compute: Function) -> Function:
    return lambda storage=None, *arguments: compute(_checked(storage), *arguments)


_METHODS: dict[str, Function] = {
    "size": lambda storage, *_: len(storage),
    "__len__": lambda storage, *_: len(storage),
    "elementSize": lambda storage: storage.type.dtype.itemsize,
    "totable": lambda storage: storage.elements.tolist(),
    "getDevice": lambda storage: storage.device_number,
    "resize": _resize,
    "fill": _fill,
    "copy": _copy,
    "string": _string,
}
STORAGE_METHODS.update({name: _method(compute) for name, compute in _METHODS.items()})
for _kind in TYPE_OF.values():
    CONSTRUCTORS[_kind.storage_name.removeprefix("torch.")] = functools.partial(_construct, _kind)
