"""Our versions of the functions that PyTorch's pickles call to make tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.view import Storage
from trepl.engine.functions import empty_strided
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.tensor import Tensor, is_own_attribute, wrap
from trepl.formats import binary
from trepl.formats.errors import FileFormatError, damaged
from trepl.torch.nn.parameter import Parameter


class StorageKind(NamedTuple):
    """Stands for a class such as `torch.FloatStorage`."""

    element: dtype


class TypedStorage(UntypedStorage):
    def __init__(self, storage: Storage, element: dtype) -> None:
        super().__init__(storage)
        self.dtype = element


def rebuild_tensor(
    storage: object,
    offset: object,
    size: object,
    stride: object,
    requires_grad: object = False,
    hooks: object = None,
    metadata: Any = None,
    element: object = None,
) -> Tensor:
    if not isinstance(storage, TypedStorage) or not isinstance(element, dtype | None):
        raise damaged("a tensor lacks its storage")
    if not isinstance(size, tuple) or not isinstance(stride, tuple):
        raise damaged("a tensor lacks its size")
    view = binary.checked_view(storage._storage, element or storage.dtype, size, stride, offset)
    if metadata and any(metadata.values()):
        raise FileFormatError(
            "lazily negated tensors are not supported; resolve_neg() before saving"
        )
    return wrap(view).requires_grad_(bool(requires_grad))


def _rebuild_tensor_v3(
    storage: object,
    offset: object,
    size: object,
    stride: object,
    requires_grad: object,
    hooks: object,
    element: object,
    metadata: object = None,
) -> Tensor:
    return rebuild_tensor(storage, offset, size, stride, requires_grad, hooks, metadata, element)


def _rebuild_meta_tensor(element: object, size: Any, stride: Any, requires_grad: object) -> Tensor:
    if not isinstance(element, dtype):
        raise damaged("a tensor lacks its dtype")
    tensor: Tensor = empty_strided(size, stride, dtype=element, device="meta")
    return tensor.requires_grad_(bool(requires_grad))


def _set_state(tensor: Tensor, state: Any) -> Tensor:
    if hasattr(type(tensor), "__setstate__"):
        tensor.__setstate__(state)  # type: ignore[attr-defined]
        return tensor
    for attributes in state if isinstance(state, tuple) else [state]:
        for name, value in (attributes or {}).items():
            if not isinstance(name, str) or not is_own_attribute(name):
                raise damaged(f"a tensor cannot have the attribute {name!r:.40}")
            setattr(tensor, name, value)
    return tensor


def rebuild_parameter(
    data: Tensor, requires_grad: object, hooks: object = None, state: object = None
) -> Tensor:
    return _set_state(Parameter(data, bool(requires_grad)), state)


def rebuild_subclass(rebuild: object, kind: Any, arguments: Any, state: object) -> Tensor:
    rebuilders = rebuild_tensor, _rebuild_tensor_v3, _rebuild_meta_tensor
    if rebuild not in rebuilders or not issubclass(kind, Tensor):
        raise damaged("expected a tensor and its class")
    tensor: Tensor = rebuild(*arguments)
    tensor.__class__ = kind
    return _set_state(tensor, state)


REBUILDERS: dict[tuple[str, str], Callable[..., Tensor]] = {
    ("torch._utils", "_rebuild_tensor"): rebuild_tensor,
    ("torch._utils", "_rebuild_tensor_v2"): rebuild_tensor,
    ("torch._utils", "_rebuild_tensor_v3"): _rebuild_tensor_v3,
    ("torch._utils", "_rebuild_meta_tensor_no_storage"): _rebuild_meta_tensor,
    ("torch._utils", "_rebuild_parameter"): rebuild_parameter,
    ("torch._utils", "_rebuild_parameter_with_state"): rebuild_parameter,
    ("torch._tensor", "_rebuild_from_type_v2"): rebuild_subclass,
}
STORAGE_KINDS = {
    (module, f"{each._torch7_name}Storage"): StorageKind(each)
    for each in dtypes.ALL
    for module in ("torch", "torch.cuda")
} | {("torch.storage", "UntypedStorage"): StorageKind(dtypes.uint8)}
