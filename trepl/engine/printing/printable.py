"""What printing needs of an array, so that one printer serves trepl, PyTorch and NumPy."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from trepl.core.arrays import Array
from trepl.core.strides import Shape, distinct_shape
from trepl.engine.printing import number_format
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.describe import describe
from trepl.engine.tensor.torch_function import DisableTorchFunction


class Printable(NamedTuple):
    shape: Shape
    strides: Shape
    read: Callable[[Shape, Shape, int], Array]
    """Reads a view to the host, given its shape, strides and offset from the first element."""
    description: str
    requires_grad: bool = False
    options: number_format.PrintOptions = number_format.options
    has_values: bool = True

    @property
    def numel(self) -> int:
        return prod(self.shape)

    @property
    def distinct_shape(self) -> Shape:
        """The shape with each expanded dimension cut to size 1."""
        return distinct_shape(self.shape, self.strides)

    @property
    def label(self) -> str:
        return self.description + ", requires grad" * self.requires_grad


def printable_tensor(tensor: Tensor) -> Printable:
    view = tensor._view

    def read(shape: Shape, strides: Shape, shift: int) -> Array:
        return primitives.to_host(view.restride(shape, strides, shift))

    with DisableTorchFunction():
        described = view.shape, view.strides, read, describe(tensor), tensor.requires_grad
        return Printable(*described, has_values=not tensor.is_meta)


def holds_floats(values: Array) -> bool:
    return values.dtype.kind in "fV"  # The second is the kind of bfloat16.
