"""A tensor as text: Torch7's layout, with corners and statistics for a large one."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import QUIET, Array
from trepl.engine.printing.number_format import NumberFormat, choose_format
from trepl.engine.printing.printable import Printable, holds_floats, printable_tensor
from trepl.engine.printing.summary import Summary, summarise
from trepl.engine.tensor import Tensor, primitives

_ELEMENTS_PER_ROW = 20  # The threshold in rows is this much lower: 50 for 1000 elements.
_GAP = "..."


def bare_number(scalar: Tensor) -> str:
    """The shortest text that reads back as the same element."""
    if scalar.dtype in dtypes.ML_DTYPES:
        return str(float(f"{scalar.item():.4g}"))
    return str(primitives.to_host(scalar._view)[()])


def tensor_text(tensor: Tensor, width: int | None = None) -> str:
    return Excerpt(printable_tensor(tensor)).text(width)


class Excerpt:
    """The elements that are shown of an array, taken as a stack of matrices.

    `slices`, `rows` and `columns` are their positions. A vector is one column.
    """

    def __init__(self, source: Printable) -> None:
        self.source = source
        self._edge = source.options.edgeitems
        padding = (1,) * (2 - len(source.shape))
        self._shape, self._strides = (*source.shape, *padding), (*source.strides, *padding)

        *leading, rows, columns = self._shape
        threshold = source.options.threshold
        many_rows = prod(leading) * rows * _ELEMENTS_PER_ROW > threshold
        self.cut = source.numel > threshold or (
            many_rows and max(self._shape[:-1]) > 2 * self._edge
        )
        self.slices, self.rows, self.columns = map(self._shown, (prod(leading), rows, columns))

    @property
    def count(self) -> int:
        return len(self.slices) * len(self.rows) * len(self.columns)

    @property
    def has_gaps(self) -> bool:
        return self.count < self.source.numel

    @cached_property
    def values(self) -> Array:
        """By slice, row and column. Only these leave the device."""
        values = np.stack([self._fetch(number) for number in self.slices])
        # NumPy would warn of a signalling NaN, which casts from float8 give.
        return QUIET.copy().run(values.astype, np.float64) if holds_floats(values) else values

    def coordinates(self, number: int) -> list[int]:
        """The leading indices of a slice."""
        leading = self._shape[:-2]
        return [number // prod(leading[dim + 1 :]) % size for dim, size in enumerate(leading)]

    def text(self, width: int | None = None, summary: Summary | None = None) -> str:
        """`width` is the screen's. `summary` saves the pass that would find it."""
        width = width or sys.maxsize
        lines: list[str] = []
        if self.source.numel and self.source.has_values:
            lines += self._value_lines(min(width, self.source.options.linewidth))
            if self.cut:
                lines += _wrap_words((summary or summarise(self.source)).parts, ",", width)
        return "\n".join([*lines, *_wrap_words(f"[{self.source.label}]".split(), "", width)])

    def _is_cut(self, size: int) -> bool:
        return self.cut and size > 2 * self._edge

    def _shown(self, size: int) -> Sequence[int]:
        edge = self._edge
        return [*range(edge), *range(size - edge, size)] if self._is_cut(size) else range(size)

    def _fetch(self, number: int) -> Array:
        steps = zip(self.coordinates(number), self._strides, strict=False)
        shift = sum(index * stride for index, stride in steps)
        shape: list[int] = []
        strides: list[int] = []
        for size, stride in zip(self._shape[-2:], self._strides[-2:], strict=True):
            shape += (2, self._edge) if self._is_cut(size) else (1, size)
            strides += ((size - self._edge) * stride if self._is_cut(size) else 0, stride)
        return self.source.read(tuple(shape), tuple(strides), shift).reshape(len(self.rows), -1)

    def _value_lines(self, width: int) -> Iterator[str]:
        rank = len(self.source.shape)
        number_format = choose_format(self.values, rank > 0, self.source.options)
        for index, (number, matrix) in enumerate(zip(self.slices, self.values, strict=True)):
            if index:
                yield from ("", _GAP, "") if follows_gap(self.slices, index) else ("",)
            if rank > 2:
                yield f"({','.join(map(str, self.coordinates(number)))},.,.) = "
            yield from matrix_lines(matrix, number_format, rank, self.rows, self.columns, width)


def matrix_lines(
    matrix: Array,
    number_format: NumberFormat,
    rank: int,
    rows: Sequence[int],
    columns: Sequence[int],
    width: int,
) -> Iterator[str]:
    """One matrix of a tensor of this rank. `rows` and `columns` are the positions that it holds."""
    indent = " " * (rank > 2)
    scaled = number_format.scale != 1
    margin = indent + " " * (scaled and rank > 1)
    blocks = _column_blocks(columns, number_format.width + 1, width - len(indent))
    for block in blocks:
        shown = columns[block]
        if len(blocks) > 1:
            heading = f"Columns {shown[0]} to {shown[-1]}"
            yield from ("", heading) if block.start else (indent + heading,)
        if scaled:
            yield f"{indent}{number_format.scale:g} *"
        for row, values in enumerate(matrix[:, block].tolist()):
            if follows_gap(rows, row):
                yield margin + _GAP.rjust(number_format.width)
            yield margin + " ".join(
                f" {_GAP} " * follows_gap(shown, column) + number_format(value)
                for column, value in enumerate(values)
            )


def _column_blocks(columns: Sequence[int], column_width: int, width: int) -> list[slice]:
    """Runs of columns that fit the width. If there are several, none has a gap."""
    count = len(columns)
    gaps = [index for index in range(count) if follows_gap(columns, index)]
    if count * column_width + len(gaps) * len(f" {_GAP} ") <= width:
        return [slice(0, count)]
    fitting = max(1, width // column_width)
    return [
        slice(start, min(start + fitting, end))
        for first, end in pairwise([0, *gaps, count])
        for start in range(first, end, fitting)
    ]


def follows_gap(positions: Sequence[int], index: int) -> bool:
    return index > 0 and positions[index] != positions[index - 1] + 1


def _wrap_words(words: list[str], separator: str, width: int) -> list[str]:
    lines = words[:1]
    for word in words[1:]:
        lines[-1] += separator
        if len(f"{lines[-1]} {word}{separator}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
