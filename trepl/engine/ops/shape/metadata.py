"""Queries that read no element: `size`, `stride`, `dim`, `numel`, `is_contiguous`, `data_ptr`..."""

from __future__ import annotations

from typing import Any

from trepl.core.errors import TensorIndexError
from trepl.engine.dispatch.registry import (
    Function,
    Replay,
    attribute,
    function,
    make_operation,
    method,
    op,
    publish_method,
)
from trepl.engine.rules.checks import wrap_dim
from trepl.engine.tensor import Tensor
from trepl.engine.tensor import memory_format as layouts
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.memory_format import Layout, MemoryFormat


def _at(values: tuple[int, ...], dim: int, input: Tensor) -> int:
    if not values:
        raise TensorIndexError(f"a 0-d tensor has no dimensions: {arg_text(dim=dim, input=input)}")
    return values[wrap_dim(dim, input)]


@method(replay=Replay.QUERY)
def size(input: Tensor, dim: int | None = None) -> Any:
    """The shape, or the size along one dimension."""
    return input.shape if dim is None else _at(input._view.shape, dim, input)


@method(replay=Replay.QUERY)
def stride(input: Tensor, dim: int | None = None) -> Any:
    """The steps between neighbours in storage, in elements, or that of one dimension."""
    return input._view.strides if dim is None else _at(input._view.strides, dim, input)


@method("ndimension", replay=Replay.QUERY)
def dim(input: Tensor) -> int:
    """The number of dimensions."""
    return len(input._view.shape)


@op(replay=Replay.QUERY)
def numel(input: Tensor) -> int:
    """The number of elements."""
    return input._view.numel


publish_method(["nelement"], make_operation("numel", numel, replay=Replay.QUERY))


@method(replay=Replay.QUERY)
def element_size(input: Tensor) -> int:
    """The bytes of one element."""
    return input.dtype.itemsize


@attribute
def itemsize(input: Tensor) -> int:
    """The bytes of one element."""
    return input.dtype.itemsize


@attribute
def nbytes(input: Tensor) -> int:
    """The bytes of all elements."""
    return input._view.numel * input.dtype.itemsize


@attribute
def layout(input: Tensor) -> Layout:
    """Always `torch.strided`."""
    return layouts.strided


def _define_always_false(name: str, publish_as: Function) -> None:
    def predicate(input: Tensor) -> bool:
        """Always false."""
        return False

    predicate.__name__ = f"is_{name}"
    publish_as(predicate)


for _kind in ("sparse", "quantized", "nested", "mps", "xpu"):
    _define_always_false(_kind, attribute)
_define_always_false("complex", op())
_define_always_false("conj", op())
_define_always_false("inference", op())  # What `inference_mode` makes is an ordinary tensor.
_define_always_false("pinned", method())


@method()
def to_dense(input: Tensor) -> Tensor:
    """Itself: no tensor is sparse."""
    return input


@method(replay=Replay.QUERY)
def storage_offset(input: Tensor) -> int:
    """Where the first element is in the storage, in elements."""
    return input._view.offset


@method(replay=Replay.NEVER)
def data_ptr(input: Tensor) -> int:
    """The address of the first element on its device; 0 if there is none."""
    view = input._view
    return view.address if view.numel else 0


@method(replay=Replay.QUERY)
def get_device(input: Tensor) -> int:
    """The number of the tensor's GPU, or -1 on the CPU."""
    return -1 if input.device.index is None else input.device.index


@method(replay=Replay.QUERY)
def is_contiguous(input: Tensor, memory_format: MemoryFormat = layouts.contiguous_format) -> bool:
    """Whether the tensor is contiguous in the order of `memory_format`."""
    order = layouts.order_in(memory_format)
    if order is None:
        return input._view.is_contiguous
    return len(order) == input.ndim and input._view.permute(order).is_contiguous


@op(replay=Replay.QUERY)
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is one of the four floats."""
    return input._view.dtype.is_floating_point


@op(replay=Replay.QUERY)
def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""
    return input._view.dtype.is_signed


@op(replay=Replay.QUERY)
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two have one shape."""
    return input._view.shape == other._view.shape


@function(replay=Replay.NEVER)
def is_tensor(obj: object) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)
