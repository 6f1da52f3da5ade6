"""Factory functions: `tensor`, `as_tensor`, `empty`, `zeros`, `ones`, `full` and `eye`.

Their `*_like` and `new_*` forms are here too.
"""

from __future__ import annotations

import array
from typing import Any

import numpy as np

from trepl.core.backend import Scalar
from trepl.core.devices import device_stack
from trepl.core.dtypes import dtype as DType
from trepl.core.strides import span
from trepl.engine.dispatch.registry import Replay, function, method
from trepl.engine.exchange import numpy_arrays
from trepl.engine.exchange.other_libraries import share_if_possible
from trepl.engine.ops.protocols.numpy_dlpack import from_numpy, frombuffer
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.rules import checks, parsing, promotion
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.memory_format import MemoryFormat, dim_order
from trepl.engine.tensor.settings import resolve_backend, resolve_dtype


def _target_device(device: DeviceLike | None) -> DeviceLike | None:
    """A tensor stays on its device, unless the default device is not the CPU."""
    default = device_stack.devices[-1]
    return default if device is None and default.type != "cpu" else device


@function(factory=True, replay=Replay.NUMBERS_VARY)
def tensor(data: Any, *, dtype: DType | None = None, device: DeviceLike | None = None) -> Tensor:
    """A copy of a number, nested lists, an array or a tensor."""
    data = share_if_possible(data)
    if isinstance(data, Tensor):
        return data.detach().to(device=_target_device(device), dtype=dtype, copy=True)
    element = None if dtype is None else resolve_dtype(dtype)
    return wrap(parsing.new_view(data, element, resolve_backend(device)))


@function(replay=Replay.NUMBERS_VARY)
def as_tensor(data: Any, dtype: DType | None = None, device: DeviceLike | None = None) -> Tensor:
    """Like `tensor`, but a tensor or an array is shared, not copied, where it can be."""
    data = share_if_possible(data)
    if isinstance(data, Tensor):
        return data.to(device=_target_device(device), dtype=dtype)
    if isinstance(data, np.ndarray) and numpy_arrays.is_shareable(data):
        return from_numpy(data).to(resolve_backend(device).device, dtype)
    return tensor(data, dtype=dtype, device=device)


@function()
def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor`, where `copy` may demand a copy or forbid one. A buffer is read as raw bytes."""
    if isinstance(obj, bytes | bytearray | memoryview | array.array):
        obj = frombuffer(obj, dtype=resolve_dtype(dtype))
    elif isinstance(obj, UntypedStorage):
        obj = wrap(primitives.bytes_of(obj._storage)).view(resolve_dtype(dtype))
    source = share_if_possible(obj)
    result = as_tensor(source, dtype, device)
    shared = result is source or (
        isinstance(source, np.ndarray)
        and (not source.size or result.data_ptr() == source.ctypes.data)
    )
    checks.require(shared or copy is not False, "it cannot be shared", obj=obj, copy=copy)
    if copy and shared:
        result = result.clone()
    if requires_grad is None or requires_grad == result.requires_grad:
        return result
    return result.requires_grad_() if requires_grad else result.detach()


def make_empty(size: Any, dtype: DType | None, device: DeviceLike | None) -> Tensor:
    """`torch.empty` without the public wrapper."""
    shape = limits.check_shape(checks.integers(size, "size"))
    return wrap(primitives.allocate(shape, resolve_dtype(dtype), resolve_backend(device)))


def make_empty_like(
    input: Tensor,
    dtype: DType | None,
    device: DeviceLike | None,
    memory_format: MemoryFormat | None,
) -> Tensor:
    view = input._view
    backend = view.storage.backend if device is None else resolve_backend(device)
    order = dim_order(memory_format, input)
    return wrap(primitives.allocate(view.shape, resolve_dtype(dtype, view.dtype), backend, order))


def _filled(result: Tensor, value: Any) -> Tensor:
    if value is not None:
        primitives.fill(result._view, promotion.as_element(value, result.dtype, "fill_value"))
    return result


def _define_constant_factories(name: str, value: Scalar | None, content: str) -> None:
    def from_sizes(
        *sizes: Sizes,
        size: Sizes | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        checks.require(sizes or size is not None, "expected a size; () makes a scalar", size=size)
        result = make_empty(checks.int_varargs(sizes, size), dtype, device)
        if memory_format is not None:
            result = make_empty_like(result, None, None, memory_format)
        return _filled(result, value)

    def like(
        input: Tensor,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        return _filled(make_empty_like(input, dtype, device, memory_format), value)

    def new(
        input: Tensor,
        *sizes: Sizes,
        size: Sizes | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
    ) -> Tensor:
        target = input.device if device is None else device
        return from_sizes(*sizes, size=size, dtype=dtype or input.dtype, device=target)

    from_sizes.__name__, from_sizes.__doc__ = name, f"A tensor of {content}."
    like.__name__, like.__doc__ = f"{name}_like", f"A tensor of {content}, otherwise like input."
    new.__name__, new.__doc__ = f"new_{name}", f"A tensor of {content}, of this dtype and device."
    function(factory=True)(from_sizes)
    function(factory=True)(like)
    method(factory=True)(new)


_define_constant_factories("empty", None, "uninitialised memory")
_define_constant_factories("zeros", 0, "zeros")
_define_constant_factories("ones", 1, "ones")


@function(factory=True, replay=Replay.FLOATS_VARY)
def full(
    size: Sizes, fill_value: Scalar, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    """A tensor with `fill_value` everywhere."""
    value = promotion.number(fill_value, "fill_value")
    return _filled(make_empty(size, dtype or promotion.scalar_type(value), device), value)


@function(factory=True, replay=Replay.FLOATS_VARY)
def full_like(
    input: Tensor,
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    """A tensor with `fill_value` everywhere, otherwise like input."""
    value = promotion.number(fill_value, "fill_value")
    return _filled(make_empty_like(input, dtype, device, memory_format), value)


@method(factory=True, replay=Replay.FLOATS_VARY)
def new_full(
    input: Tensor,
    size: Sizes,
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """A tensor with `fill_value` everywhere, of this dtype and device."""
    target = input.device if device is None else device
    return full(size, fill_value, dtype=dtype or input.dtype, device=target)


@method(factory=True, replay=Replay.NUMBERS_VARY)
def new_tensor(
    input: Tensor, data: Any, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    """A copy of `data`, of this dtype and device."""
    target = input.device if device is None else device
    return tensor(data, dtype=dtype or input.dtype, device=target)


@function(factory=True, replay=Replay.FLOATS_VARY)
def scalar_tensor(
    s: Scalar, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    """A 0-d tensor, in the default dtype unless told otherwise."""
    return full((), s, dtype=resolve_dtype(dtype), device=device)


@function(factory=True)
def empty_strided(
    size: Sizes, stride: Sizes, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    """An uninitialised tensor with the given strides."""
    shape, strides = checks.layout(size, stride)
    return wrap(make_empty(span(shape, strides), dtype, device)._view.restride(shape, strides))


@function(factory=True)
def eye(
    n: int, m: int | None = None, *, dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    result = _filled(make_empty((n, n if m is None else m), dtype, device), 0)
    result.diagonal().fill_(1)
    return result
