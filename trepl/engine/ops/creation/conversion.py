"""Changing dtype and device: `to`, `cpu`, `cuda`, and the casts such as `float` and `long`."""

from __future__ import annotations

from typing import Any

from trepl.core import dtypes
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import method
from trepl.engine.ops.creation.copy_fill import identity_gradient
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.backends import CPU, DeviceLike, backend_for, cuda_device
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.memory_format import MemoryFormat, dim_order, preserve_format
from trepl.engine.tensor.settings import resolve_dtype


def parse_to_arguments(
    targets: tuple[Any, ...], device: DeviceLike | None, dtype: DType | None
) -> tuple[DeviceLike | None, DType | None, list[bool]]:
    """The device, dtype and flags in the arguments of `to`, which come in several orders."""
    devices, types, flags = [device], [dtype], []
    for target in targets:
        if isinstance(target, Tensor):
            devices.append(target.device)
            types.append(target.dtype)
        elif isinstance(target, bool):
            flags.append(target)
        elif isinstance(target, Device | str | int):
            devices.append(target)
        elif isinstance(target, DType | type):
            types.append(resolve_dtype(target))
        elif target is not None:
            raise TensorTypeError(f"expected a device, a dtype or a tensor: {arg_text(it=target)}")
    return _at_most_one(devices), _at_most_one(types), flags


def _at_most_one(choices: list[Any]) -> Any:
    given = [choice for choice in choices if choice is not None]
    if len(given) > 1:
        raise TensorTypeError(f"expected one of these: {', '.join(map(str, given))}")
    return given[0] if given else None


@method()
def to(
    input: Tensor,
    *targets: Any,
    device: DeviceLike | None = None,
    dtype: DType | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    """The tensor on a device, in a dtype, or like another tensor; itself if it is so already."""
    device, dtype, flags = parse_to_arguments(targets, device, dtype)
    source = input._view
    backend = source.storage.backend
    if device is not None and backend_for(device).device != backend.device:
        backend = backend_for(device)
    out_dtype = resolve_dtype(dtype, source.dtype)
    has_format = memory_format in (None, preserve_format) or input.is_contiguous(memory_format)
    copy = copy or any(flags[1:])
    if backend is source.storage.backend and out_dtype is source.dtype and has_format and not copy:
        return input
    order = dim_order(memory_format, input)
    result = primitives.moved(source, backend)
    if result is source or out_dtype is not source.dtype or order is not None:
        result = primitives.cloned(result, out_dtype, order)
    return record("to", wrap(result), (input,), (identity_gradient,))


@method()
def cpu(input: Tensor, memory_format: MemoryFormat | None = None) -> Tensor:
    """The tensor in the host's memory."""
    return input.to(CPU.device, memory_format=memory_format)


@method()
def cuda(
    input: Tensor,
    device: DeviceLike | None = None,
    non_blocking: bool = False,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    """The tensor on a GPU, with its dtype kept."""
    return input.to(cuda_device(device), memory_format=memory_format)


@method()
def pin_memory(input: Tensor) -> Tensor:
    """A copy. Pinning is a hint for speed, which trepl does not take."""
    return input.clone()


@method()
def record_stream(input: Tensor, stream: object) -> None:
    """A no-op: all streams share one queue, so memory is never reused too soon."""


@method()
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The tensor with the dtype and device of `other`."""
    return input.to(other.device, other.dtype)


def _define_casts(dtype: DType) -> None:
    def cast(input: Tensor, memory_format: MemoryFormat | None = None) -> Tensor:
        return input.to(dtype=dtype, memory_format=memory_format)

    def cast_on_gpu(input: Tensor) -> Tensor:
        return input.to("cuda", dtype)

    cast.__name__, cast.__doc__ = dtype._torch7_name.lower(), f"The tensor as {dtype}."
    cast_on_gpu.__name__ = f"cuda{dtype._torch7_name}"
    cast_on_gpu.__doc__ = f"The tensor as {dtype} on the GPU, as in Torch7."
    method()(cast)
    method()(cast_on_gpu)


for _element in dtypes.ALL:
    _define_casts(_element)
