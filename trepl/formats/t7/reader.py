"""Reading .t7 objects."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from trepl.core.dtypes import dtype, float64, int32, int64
from trepl.engine.tensor import Tensor, limits, wrap
from trepl.formats import binary
from trepl.formats.errors import FileFormatError, damaged, parsing, user_callback
from trepl.formats.t7 import model
from trepl.formats.t7.model import Function, Object, Steps, Storage, Table, Value
from trepl.formats.t7.streams import Stream


class OnlyForPython(FileFormatError):
    """The stream is just past an object that says why Lua has no form of the value."""


class Reader:
    """Objects from one stream. Later ones may refer to earlier ones, as in Torch7.

    `restore` chooses the device of each storage. `read_custom` is offered each Object before its
    content is read; it returns true if it has read that itself, through `read` and `stream`.
    """

    def __init__(
        self,
        stream: Stream,
        restore: binary.RestoreLocation = binary.to_device,
        read_custom: Callable[[Object], bool] = lambda instance: False,
    ) -> None:
        self.stream = stream
        self._restore = restore
        self._read_custom = read_custom
        self._seen: dict[int, Value] = {}

    def read(self) -> Value:
        with parsing():
            return model.trampoline(self._value())

    def _integer(self, element: dtype = int32) -> int:
        number: int = self.stream.read_numbers(element, 1)[0]
        return number

    def _string(self) -> bytes:
        return self.stream.read_bytes(self._integer())

    def _value(self) -> Steps[Value]:
        tag = self._integer()
        if tag == model.NIL:
            return None
        if tag == model.NUMBER:
            return float(self.stream.read_numbers(float64, 1)[0])
        if tag == model.STRING:
            return self._string()
        if tag == model.BOOLEAN:
            return self._integer() == 1
        if tag == model.OLDEST_FUNCTION:
            return Function(self._string(), (yield self._value()), tag)
        if tag not in (model.TABLE, model.TORCH, model.OLD_FUNCTION, model.FUNCTION):
            raise damaged(f"Torch7 has no type number {tag}")
        index = self._integer()
        if index in self._seen:
            return self._seen[index]
        if tag == model.TABLE:
            return (yield from self._table(index))
        if tag == model.TORCH:
            return (yield from self._instance(index))
        function = self._seen[index] = Function(self._string(), None, tag)
        function.upvalues = yield self._value()
        return function

    def _table(self, index: int) -> Steps[Table]:
        table = self._seen[index] = Table()
        count = self._integer()
        if count < 0:
            raise damaged("a size is negative")
        for _ in range(count):
            key = yield self._value()
            value = yield self._value()
            if key is None or (isinstance(key, float) and key != key):
                raise damaged("a key is nil or NaN")
            if value is not None:
                table.pairs.append((key, value))
        return table

    def _instance(self, index: int) -> Steps[Value]:
        name, version = self._string(), 0  # The oldest files have no version.
        if marked := re.fullmatch(rb"V (\d{1,9})", name):
            name, version = self._string(), int(marked[1])
        class_name = name.decode()
        if class_name.startswith(model.ONLY_FOR_PYTHON):
            raise OnlyForPython(class_name[:200])
        if class_name in model.TENSOR_CLASSES:
            self._seen[index] = yield from self._tensor(*model.TENSOR_CLASSES[class_name])
        elif class_name in model.STORAGE_CLASSES:
            element, on_gpu = model.STORAGE_CLASSES[class_name]
            self._seen[index] = self._storage(element, on_gpu, self._integer(int64))
        else:
            instance = self._seen[index] = Object(class_name, version)
            with user_callback():
                is_read = self._read_custom(instance)
            if not is_read:
                instance.content = yield from self._fields(class_name)
        return self._seen[index]

    def _fields(self, class_name: str) -> Steps[Table]:
        """A class that writes itself may start with any bytes, which are no sign of damage."""
        index = 0
        with suppress(ValueError):  # In an ascii file, they need not be an integer.
            index = self._integer() if self._integer() == model.TABLE else 0
        fields = self._seen.get(index)
        # A tds.Hash starts with its size, and a size of 3 looks like a table.
        if index > 0 and index not in self._seen and not class_name.startswith("tds."):
            fields = yield from self._table(index)
        if not isinstance(fields, Table):
            rule = f"the class {class_name[:80]} is stored in a way that only it can read"
            raise FileFormatError(rule)
        return fields

    def _storage(self, element: dtype, on_gpu: bool, count: int) -> Storage:
        content = self.stream.read_storage(element, count)
        return Storage(self._restore(content, "cuda:0" if on_gpu else "cpu"), element)

    def _tensor(self, element: dtype, on_gpu: bool) -> Steps[Tensor]:
        rank = self._integer()
        if not 0 <= rank <= limits.MAX_DIMS:
            raise damaged(f"a tensor has {rank} dimensions")
        size = tuple(self.stream.read_numbers(int64, rank)) or (0,)
        stride = tuple(self.stream.read_numbers(int64, rank)) or (1,)
        offset = self._integer(int64) - 1
        storage = yield self._value()
        if storage is None:
            storage = self._storage(element, on_gpu, 0)
        if not isinstance(storage, Storage) or storage.element is not element:
            raise damaged("a tensor lacks a storage of its type")
        return wrap(binary.checked_view(storage.memory, element, size, stride, offset))
