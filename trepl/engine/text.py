"""A tensor as text: Torch7's layout, with corners and statistics for a large one."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.engine import primitives
from trepl.engine.describe import describe
from trepl.engine.number_format import NumberFormat, choose_format, options
from trepl.engine.summary import summarise
from trepl.engine.tensor import Tensor

_ELEMENTS_PER_ROW = 20  # The threshold in rows is this much lower: 50 for 1000 elements.
_GAP = "..."

Array = NDArray[Any]


def bare_number(scalar: Tensor) -> str:
    """The shortest text that reads back as the same element."""
    if scalar.dtype is dtypes.bfloat16:
        return str(float(f"{scalar.item():.4g}"))
    return str(primitives.to_host(scalar._view)[()])


def tensor_text(tensor: Tensor) -> str:
    view = tensor._view
    last = f"[{describe(tensor)}{', requires grad' * tensor.requires_grad}]"
    if not view.numel:
        return last
    shape = view.shape if len(view.shape) > 1 else (view.numel, 1)
    view = view if len(view.shape) > 1 else view.restride(shape, (*(view.strides or (1,)), 1))
    cut = _is_large(shape)
    slices = _shown(prod(shape[:-2]), cut)
    matrices = [_fetch(view, number, cut) for number in slices]
    number_format = choose_format(np.stack(matrices), may_scale=tensor.ndim > 0)
    gaps = [_is_cut(size, cut) for size in shape[-2:]]

    lines: list[str] = []
    for position, (number, matrix) in enumerate(zip(slices, matrices, strict=True)):
        if position:
            lines += [""] if number == slices[position - 1] + 1 else ["", _GAP, ""]
        if tensor.ndim > 2:
            lines.append(f"({','.join(map(str, _coordinates(number, shape[:-2])))},.,.) = ")
        lines += _matrix_lines(matrix, number_format, tensor.ndim, *gaps)
    if cut:
        lines.append(str(summarise(view)))
    return "\n".join([*lines, last])


def _is_large(shape: Shape) -> bool:
    many_rows = prod(shape[:-1]) * _ELEMENTS_PER_ROW > options.threshold
    return prod(shape) > options.threshold or (many_rows and _is_cut(max(shape[:-1]), True))


def _is_cut(size: int, cut: bool) -> bool:
    return cut and size > 2 * options.edgeitems


def _shown(size: int, cut: bool) -> Sequence[int]:
    edge = options.edgeitems
    return [*range(edge), *range(size - edge, size)] if _is_cut(size, cut) else range(size)


def _coordinates(number: int, shape: Shape) -> list[int]:
    return [number // prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)]


def _fetch(view: View, number: int, cut: bool) -> Array:
    """What is shown of one matrix. Only that leaves the device."""
    coordinates = _coordinates(number, view.shape[:-2])
    shift = sum(index * stride for index, stride in zip(coordinates, view.strides, strict=False))
    shape: list[int] = []
    strides: list[int] = []
    for size, stride in zip(view.shape[-2:], view.strides[-2:], strict=True):
        edge = options.edgeitems
        shape += (2, edge) if _is_cut(size, cut) else (1, size)
        strides += ((size - edge) * stride if _is_cut(size, cut) else 0, stride)
    corners = primitives.to_host(view.restride(tuple(shape), tuple(strides), shift))
    wide = corners.astype(np.float64 if view.dtype.is_floating_point else np.int64)
    return wide.reshape(shape[0] * shape[1], -1)


def _matrix_lines(
    matrix: Array, number_format: NumberFormat, rank: int, rows_cut: bool, columns_cut: bool
) -> Iterator[str]:
    indent = " " * (rank > 2)
    scaled = number_format.scale != 1
    margin = indent + " " * (scaled and rank > 1)
    columns = matrix.shape[1]
    fitting = (options.linewidth - len(indent)) // (number_format.width + 1)
    per_block = columns if columns_cut else max(1, fitting)
    for start in range(0, columns, per_block):
        if per_block < columns:
            heading = f"Columns {start} to {min(start + per_block, columns) - 1}"
            yield from ("", heading) if start else (indent + heading,)
        if scaled:
            yield f"{indent}{number_format.scale:g} *"
        for row, values in enumerate(matrix[:, start : start + per_block].tolist()):
            if rows_cut and row == options.edgeitems:
                yield margin + _GAP.rjust(number_format.width)
            cells = [number_format(value) for value in values]
            if columns_cut:
                cells.insert(options.edgeitems, f" {_GAP}")
            yield margin + " ".join(cells)
