"""The tensors that a module keeps."""

from __future__ import annotations

from typing import Self, TypeVar

from trepl.core.errors import TensorTypeError
from trepl.engine.describe import culprits
from trepl.engine.exchange.foreign import adopt
from trepl.engine.tensor import Tensor
from trepl.engine.unsupported import module_getattr

__all__ = ["Buffer", "Parameter"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_T = TypeVar("_T", bound=Tensor)


def _sharing(kind: type[_T], data: Tensor | None) -> _T:
    data = adopt(data)
    if not isinstance(data, Tensor | None):
        raise TensorTypeError(f"expected a tensor: {culprits(data=data)}", kind.__name__)
    tensor = object.__new__(kind)
    tensor._view = (Tensor() if data is None else data)._view
    return tensor


class Parameter(Tensor):
    """A tensor that a module lists among its `parameters()` when it is made an attribute."""

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        parameter = _sharing(cls, data)
        parameter.requires_grad_(requires_grad)
        return parameter


class Buffer(Tensor):
    """A tensor that a module lists among its `buffers()` when it is made an attribute."""

    persistent = True

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Self:
        buffer = _sharing(cls, data)
        buffer.persistent = persistent
        buffer.requires_grad_(data is not None and data.requires_grad)
        return buffer
