"""Writing checkpoints that PyTorch reads with `weights_only=True`."""

from __future__ import annotations

import io
import pickle
import sys
from collections import OrderedDict
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorTypeError
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.view import Storage, View
from trepl.engine.exchange.other_libraries import from_pytorch
from trepl.engine.ops.creation.typed_constructors import TensorType
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.tensor import Tensor, memory_format, own_attributes, wrap
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.size import Size
from trepl.formats import archives, binary
from trepl.formats.binary import File
from trepl.formats.checkpoint import names
from trepl.formats.checkpoint.tensors import TypedStorage
from trepl.torch.nn.parameter import Parameter


class _Global:
    """A name in PyTorch, which is written without being imported."""

    def __init__(self, module: str, name: str) -> None:
        self.path = module, name

    def __call__(self) -> None:
        """pickle insists that what it reduces an object to can be called."""


_TENSOR = _Global("torch._utils", "_rebuild_tensor_v2")
_META_TENSOR = _Global("torch._utils", "_rebuild_meta_tensor_no_storage")
_SHELL_TENSOR = _Global("torch._utils", "_rebuild_tensor_v3")
_PARAMETER = _Global("torch._utils", "_rebuild_parameter")
_PARAMETER_WITH_STATE = _Global("torch._utils", "_rebuild_parameter_with_state")
_SUBCLASS = _Global("torch._tensor", "_rebuild_from_type_v2")
_LAYOUT = _Global("torch.serialization", "_get_layout")
_UNTYPED = _Global("torch.storage", "UntypedStorage")
_STORAGES = {each: _Global("torch", f"{each._torch7_name}Storage") for each in dtypes.ALL}


class SaveOptions(NamedTuple):
    module: Any
    protocol: int


class Pickled(NamedTuple):
    """The pickle knows each storage by its position in `storages`."""

    content: bytes
    storages: list[tuple[Storage, dtype]]


def reduce_tensor(tensor: Tensor, view: View | None = None) -> tuple[_Global, tuple[Any, ...]]:
    """How a tensor is pickled, perhaps with another view in place of its own."""
    view, state = view or tensor._view, own_attributes(tensor)
    if issubclass(type(tensor), Parameter):  # A marked subclass keeps its own class.
        arguments: tuple[Any, ...] = wrap(view), tensor.requires_grad, OrderedDict()
        return (_PARAMETER_WITH_STATE, (*arguments, state)) if state else (_PARAMETER, arguments)
    storage = TypedStorage(view.storage, view.dtype)
    layout = view.offset, tuple(view.shape), tuple(view.strides)
    rebuild, arguments = _TENSOR, (storage, *layout, tensor.requires_grad, OrderedDict())
    if tensor.is_meta:
        rebuild, arguments = _META_TENSOR, (view.dtype, *layout[1:], tensor.requires_grad)
    elif view.dtype._is_shell:  # It has no storage class, so the dtype follows.
        rebuild, arguments = _SHELL_TENSOR, (*arguments, view.dtype)
    # PyTorch knows none of our own subclasses.
    kind = Tensor if type(tensor).__module__.startswith("trepl.") else type(tensor)
    if kind is Tensor and not state:
        return rebuild, arguments
    return _SUBCLASS, (rebuild, kind, arguments, state)


class _CheckpointPickler:
    """Mixed into a pickler written in Python: the one in C imports every name that it writes."""

    storages: dict[tuple[Storage, dtype], str]
    reduce_first: Callable[[Any], Any]
    builder_names: dict[int, str]

    def persistent_id(self, value: object) -> tuple[Any, ...] | None:
        if not isinstance(value, UntypedStorage):
            return None
        storage, typed = value._storage, isinstance(value, TypedStorage)
        element = value.dtype if isinstance(value, TypedStorage) else dtypes.uint8
        key = self.storages.setdefault((storage, element), str(len(self.storages)))
        kind, count = _UNTYPED, storage.nbytes
        if typed and element in _STORAGES:
            kind, count = _STORAGES[element], count // element.itemsize
        return "storage", kind, key, str(storage.backend.device), count

    def reducer_override(self, value: Any) -> Any:
        if (reduction := self.reduce_first(value)) is not NotImplemented:
            return reduction
        if is_pytorch_tensor(value):
            value = from_pytorch(value.detach()).requires_grad_(value.requires_grad)
        if isinstance(value, Tensor):
            return reduce_tensor(value)
        if isinstance(value, Size):
            return Size, (tuple(value),)
        if value is memory_format.strided:
            return _LAYOUT, ("torch.strided",)
        path = self._path(value)
        return path[1] if path else NotImplemented

    def save_global(self: Any, value: object, name: str | None = None) -> None:
        path = self._path(value)
        if path is None:
            super().save_global(value, name)  # type: ignore[misc]
        else:
            self.write(pickle.GLOBAL + "".join(f"{part}\n" for part in path).encode())
            self.memoize(value)

    def _path(self, value: object) -> tuple[str, str] | None:
        if id(value) in self.builder_names:
            return names.BUILDERS_MODULE, self.builder_names[id(value)]
        if isinstance(value, TensorType):
            return "torch.cuda" if value.is_cuda else "torch", f"{value.dtype._torch7_name}Tensor"
        return value.path if isinstance(value, _Global) else names.written_name(value)


def dumps(
    value: object,
    options: SaveOptions,
    reduce: Callable[[Any], Any] = lambda value: NotImplemented,
    builders: Mapping[str, object] = MappingProxyType({}),
) -> Pickled:
    """`reduce` is asked first about each object. `builders` are written by the names given."""
    base = pickle._Pickler if options.module is pickle else options.module.Pickler
    if not issubclass(base, pickle._Pickler):
        rule = "expected pickle, or a module such as dill whose Pickler is written in Python"
        raise TensorTypeError(f"{rule}: {arg_text(pickle_module=options.module.__name__)}")
    content = io.BytesIO()
    pickler = type("Pickler", (_CheckpointPickler, base), {})(content, options.protocol)
    pickler.storages, pickler.reduce_first = {}, reduce
    pickler.builder_names = {id(builder): name for name, builder in builders.items()}
    pickler.dump(value)
    return Pickled(content.getvalue(), list(pickler.storages))


def write_archive(value: object, file: File, options: SaveOptions) -> None:
    content, storages = dumps(value, options)
    elements: dict[Storage, dtype] = {}
    for storage, element in storages:
        if elements.setdefault(storage, element) is not element:
            rule = "a checkpoint cannot show one storage as two dtypes; clone() one of the tensors"
            raise TensorTypeError(f"{rule}: {arg_text(one=elements[storage], another=element)}")
    records = {"data.pkl": content, "byteorder": sys.byteorder.encode(), "version": b"3\n"}
    with archives.new_archive(file) as archive:
        for name, record in records.items():
            with archives.new_member(archive, f"archive/{name}", len(record)) as member:
                member.write(record)
        for key, (storage, element) in enumerate(storages):
            with archives.new_member(archive, f"archive/data/{key}", storage.nbytes) as member:
                for chunk in binary.chunks(storage, element):
                    member.write(chunk.view("u1").data)
