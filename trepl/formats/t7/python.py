"""The contents of a .t7 file as Python's dicts, lists and records, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trepl.core import dtypes, view
from trepl.core.dtypes import dtype
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.view import View
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.torch_function import _disabled_torch_function_impl
from trepl.formats.errors import FileFormatError
from trepl.formats.metadata import Views, is_array
from trepl.formats.t7.model import (
    ELEMENTS,
    Function,
    Object,
    Steps,
    Storage,
    Table,
    Value,
    trampoline,
)

_MAX_EXACT_INT = 2**53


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

    __torch_function__: Any = _disabled_torch_function_impl


# In Lua a table can be a key, by its identity. nngraph's models depend on that.
class KeyDict(dict[Any, Any]):
    __hash__ = object.__hash__  # type: ignore[assignment]


class KeyList(list[Any]):
    __hash__ = object.__hash__  # type: ignore[assignment]


def to_python(root: Value) -> Any:
    """A table with the keys 1 to n becomes a list, and any other a dict."""
    keys = _tables_used_as_keys(root)
    memo: dict[Any, Any] = {}

    def convert(value: Value) -> Steps[Any]:
        if not isinstance(value, Table | Object | Storage):
            return _scalar_to_python(value)
        if value in memo:
            return memo[value]
        if isinstance(value, Storage):
            memo[value] = storage_vector(value)
        elif isinstance(value, Object):
            assert isinstance(value.content, Table)
            record = memo[value] = Record(value.class_name, {}, value.version)
            yield from fill(record.fields, value.content)
        elif _is_list(value):
            items = memo[value] = KeyList() if value in keys else []
            items += [None] * len(value.pairs)
            for key, item in value.pairs:
                items[_scalar_to_python(key) - 1] = yield convert(item)
        else:
            memo[value] = KeyDict() if value in keys else {}
            yield from fill(memo[value], value)
        return memo[value]

    def fill(result: dict[Any, Any], table: Table) -> Steps[None]:
        for key, item in table.pairs:
            name = yield convert(key)
            if name in result:
                raise FileFormatError(f"a table has two keys that Python takes for {name!r:.40}")
            result[name] = yield convert(item)

    return trampoline(convert(root))


def _scalar_to_python(value: Value) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) <= _MAX_EXACT_INT:
        return int(value) if value or str(value) == "0.0" else value
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return value


def storage_vector(storage: Storage) -> StorageVector:
    count = storage.memory.nbytes // storage.element.itemsize
    return wrap(View(storage.memory, storage.element, (count,), (1,)), StorageVector)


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


class NotForLua(Exception):
    """A value has no form in Lua. The message names it."""


def from_python(root: Any, views: Views) -> tuple[Value, int]:
    """The reverse of `to_python`, and the number of tables in it.

    Tuples are lists, None in a dict is nil, arrays are tensors and boolean tensors are of bytes.
    """
    memo: dict[int, tuple[Any, Value]] = {}

    def convert(value: Any) -> Steps[Value]:
        if id(value) in memo:
            return memo[id(value)][1]
        if not isinstance(value, Record | Mapping | list | tuple):
            leaf = _leaf_from_python(value, views)
            if isinstance(leaf, Tensor):
                memo[id(value)] = value, leaf
            return leaf
        table = Table()
        result: Value = table
        content = value
        if isinstance(value, Record):
            result, content = Object(value.class_name, value.version, table), value.fields
        memo[id(value)] = value, result
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content, 1):
            if key is None or (isinstance(key, float | np.floating) and key != key):
                raise NotForLua(f"it has {key} as a key")
            if item is not None:
                table.pairs.append(((yield convert(key)), (yield convert(item))))
            elif not isinstance(content, Mapping):
                raise NotForLua("it has None in a list, where nil would end the list")
        return result

    return trampoline(convert(root)), len(memo)


def bare_storage(value: object) -> Storage | None:
    if isinstance(value, StorageVector) and value.nbytes == value._view.storage.nbytes:
        return Storage(value._view.storage, value.dtype)
    return None


def storage_for_lua(memory: view.Storage, element: dtype) -> Storage:
    return Storage(memory, element if element in ELEMENTS else dtypes.uint8)


def _leaf_from_python(value: Any, views: Views) -> Value:
    value = value.item() if isinstance(value, np.generic) else value
    if whole := bare_storage(value):
        return whole
    if isinstance(value, Tensor) or is_pytorch_tensor(value) or is_array(value):
        data = views.of(value)
        if data.dtype not in (*ELEMENTS, dtypes.bool):
            raise NotForLua(f"it has a tensor of {data.dtype._name}")
        element = storage_for_lua(data.storage, data.dtype).element
        return wrap(View(data.storage, element, data.shape, data.strides, data.offset))
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if value is None or isinstance(value, bool | float | bytes | Function):
        return value
    if isinstance(value, int):
        if abs(value) < 2**1023 and float(value) == value:
            return float(value)
        raise NotForLua("it has an integer that a double would round")
    kind = f"array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    raise NotForLua(f"it has a Python {kind}")
