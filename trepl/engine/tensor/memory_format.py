"""`torch.layout` and `torch.memory_format`, and their constants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from trepl.core import replay
from trepl.core.errors import SizeError, TensorTypeError
from trepl.core.strides import Shape
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.describe import arg_text


@dataclass(frozen=True, repr=False)
class _Constant:
    """A value that prints and pickles as its name in `torch`."""

    _name: str

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # One that was loaded from an old pickle is equal to the constant, but another object.
        return self._name if self is globals().get(self._name) else super().__reduce__()


class layout(_Constant):
    """How a tensor is stored. Every tensor here is `torch.strided`."""


@dataclass(frozen=True, repr=False)
class memory_format(_Constant):
    """An order of dimensions in memory."""

    _order: Shape | None = None


# For annotations, where a parameter of the same name hides the class.
Layout = layout
MemoryFormat = memory_format

replay.describe_constants(layout, memory_format)

strided = Layout("strided")
contiguous_format = MemoryFormat("contiguous_format")
preserve_format = MemoryFormat("preserve_format")
channels_last = MemoryFormat("channels_last", (0, 2, 3, 1))
channels_last_3d = MemoryFormat("channels_last_3d", (0, 2, 3, 4, 1))


def check_layout(layout: object) -> None:
    if layout is not None and layout != strided:
        raise TensorTypeError(f"sparse tensors are not supported: {arg_text(layout=layout)}")


def order_in(memory_format: object) -> Shape | None:
    if not isinstance(memory_format, MemoryFormat):
        raise TensorTypeError(f"expected a memory format: {arg_text(memory_format=memory_format)}")
    return memory_format._order


def dim_order(memory_format: MemoryFormat | None, like: Tensor) -> Shape | None:
    """The order for `primitives.allocate`. No format means `preserve_format`."""
    if memory_format is None or memory_format == preserve_format:
        return primitives.order_of(like._view)
    order = order_in(memory_format)
    if order is not None and len(order) != like.ndim:
        raise SizeError(f"{memory_format} needs a {len(order)}-D tensor: {arg_text(input=like)}")
    return order
