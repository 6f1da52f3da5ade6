"""The largest rank and size that a tensor may have."""

from math import prod

from trepl.core.errors import SizeError
from trepl.core.strides import Shape
from trepl.engine.tensor.describe import size_text

MAX_DIMS = 64
MAX_INT64 = 2**63 - 1


def check_rank(rank: int) -> None:
    if rank > MAX_DIMS:
        raise SizeError(
            f"too many dimensions: asked for {rank} dimensions, the limit is {MAX_DIMS}"
        )


def check_shape(shape: Shape) -> Shape:
    check_rank(len(shape))
    if shape and min(shape) < 0:
        raise SizeError(f"a size cannot be negative: size is {list(shape)}")
    if prod(filter(None, shape)) > MAX_INT64:
        raise SizeError(f"the number of elements overflows 64 bits: size is {size_text(shape)}")
    return shape
