"""Tensors under `pickle`, `copy` and `sys.getsizeof`."""

from __future__ import annotations

import copy
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import TensorError
from trepl.core.import_finder import home_of
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.dispatch.registry import Replay, method
from trepl.engine.tensor import Tensor, make_tensor, own_attributes, primitives
from trepl.engine.tensor.backends import META, backend_for
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.methods import TensorMethods


def _rebuild_tensor(
    kind: type[Tensor], content: bytes, dtype: str, shape: Shape, device: str, requires_grad: bool
) -> Tensor:
    """Pickles call this as `trepl._rebuild_tensor`, so its name and parameters must not change."""
    out_dtype = dtypes.BY_NAME[dtype]
    if device == "meta":
        return make_tensor(kind, primitives.allocate(shape, out_dtype, META), requires_grad)
    array = np.frombuffer(content, out_dtype._numpy).reshape(shape)
    view = primitives.from_host(array, out_dtype, backend_for(device))
    return make_tensor(kind, view, requires_grad)


class _ClassByPath(str):
    def __reduce__(self) -> tuple[Any, ...]:
        import pkgutil

        return pkgutil.resolve_name, (str(self),)


def _pickled_class(kind: type[Tensor]) -> object:
    """In a session the class is called `torch.Tensor`, which old pickle protocols would write."""
    home = home_of(kind)
    return kind if home == kind.__module__ else _ClassByPath(f"{home}:{kind.__name__}")


@method(replay=Replay.NEVER)
def __reduce__(input: Tensor) -> tuple[Any, ...]:
    """The values, the device and `requires_grad`; not the graph, nor sharing with other views."""
    view = input._view
    content = b"" if input.is_meta else primitives.to_host(view).tobytes()
    device = str(input.device)
    kind = _pickled_class(type(input))
    arguments = kind, content, view.dtype._name, view.shape, device, input.requires_grad
    return _rebuild_tensor, arguments, own_attributes(input)


@method(replay=Replay.NEVER)
def __sizeof__(input: Tensor) -> int:
    """With the elements, as for NumPy's arrays: Dask places and spills data by this size."""
    held = 0 if input.is_meta else min(input.nbytes, input._view.storage.nbytes)
    return object.__sizeof__(input) + held


@method(replay=Replay.NEVER)
def __copy__(input: Tensor) -> Tensor:
    """Another tensor on the same memory."""
    result = make_tensor(type(input), input._view, input.requires_grad)
    vars(result).update(own_attributes(input))
    return result


@method(replay=Replay.NEVER)
def __deepcopy__(input: Tensor, memo: dict[int, Any]) -> Tensor:
    """A copy of a leaf and its gradient. Views copied together still share their storage."""
    if not input.is_leaf:
        raise TensorError(f"only a leaf can be deep-copied; use clone(): {arg_text(input=input)}")
    view = input._view
    if id(view.storage) not in memo:
        memo[id(view.storage)] = primitives.cloned(primitives.bytes_of(view.storage)).storage
    copied = View(memo[id(view.storage)], view.dtype, view.shape, view.strides, view.offset)
    result = memo[id(input)] = make_tensor(type(input), copied, input.requires_grad)
    result._grad = copy.deepcopy(input._grad, memo)
    vars(result).update(copy.deepcopy(own_attributes(input), memo))
    return result


def _reduce_shared(tensor: Tensor) -> Any:
    from trepl.engine.exchange import sharing

    return tensor.__reduce__() if tensor.is_meta else sharing.reduce_shared(tensor)


def _register_with_multiprocessing(cls: type[Tensor]) -> None:
    """Send its tensors as shared memory, unless the class has its own way to pickle."""
    if (cls.__reduce__, cls.__reduce_ex__) == (Tensor.__reduce__, Tensor.__reduce_ex__):
        ForkingPickler.register(cls, _reduce_shared)


def _init_subclass(cls: type[Tensor], /, **kwargs: Any) -> None:
    """ForkingPickler looks up the exact class, so each subclass must register too."""
    super(TensorMethods, cls).__init_subclass__(**kwargs)
    _register_with_multiprocessing(cls)


_register_with_multiprocessing(Tensor)
setattr(TensorMethods, "__init_subclass__", classmethod(_init_subclass))  # noqa: B010
