"""Writing .t7 objects."""

from __future__ import annotations

from collections.abc import Hashable

from trepl.core import view
from trepl.core.dtypes import dtype, float64, int32, int64
from trepl.core.errors import TensorTypeError, TensorValueError
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text, type_name
from trepl.formats.t7 import model
from trepl.formats.t7.model import Function, Object, Steps, Storage, Table, Value
from trepl.formats.t7.streams import Stream

_Reference = Tensor | Storage | Table | Object | Function


class Writer:
    """Objects to one stream. One that comes again is only referred to, if `referenced`."""

    def __init__(self, stream: Stream, referenced: bool = True, first_index: int = 1) -> None:
        self.stream = stream
        self.referenced = referenced
        self._count = first_index - 1
        self._seen: dict[Hashable, tuple[int, _Reference]] = {}

    def write(self, value: Value) -> None:
        model.trampoline(self._value(value))

    def _integers(self, *numbers: int) -> None:
        for number in numbers:
            self.stream.write_numbers(int32, number)

    def _string(self, content: bytes) -> None:
        self._integers(len(content))
        self.stream.write_bytes(content)

    def _value(self, value: object) -> Steps[None]:
        if value is None:
            self._integers(model.NIL)
        elif isinstance(value, bool):
            self._integers(model.BOOLEAN, value)
        elif isinstance(value, int | float):
            self._integers(model.NUMBER)
            self.stream.write_numbers(float64, value)
        elif isinstance(value, bytes):
            self._integers(model.STRING)
            self._string(value)
        elif isinstance(value, _Reference):
            yield from self._reference(value)
        else:
            raise TensorTypeError(f"a .t7 file cannot hold this: {arg_text(it=value)}")

    def _reference(self, value: _Reference) -> Steps[None]:
        tag = _tag_of(value)
        self._integers(tag)
        key = value if isinstance(value, Storage) else id(value)
        if tag == model.OLDEST_FUNCTION:  # It has no index.
            yield from self._content(value)
        elif key not in self._seen:
            self._count += 1
            self._seen[key] = self._count, value
            self._integers(self._count)
            yield from self._content(value)
            if not self.referenced:
                del self._seen[key]
        elif self.referenced:
            self._integers(self._seen[key][0])
        else:
            raise TensorValueError("an object that holds itself cannot be written unreferenced")

    def _content(self, value: _Reference) -> Steps[None]:
        if isinstance(value, Table):
            self._integers(len(value.pairs))
            for key, item in value.pairs:
                yield self._value(key)
                yield self._value(item)
        elif isinstance(value, Function):
            self._string(value.bytecode)
            yield self._value(value.upvalues)
        elif isinstance(value, Object):
            self._class_header(value.class_name, value.version)
            if callable(value.content):
                value.content(self)
            else:
                yield self._value(value.content)
        elif isinstance(value, Storage):
            self._class_header(
                _class_name(value.memory, value.element).replace("Tensor", "Storage")
            )
            self.stream.write_numbers(int64, value.memory.nbytes // value.element.itemsize)
            self.stream.write_storage(value.element, value.memory)
        else:
            yield from self._tensor(value._view)

    def _class_header(self, class_name: str, version: int = 1) -> None:
        self._string(b"V %d" % version)
        self._string(class_name.encode())

    def _tensor(self, tensor: view.View) -> Steps[None]:
        self._class_header(_class_name(tensor.storage, tensor.dtype))
        # Torch7 has neither scalars nor sizes of 0, and its empty tensor has no dimension.
        size, stride = (tensor.shape or (1,), tensor.strides or (1,)) if tensor.numel else ((), ())
        self._integers(len(size))
        self.stream.write_numbers(int64, *size)
        self.stream.write_numbers(int64, *stride)
        self.stream.write_numbers(int64, tensor.offset + 1)
        yield self._value(Storage(tensor.storage, tensor.dtype) if tensor.storage.nbytes else None)


def _tag_of(value: _Reference) -> int:
    if isinstance(value, Function):
        return value.tag
    return model.TABLE if isinstance(value, Table) else model.TORCH


def _class_name(storage: view.Storage, element: dtype) -> str:
    if element not in model.ELEMENTS:
        raise TensorTypeError(f"Torch7 has no {element}; convert the tensor, or save it as .pt")
    return type_name(element, storage.backend is not CPU)
