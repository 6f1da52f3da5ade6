"""Sharing memory with other libraries: `numpy`, `from_numpy`, DLPack and CUDA's array interface."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorError, TensorTypeError, TensorValueError
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.engine.autograd.recording import tracked
from trepl.engine.dispatch.registry import Replay, attribute, function, method
from trepl.engine.exchange import numpy_arrays
from trepl.engine.exchange.other_libraries import share_if_possible
from trepl.engine.rules import parsing
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, DeviceLike, backend_for
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.meta import no_values
from trepl.engine.tensor.settings import resolve_dtype

_REQUIRES_GRAD = "the tensor requires grad; call detach() first"


@method(replay=Replay.NEVER)
def numpy(input: Tensor, *, force: bool = False) -> NDArray[Any]:
    """The same memory as a NumPy array. `force` detaches, and copies from a GPU."""
    if force:
        input = input.detach().cpu()
    if input.is_cuda:
        raise TensorTypeError(f"NumPy cannot see a GPU; call cpu() first: {arg_text(input=input)}")
    if tracked(input):
        raise TensorError(f"{_REQUIRES_GRAD}: {arg_text(input=input)}")
    return primitives.to_host(input._view).view()


@method(replay=Replay.NEVER)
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


@method(replay=Replay.NEVER)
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


@function(replay=Replay.NEVER)
def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    """A CPU tensor on the array's own memory."""
    if not isinstance(ndarray, np.ndarray):
        raise TensorTypeError(f"expected a NumPy array: {arg_text(ndarray=ndarray)}")
    dtype = parsing.dtype_of(ndarray)
    if not ndarray.size:
        return wrap(primitives.allocate(ndarray.shape, dtype, CPU))
    if not ndarray.flags.writeable:
        warnings.warn("from_numpy: the array is read-only, so the tensor is a copy", stacklevel=3)
        ndarray = ndarray.copy()
    if not numpy_arrays.is_shareable(ndarray):
        rule = "the array is reversed, unaligned or byte-swapped; use torch.tensor to copy"
        raise TensorValueError(f"{rule}: {arg_text(ndarray=ndarray)}")
    return numpy_arrays.share(ndarray)


@function(replay=Replay.NEVER)
def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector on a buffer's memory: `count` elements, or all, from the byte at `offset`."""
    out_dtype = resolve_dtype(dtype)
    try:
        array = np.frombuffer(buffer, out_dtype._numpy, count, offset)
    except (TypeError, ValueError, BufferError) as error:
        named = arg_text(buffer=type(buffer), dtype=dtype, count=count, offset=offset)
        raise TensorValueError(f"{error}: {named}") from None
    if not array.flags.aligned:
        warnings.warn("frombuffer: the offset is unaligned, so the tensor is a copy", stacklevel=3)
        array = array.copy()
    return from_numpy(array).requires_grad_(requires_grad)


@method(replay=Replay.NEVER)
def __dlpack_device__(input: Tensor) -> tuple[int, int]:
    """The kind of device and its number, in DLPack's terms."""
    from trepl.engine.exchange import dlpack

    if input.is_meta:
        raise no_values()
    return dlpack.device_of(input._view.storage.backend)


@method(replay=Replay.NEVER)
def __dlpack__(
    input: Tensor,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule of the same memory, for another library's `from_dlpack`."""
    from trepl.engine.exchange import dlpack

    def refusal(rule: str) -> BufferError:  # The protocol asks for this class.
        return BufferError(f"__dlpack__: {rule}: {arg_text(input=input)}")

    if input.requires_grad:
        raise refusal(_REQUIRES_GRAD)
    if input.is_meta:
        raise refusal("a tensor on the meta device has no memory")
    backend = input._view.storage.backend
    if dl_device is not None and tuple(dl_device) != dlpack.device_of(backend):
        if copy is False or dl_device[0] not in (dlpack.HOST, dlpack.CUDA):
            raise refusal(f"the memory is not on the DLPack device {tuple(dl_device)}")
        backend, copy = CPU if dl_device[0] == dlpack.HOST else backend_for(dl_device[1]), True
    if backend.emulated:
        raise refusal("no other library can reach the emulator's memory; call cpu() first")
    exported = input.to(backend.device, copy=bool(copy))
    if stream != -1:
        backend.synchronize()
    versioned = max_version is not None and max_version[0] >= 1
    return dlpack.capsule_of(exported._view, versioned, bool(copy))


@function(replay=Replay.NEVER)
def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor on the memory of another library's array, or of a DLPack capsule.

    `copy` is True for always, False for never, and None for only where it must.
    """
    from trepl.engine.exchange import dlpack

    if isinstance(ext_tensor, Tensor) or is_pytorch_tensor(ext_tensor):
        source: Tensor = share_if_possible(ext_tensor)
        if source.requires_grad:
            raise BufferError(f"from_dlpack: {_REQUIRES_GRAD}: {arg_text(ext_tensor=source)}")
        result = source.clone() if copy else source.detach()
    else:
        result = dlpack.consume(ext_tensor).tensor(copy)
    if copy is False and device is not None and backend_for(device).device != result.device:
        rule = f"moving to {device} takes a copy"
        raise TensorValueError(f"{rule}: {arg_text(ext_tensor=result, copy=copy)}")
    return result.to(device=device)


@attribute
def __cuda_array_interface__(input: Tensor) -> dict[str, Any]:
    """What CuPy and Numba read to share a real GPU's memory. Other tensors lack it."""
    view = input._view
    backend = view.storage.backend
    if not input.is_cuda or backend.emulated or view.dtype in dtypes.FLOAT8_TYPES:
        raise AttributeError("__cuda_array_interface__")
    if input.requires_grad:
        raise TensorValueError(f"{_REQUIRES_GRAD}: {arg_text(input=input)}")
    backend.synchronize()
    strides = tuple(stride * view.dtype.itemsize for stride in view.strides)
    return {
        "version": 3,
        "shape": view.shape,
        "typestr": "<V2" if view.dtype is dtypes.bfloat16 else view.dtype._numpy.str,
        "data": (input.data_ptr(), False),
        "strides": None if view.is_contiguous else strides,
        "stream": None,
    }
