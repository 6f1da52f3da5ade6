"""Launching the kernels that work on the lines along one dimension: see prebuilt/lines.h."""

from struct import Struct

from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.native import extension

COLUMNS = 1024  # The most lines in a task that keeps a value for each on its stack.

_pack_lines = Struct("4q").pack


def pack_lines(source: View, out: View, dim: int, group: int) -> bytes:
    """A `Lines`, with `group` of them in a task."""
    shape, steps = source.shape, source.strides
    starts = extension.pack_loop((*shape[:dim], 1, *shape[dim + 1 :]), steps, out.strides)
    return _pack_lines(group, shape[dim], steps[dim], out.strides[dim]) + starts


def lie_abreast(shape: Shape, strides: Shape, dim: int) -> bool:
    """Whether neighbouring lines are closer than a line's own elements."""
    return any(size > 1 and step < strides[dim] for size, step in zip(shape, strides, strict=True))
