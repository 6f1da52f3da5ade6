"""The contents of a .t7 file as Python's dicts, lists and records, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.core.view import View
from trepl.engine.describe import culprits
from trepl.engine.exchange import foreign
from trepl.engine.ops.creation import as_tensor
from trepl.engine.tensor import Tensor
from trepl.formats.errors import FileFormatError
from trepl.formats.t7.model import Function, Object, Steps, Storage, Table, Value, run

_EXACT = 2**53


class Record:
    """An object of a Torch7 class, such as `nn.Linear`. Its fields are attributes and items too."""

    __module__ = "trepl.serialization"

    def __init__(self, class_name: str, fields: dict[Any, Any], version: int = 1) -> None:
        self.class_name, self.fields, self.version = class_name, fields, version

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["fields"][name]
        except KeyError:
            raise AttributeError(f"the record has no field {name!r}", name=name, obj=self) from None

    def __getitem__(self, key: Any) -> Any:
        return self.fields[key]

    def __contains__(self, key: Any) -> bool:
        return key in self.fields

    def __iter__(self) -> Any:
        return iter(self.fields)

    def __dir__(self) -> list[str]:
        return [*vars(self), *(key for key in self.fields if isinstance(key, str))]

    def __repr__(self) -> str:
        names = sorted(key for key in self.fields if isinstance(key, str))
        return f"<{self.class_name} record: {', '.join(names) or 'no named fields'}>"


class StorageVector(Tensor):
    """All of a storage that the file held bare. It is saved as a storage again."""


# In Lua a table can be a key, by its identity. nngraph's models depend on that.
class _KeyDict(dict[Any, Any]):
    __hash__ = object.__hash__  # type: ignore[assignment]


class _KeyList(list[Any]):
    __hash__ = object.__hash__  # type: ignore[assignment]


def to_python(root: Value) -> Any:
    """A table with the keys 1 to n becomes a list, and any other a dict."""
    keys = _tables_used_as_keys(root)
    made: dict[Any, Any] = {}

    def convert(value: Value) -> Steps[Any]:
        if not isinstance(value, Table | Object | Storage):
            return _plain(value)
        if value in made:
            return made[value]
        if isinstance(value, Storage):
            made[value] = _vector(value)
        elif isinstance(value, Object):
            assert isinstance(value.content, Table)
            record = made[value] = Record(value.class_name, {}, value.version)
            yield from fill(record.fields, value.content)
        elif _is_list(value):
            items = made[value] = _KeyList() if value in keys else []
            items += [None] * len(value.pairs)
            for key, item in value.pairs:
                items[_plain(key) - 1] = yield convert(item)
        else:
            made[value] = _KeyDict() if value in keys else {}
            yield from fill(made[value], value)
        return made[value]

    def fill(result: dict[Any, Any], table: Table) -> Steps[None]:
        for key, item in table.pairs:
            name = yield convert(key)
            if name in result:
                raise FileFormatError(f"a table has two keys that Python takes for {name!r:.40}")
            result[name] = yield convert(item)

    return run(convert(root))


def _plain(value: Value) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT:
        return int(value) if value or str(value) == "0.0" else value
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return value


def _vector(storage: Storage) -> StorageVector:
    vector = object.__new__(StorageVector)
    count = storage.memory.nbytes // storage.element.itemsize
    vector._view = View(storage.memory, storage.element, (count,), (1,))
    return vector


def _is_list(table: Table) -> bool:
    numbers = {key for key, _ in table.pairs if isinstance(key, float)}
    return bool(numbers) and numbers == set(range(1, len(table.pairs) + 1))


def _tables_used_as_keys(root: Value) -> set[Table]:
    keys: set[Table] = set()
    seen: set[Table | Object] = set()
    pending: list[Any] = [root]
    while pending:
        value = pending.pop()
        if isinstance(value, Table | Object) and value not in seen:
            seen.add(value)
            if isinstance(value, Object):
                pending.append(value.content)
            else:
                keys.update(key for key, _ in value.pairs if isinstance(key, Table))
                pending += [each for pair in value.pairs for each in pair]
    return keys


def from_python(root: Any) -> Value:
    """The reverse of `to_python`. Tuples are lists, and NumPy's arrays are tensors."""
    made: dict[int, tuple[Any, Value]] = {}

    def convert(value: Any) -> Steps[Value]:
        if id(value) in made:
            return made[id(value)][1]
        if not isinstance(value, Record | Mapping | list | tuple):
            return _leaf(value)
        table = Table()
        result: Value = table
        content = value
        if isinstance(value, Record):
            result, content = Object(value.class_name, value.version, table), value.fields
        made[id(value)] = value, result
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content, 1):
            if key is None or item is None or (isinstance(key, float) and key != key):
                rule = "a Lua table cannot hold None, nor have NaN as a key; save it as .pt"
                raise TensorValueError(f"{rule}: {culprits(key=key, value=item)}")
            table.pairs.append(((yield convert(key)), (yield convert(item))))
        return result

    return run(convert(root))


def _leaf(value: Any) -> Value:
    value = foreign.adopt(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, StorageVector) and value.nbytes == value._view.storage.nbytes:
        return Storage(value._view.storage, value.dtype)
    if isinstance(value, np.ndarray):
        return as_tensor(value, device="cpu")
    if isinstance(value, str):
        return value.encode()
    if value is None or isinstance(value, bool | float | bytes | Tensor | Function):
        return value
    if isinstance(value, int) and abs(value) < 2**1023 and float(value) == value:
        return float(value)
    raise TensorTypeError(f"a .t7 file cannot hold this; save it as .pt: {culprits(it=value)}")
