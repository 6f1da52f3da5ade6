"""Torch7's types, and the objects that Lua holds beside tensors."""

from __future__ import annotations

import threading
from typing import Any

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.strides import Shape
from trepl.core.view import Storage as Memory
from trepl.core.view import View
from trepl.engine.generators import Torch7Generator
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, backend_for
from trepl.engine.tensor.describe import describe, type_name
from trepl.lua.errors import ArgError


class Type:
    """A dtype on one kind of device, such as torch.CudaLongTensor."""

    def __init__(self, dtype: dtypes.dtype, device: str) -> None:
        self.dtype, self.device = dtype, device
        self.name = type_name(dtype, device == "cuda")
        self.storage_name = self.name.replace("Tensor", "Storage")
        self.lua_name = self.name.encode()

    @property
    def backend(self) -> Backend:
        return CPU if self.device == "cpu" else backend_for("cuda")

    def empty(self, shape: Shape = (0,)) -> Tensor:
        return wrap(primitives.allocate(shape, self.dtype, self.backend))


TYPE_OF = {
    (dtype, device): Type(dtype, device)
    for device in ("cpu", "cuda")
    for dtype in dtypes.ALL
    if dtype is not dtypes.bool
}
_BY_NAME = {each.name: each for each in TYPE_OF.values()}
CHAR = TYPE_OF[dtypes.int8, "cpu"]
LONG = TYPE_OF[dtypes.int64, "cpu"]
DOUBLE = TYPE_OF[dtypes.float64, "cpu"]


def type_of(tensor: Tensor) -> Type:
    return TYPE_OF[tensor._view.dtype, tensor._view.storage.backend.device.type]


def type_named(name: Any) -> Type:
    if not isinstance(name, str) or name not in _BY_NAME:
        raise ArgError(f"expected a type such as 'torch.FloatTensor': got {described(name)}")
    return _BY_NAME[name]


def shape_of(tensor: Tensor) -> Shape:
    """To Torch7, a tensor without elements has no dimension."""
    shape = tensor._view.shape
    return () if 0 in shape else shape


def as_bytes(flags: Tensor) -> Tensor:
    """A boolean tensor as a ByteTensor on the same memory."""
    view = flags._view
    return wrap(View(view.storage, dtypes.uint8, view.shape, view.strides, view.offset))


class LuaObject:
    """An object that Lua holds as an instance of a torch class."""

    lua_class: str

    @property
    def address(self) -> int:
        return id(self)


class Storage(LuaObject):
    """A device's memory as a flat array: all of it, however it grows, or a slice."""

    def __init__(self, memory: Memory, kind: Type, start: int = 0, length: int | None = None):
        self.memory, self.type, self.start, self.length = memory, kind, start, length
        self.lua_class = kind.storage_name

    @classmethod
    def under(cls, tensor: Tensor) -> Storage:
        return cls(tensor._view.storage, type_of(tensor))

    def __len__(self) -> int:
        if self.length is None:
            return self.memory.nbytes // self.type.dtype.itemsize
        return self.length

    @property
    def elements(self) -> Tensor:
        return wrap(View(self.memory, self.type.dtype, (len(self),), (1,), self.start))

    @property
    def device_number(self) -> int:
        """Its GPU, counted from 1, or 0 if it holds no memory on one."""
        return self.elements.get_device() + 1 if len(self) else 0

    @property
    def address(self) -> int:
        return id(self.memory) if not self.start else id(self)


class Generator(Torch7Generator, LuaObject):
    lua_class = "torch.Generator"


class _Defaults(threading.local):
    """Each worker of `threads` has its own, as it has its own Lua state."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.type = DOUBLE
        self.generator = Generator()


defaults = _Defaults()


def described(value: object) -> str:
    """A value for an error message, in Lua's words."""
    if isinstance(value, Tensor):
        return describe(value) if shape_of(value) else f"{type_of(value).name} with no dimension"
    if isinstance(value, Storage):
        return f"{value.lua_class} of size {len(value)}"
    if isinstance(value, LuaObject):
        return value.lua_class
    if value is None or isinstance(value, bool):
        return {None: "nil", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return f"{value:.14g}"
    if isinstance(value, str):
        return repr(value[:40])
    return "a table" if isinstance(value, list | dict) else "a function or userdata"


def names() -> list[dict[str, str]]:
    return [{"tensor": each.name, "storage": each.storage_name} for each in TYPE_OF.values()]


def identity(value: object) -> int:
    return value.address if isinstance(value, LuaObject) else id(value)


def address(source: Any = None) -> tuple[str, int]:
    """The C type of the elements, and where the first one is."""
    tensor = source.elements if isinstance(source, Storage) else source
    if not isinstance(tensor, Tensor) or tensor.is_cuda or tensor.dtype in dtypes.HALF_TYPES:
        raise ArgError(f"expected a CPU tensor or storage of a C type: got {described(source)}")
    floats = {dtypes.float32: "float", dtypes.float64: "double"}
    return floats.get(tensor.dtype, f"{tensor.dtype._name}_t"), tensor.data_ptr()


def setdefaulttensortype(name: Any = None) -> tuple[str, str]:
    defaults.type = type_named(name)
    return defaults.type.name, defaults.type.storage_name


def getdefaulttensortype() -> str:
    return defaults.type.name
