"""Tensors as Python numbers, lists, text and NumPy arrays, and back."""

from __future__ import annotations

import builtins
import warnings
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import SizeError, TensorError, TensorTypeError, TensorValueError
from trepl.core.process.reclaim import require_memory
from trepl.engine.autograd.recording import tracked
from trepl.engine.dispatch.registry import function, method, op
from trepl.engine.exchange import numpy_arrays
from trepl.engine.printing import text
from trepl.engine.rules import parsing
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import resolve_dtype


@method()
def tolist(input: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    require_memory(prod(filter(None, input._view.shape)) * (32 if input.is_floating_point() else 8))
    array = primitives.to_host(input._view)
    return (array.astype(np.float32) if input.dtype is dtypes.bfloat16 else array).tolist()


@method()
def item(input: Tensor) -> Any:
    """The one element, as a Python number."""
    view = input._view
    if view.numel != 1:
        raise SizeError(f"only a tensor of one element is a number: {arg_text(input=input)}")
    value = primitives.to_host(view).item()
    return float(value) if view.dtype is dtypes.bfloat16 else value


@op()
def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""
    if input._view.numel != 1:
        rule = "the truth of a tensor is ambiguous unless it has one element; use any() or all()"
        raise SizeError(f"{rule}: {arg_text(input=input)}")
    return bool(input.item())


@method()
def __bool__(input: Tensor) -> bool:
    """See `is_nonzero`."""
    return is_nonzero(input)


@method()
def __int__(input: Tensor) -> int:
    """The one element, truncated."""
    return int(input.item())


@method()
def __float__(input: Tensor) -> float:
    """The one element."""
    return float(input.item())


@method()
def __index__(input: Tensor) -> int:
    """The one element of an integer tensor."""
    if input.is_floating_point() or input._view.numel != 1:
        raise TensorTypeError(f"only one integer can serve as an index: {arg_text(input=input)}")
    return int(input.item())


@method()
def __contains__(input: Tensor, element: Any) -> bool:
    """Whether any element equals `element`."""
    return bool(input.eq(element).any())


@method()
def __repr__(input: Tensor) -> str:
    """The values, then the type and size."""
    return text.tensor_text(input)


@method()
def __str__(input: Tensor) -> str:
    """As `repr`, but a 0-d tensor is the bare number."""
    return repr(input) if input._view.shape else text.bare_number(input)


@method()
def __format__(input: Tensor, format_spec: str) -> str:
    """A 0-d tensor takes the formats of its number."""
    if not format_spec:
        return str(input)
    if input._view.shape:
        raise TensorTypeError(f"only a 0-d tensor takes a format: {arg_text(input=input)}")
    return builtins.format(input.item(), format_spec)


@method()
def numpy(input: Tensor, *, force: bool = False) -> NDArray[Any]:
    """The same memory as a NumPy array. `force` detaches, and copies from a GPU."""
    if force:
        input = input.detach().cpu()
    if input.is_cuda:
        raise TensorTypeError(f"NumPy cannot see a GPU; call cpu() first: {arg_text(input=input)}")
    if tracked(input):
        raise TensorError(f"the tensor requires grad; call detach() first: {arg_text(input=input)}")
    return primitives.to_host(input._view).view()


@method()
def __array__(input: Tensor, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    """See `numpy`."""
    return np.array(input.numpy(), dtype, copy=copy)


# NumPy sends `array + tensor` and `np.float32(2) * tensor` here. They mean our own operations.
_REFLECTED_OPERATORS = {
    np.add: "radd", np.subtract: "rsub", np.multiply: "rmul", np.true_divide: "rtruediv",
    np.floor_divide: "rfloordiv", np.remainder: "rmod", np.power: "rpow", np.matmul: "rmatmul",
    np.bitwise_and: "rand", np.bitwise_or: "ror", np.bitwise_xor: "rxor", np.left_shift: "rlshift",
    np.right_shift: "rrshift", np.equal: "eq", np.not_equal: "ne", np.less: "gt",
    np.less_equal: "ge", np.greater: "lt", np.greater_equal: "le",
}  # fmt: skip


@method()
def __array_ufunc__(input: Tensor, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """NumPy's functions take CPU tensors and, as with PyTorch's, give tensors back."""
    if method == "__call__" and not kwargs and ufunc in _REFLECTED_OPERATORS and inputs[1] is input:
        first = inputs[0][()] if isinstance(inputs[0], np.ndarray) else inputs[0]
        return getattr(input, f"__{_REFLECTED_OPERATORS[ufunc]}__")(first)
    if any(isinstance(each, Tensor) for each in kwargs.get("out", ())):
        return NotImplemented
    arrays = [each.numpy() if isinstance(each, Tensor) else each for each in inputs]
    result = getattr(ufunc, method)(*arrays, **kwargs)
    fresh = "out" not in kwargs and isinstance(result, np.ndarray | np.generic)
    return from_numpy(np.asarray(result)) if fresh else result


@function()
def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    """A CPU tensor on the array's own memory."""
    if not isinstance(ndarray, np.ndarray):
        raise TensorTypeError(f"expected a NumPy array: {arg_text(ndarray=ndarray)}")
    element = parsing.dtype_of(ndarray)
    if not ndarray.size:
        return wrap(primitives.allocate(ndarray.shape, element, CPU))
    if not ndarray.flags.writeable:
        warnings.warn("from_numpy: the array is read-only, so the tensor is a copy", stacklevel=3)
        ndarray = ndarray.copy()
    if not numpy_arrays.is_shareable(ndarray):
        rule = "the array is reversed, unaligned or byte-swapped; use torch.tensor to copy"
        raise TensorValueError(f"{rule}: {arg_text(ndarray=ndarray)}")
    return numpy_arrays.share(ndarray)


@function()
def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector on a buffer's memory: `count` elements, or all, from the byte at `offset`."""
    element = resolve_dtype(dtype)
    try:
        array = np.frombuffer(buffer, element._numpy, count, offset)
    except (TypeError, ValueError, BufferError) as error:
        named = arg_text(buffer=type(buffer), dtype=dtype, count=count, offset=offset)
        raise TensorValueError(f"{error}: {named}") from None
    if not array.flags.aligned:
        warnings.warn("frombuffer: the offset is unaligned, so the tensor is a copy", stacklevel=3)
        array = array.copy()
    return from_numpy(array).requires_grad_(requires_grad)


@method()
def apply_(input: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Replace each element by what a Python function gives for it."""
    if input.requires_grad:
        raise TensorError(f"the tensor requires grad; call detach() first: {arg_text(input=input)}")
    results = [callable(value) for value in input.flatten().tolist()]
    return input.copy_(input.new_tensor(results).view(input.shape))
