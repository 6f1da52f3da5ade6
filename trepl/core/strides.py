"""Arithmetic on shapes and strides."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from math import prod

Shape = tuple[int, ...]
Loop = tuple[Shape, Sequence[Shape]]  # The sizes, and each operand's strides along them.


def ceil_div(count: int, step: int) -> int:
    return -(-count // step)


def replaced(shape: Shape, dim: int, *sizes: int) -> Shape:
    """`shape` with the entry at `dim` replaced by any number of others."""
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


@lru_cache(maxsize=4096)
def contiguous_strides(shape: Shape) -> Shape:
    strides = []
    step = 1
    for size in reversed(shape):
        strides.append(step)
        step *= size or 1
    return tuple(reversed(strides))


def same_strides(shape: Shape, one: Shape, other: Shape) -> bool:
    """Whether they are equal, but for dimensions of size 1, where a stride has no effect."""
    return all(size == 1 or a == b for size, a, b in zip(shape, one, other, strict=True))


def is_contiguous(shape: Shape, strides: Shape) -> bool:
    expected = contiguous_strides(shape)
    return strides == expected or 0 in shape or same_strides(shape, strides, expected)


def memory_order(strides: Shape) -> Shape:
    """The dimensions from the outermost in memory to the innermost."""
    return tuple(sorted(range(len(strides)), key=lambda dim: -strides[dim]))


def distinct_shape(shape: Shape, strides: Shape) -> Shape:
    """The shape with each expanded dimension cut to size 1."""
    steps = zip(shape, strides, strict=True)
    return tuple([size if stride else min(size, 1) for size, stride in steps])


def span(shape: Shape, strides: Shape) -> int:
    """How many elements of storage lie between a view's first and last, both included."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


@lru_cache(maxsize=4096)
def may_self_overlap(shape: Shape, strides: Shape) -> bool:
    """Whether two positions might share an element. False is a proof, true is not."""
    reach = 0
    for stride, size in sorted(zip(strides, shape, strict=True)):
        if size > 1 and stride <= reach:
            return 0 not in shape
        reach += (size - 1) * stride
    return False


def broadcast_strides(shape: Shape, strides: Shape, target: Shape) -> Shape:
    """The strides of `shape` when it is broadcast to `target`."""
    added = len(target) - len(shape)
    return (0,) * added + tuple(
        stride if size == wanted else 0
        for size, stride, wanted in zip(shape, strides, target[added:], strict=True)
    )


def reshaped_strides(shape: Shape, strides: Shape, target: Shape) -> Shape | None:
    """The strides that show the same elements as `target`, or None if that takes a copy."""
    if is_contiguous(shape, strides):
        return contiguous_strides(target)
    sizes, (steps,) = coalesce_dims(shape, (strides,))
    runs = list(zip(sizes, steps, strict=True))
    left, step = runs.pop()
    result = []
    for size in reversed(target):
        if left == 1 and size != 1:
            left, step = runs.pop()
        if left % size:
            return None
        result.append(step)
        left //= size
        step *= size
    return tuple(reversed(result))


def coalesce_dims(shape: Shape, operands: Sequence[Shape]) -> Loop:
    """Drop dimensions of size 1 and merge neighbours that are contiguous in every operand.

    Takes a shape and each operand's strides, and gives the same with at least one dimension.
    The row-major order of the elements is kept.
    """
    sizes: list[int] = []
    columns: list[Shape] = []
    for size, column in zip(shape, zip(*operands, strict=True), strict=True):
        if size == 1:
            continue
        if sizes and columns[-1] == tuple(stride * size for stride in column):
            sizes[-1] *= size
            columns[-1] = column
        else:
            sizes.append(size)
            columns.append(column)
    if not sizes:
        return (1,), ((1,),) * len(operands)
    return tuple(sizes), tuple(zip(*columns, strict=True))


@lru_cache(maxsize=4096)
def plan_loop(shape: Shape, operands: tuple[Shape, ...]) -> Loop:
    """`coalesce_dims` after reordering the dimensions to the first operand's memory order."""
    order = memory_order(operands[0])
    return coalesce_dims(
        tuple(shape[dim] for dim in order),
        [tuple(strides[dim] for dim in order) for strides in operands],
    )


def plan_reduction(shape: Shape, kept: Shape, operands: Sequence[Shape]) -> tuple[Loop, Loop, int]:
    """The loop over a reduction's outputs, the loop over one output's terms, and an operand.

    Both loops are in the memory order of that operand: the first that is broadcast least.
    """
    distinct = [prod(compress(shape, strides)) for strides in operands]
    leading = distinct.index(max(distinct))
    reduced = tuple(size if own == 1 else 1 for size, own in zip(shape, kept, strict=True))
    rows, along = (plan_loop(each, (operands[leading], *operands)) for each in (kept, reduced))
    return (rows[0], rows[1][1:]), (along[0], along[1][1:]), leading
