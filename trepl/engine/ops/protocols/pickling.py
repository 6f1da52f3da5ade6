"""Tensors under `pickle`, `copy` and `sys.getsizeof`."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import TensorError
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine.dispatch.registry import method
from trepl.engine.ops.shape.storage import bytes_of
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.backends import backend_for
from trepl.engine.tensor.describe import arg_text


def assembled(kind: type[Tensor], view: View, requires_grad: bool) -> Tensor:
    tensor = object.__new__(kind)
    tensor._view = view
    return tensor.requires_grad_(requires_grad)


def is_own_attribute(name: str) -> bool:
    return name not in Tensor.__annotations__ and not hasattr(Tensor, name)


def own_attributes(input: Tensor) -> dict[str, Any]:
    """What the user has set on the tensor."""
    return {name: value for name, value in vars(input).items() if is_own_attribute(name)}


def restore(
    kind: type[Tensor], content: bytes, dtype: str, shape: Shape, device: str, requires_grad: bool
) -> Tensor:
    """Pickles name this function, so its place and its parameters must stay."""
    element = dtypes.BY_NAME[dtype]
    array = np.frombuffer(content, element._numpy).reshape(shape)
    return assembled(kind, primitives.from_host(array, element, backend_for(device)), requires_grad)


@method()
def __reduce__(input: Tensor) -> tuple[Any, ...]:
    """The values, the device and `requires_grad`; not the graph, nor sharing with other views."""
    view = input._view
    content = primitives.to_host(view).tobytes()
    arguments = (
        type(input),
        content,
        view.dtype._name,
        view.shape,
        str(input.device),
        input.requires_grad,
    )
    return restore, arguments, own_attributes(input)


@method()
def __sizeof__(input: Tensor) -> int:
    """With the elements, as for NumPy's arrays: Dask places and spills data by this size."""
    return object.__sizeof__(input) + min(input.nbytes, input._view.storage.nbytes)


@method()
def __copy__(input: Tensor) -> Tensor:
    """Another tensor on the same memory."""
    result = assembled(type(input), input._view, input.requires_grad)
    vars(result).update(own_attributes(input))
    return result


@method()
def __deepcopy__(input: Tensor, memo: dict[int, Any]) -> Tensor:
    """A copy of a leaf and its gradient. Views copied together still share their storage."""
    if not input.is_leaf:
        raise TensorError(f"only a leaf can be deep-copied; use clone(): {arg_text(input=input)}")
    view = input._view
    if id(view.storage) not in memo:
        memo[id(view.storage)] = primitives.cloned(bytes_of(view.storage)).storage
    twin = View(memo[id(view.storage)], view.dtype, view.shape, view.strides, view.offset)
    result = memo[id(input)] = assembled(type(input), twin, input.requires_grad)
    result._grad = copy.deepcopy(input._grad, memo)
    vars(result).update(copy.deepcopy(own_attributes(input), memo))
    return result
