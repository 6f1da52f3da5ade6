"""What the functions on images share: their checks, their types and their results."""

from typing import Any

from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.types import described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked


def size_of(image: Tensor) -> tuple[int, int]:
    """The height and the width."""
    if len(shape_of(image)) not in (2, 3):
        raise ArgError(f"expected an image of size HxW or KxHxW: got {described(image)}")
    return image.size(-2), image.size(-1)


def planes_of(image: Tensor, *counts: int) -> Tensor:
    """The image as KxHxW, where K must be one of `counts`."""
    planes = image.reshape(-1, *size_of(image)) if image.ndim != 3 else image
    if len(planes) not in counts:
        wanted = " or ".join(map(str, counts))
        raise ArgError(f"expected an image of {wanted} channels: got {described(image)}")
    return planes


def as_real(image: Tensor) -> Tensor:
    """In a float type that holds its values."""
    return (
        image.double()
        if image.dtype.itemsize >= 8 or image.dtype is dtypes.int32
        else image.float()
    )


def as_type(values: Tensor, dtype: dtypes.dtype) -> Tensor:
    """Bytes round and saturate. Other integers truncate."""
    return ((values + 0.5).clamp(0, 255) if dtype is dtypes.uint8 else values).to(dtype)


def with_result(compute: Function, operands: int = 1) -> Function:
    """`compute` for Lua, where one more tensor in front receives the result."""
    run = checked(compute)

    def call(*arguments: Any) -> Any:
        leading = arguments[: operands + 1]
        if len(leading) > operands and all(isinstance(each, Tensor) for each in leading):
            return memory.store(arguments[0], run(*arguments[1:]))
        return run(*arguments)

    return call
