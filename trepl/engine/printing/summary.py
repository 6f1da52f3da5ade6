"""The statistics under a tensor too large to print whole: one pass, a chunk at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from trepl.core.arrays import QUIET, Array
from trepl.core.strides import Shape, memory_order, replaced, span
from trepl.engine.printing.printable import Printable, holds_floats

_CHUNK_SIZE = 1 << 18
_MAX_REREAD = 1 << 26
_DIGITS = 4

ChunkCallback = Callable[[Shape, Array], None]
"""Called with the index of each chunk's first element, and the chunk."""


def format_statistic(value: float, least: float = 0, greatest: float = 0) -> str:
    """Four digits, or as many more as it takes to place the value between two extremes."""
    if isinstance(value, int) or (abs(value) < 1e9 and value == int(value)):
        return str(int(value))
    digits, spread = _DIGITS, greatest - least
    if 0 < spread < math.inf:
        digits = max(digits, 3 + int(math.log10(max(-least, greatest) / spread)))
    if 1 <= abs(value) < 1e9 or (value and type(least) is int and least != greatest):
        digits = max(digits, len(str(int(abs(value)))))  # Whole extremes are shown in full.
    return f"{value:.{digits}g}"


@dataclass
class Summary:
    """The extremes and moments are those of the finite values."""

    count: int = 0
    least: float = math.inf
    greatest: float = -math.inf
    mean: float = 0.0
    deviation: float = 0.0  # The root of the variance, which itself may not fit a float.
    nans: int = 0
    infinities: int = 0

    def include(self, values: Array, copies: int) -> None:
        wide = values.astype(np.float64).ravel("K")
        if holds_floats(values):
            low, high = float(wide.min()), float(wide.max())
            if not (math.isfinite(low) and math.isfinite(high)):
                nans, finite = int(np.count_nonzero(np.isnan(wide))), wide[np.isfinite(wide)]
                self.nans += copies * nans
                self.infinities += copies * (wide.size - finite.size - nans)
                if finite.size:
                    self.include(finite, copies)
                return
        else:
            low, high = int(values.min()), int(values.max())
        self.least, self.greatest = min(self.least, low), max(self.greatest, high)
        unit = float(max(-low, high))
        if not unit or 1e-100 < unit < 1e100:
            unit = 1.0
        else:  # The squares would overflow or vanish.
            wide /= unit
        centre = float(wide.mean()) if low < high else float(wide[0])
        wide -= centre
        mean = centre * unit
        deviation = math.sqrt(float(np.einsum("i,i", wide, wide)) / wide.size) * unit
        added, before = wide.size * copies, self.count
        self.count += added
        old, new = before / self.count, added / self.count
        between = mean * math.sqrt(old * new) - self.mean * math.sqrt(old * new)
        self.deviation = math.hypot(
            self.deviation * math.sqrt(old), deviation * math.sqrt(new), between
        )
        if mean != self.mean:  # Rounding would give a constant a deviation.
            self.mean = self.mean * old + mean * new

    @property
    def statistics(self) -> dict[str, str]:
        if not self.count:
            return {}
        std = self.deviation * math.sqrt(self.count / max(self.count - 1, 1))
        extremes = self.least, self.greatest
        mean = max(self.least, min(self.greatest, self.mean))  # A float may round past an int64.
        located = {"min": self.least, "max": self.greatest, "mean": mean}
        texts = {name: format_statistic(value, *extremes) for name, value in located.items()}
        return texts | {"std": format_statistic(std)}

    @property
    def non_finite(self) -> dict[str, int]:
        counts = {"NaN": self.nans, "inf": self.infinities}
        return {name: count for name, count in counts.items() if count}

    @property
    def parts(self) -> list[str]:
        statistics = [f"{name} {text}" for name, text in self.statistics.items()]
        return statistics + [f"{count} {name}" for name, count in self.non_finite.items()]

    def __str__(self) -> str:
        return ", ".join(self.parts)


def is_cheap_to_scan(source: Printable) -> bool:
    """Overlapping windows may hold far more elements than any memory."""
    extent = span(source.shape, tuple(map(abs, source.strides)))
    return math.prod(source.distinct_shape) <= extent + _MAX_REREAD


def summarise(source: Printable, on_chunk: ChunkCallback | None = None) -> Summary:
    summary = Summary()
    if not (source.numel and is_cheap_to_scan(source)):
        return summary
    distinct = source.distinct_shape
    copies = source.numel // math.prod(distinct)
    # Each chunk is read in memory's order, so that a transposed one needs no gathering.
    order = memory_order(tuple(map(abs, source.strides)))
    strides = tuple(source.strides[dim] for dim in order)
    for start, shape in _chunks((0,) * len(distinct), distinct, order):
        shift = sum(index * stride for index, stride in zip(start, source.strides, strict=True))
        values = source.read(tuple(shape[dim] for dim in order), strides, shift)
        QUIET.copy().run(summary.include, values, copies)
        if on_chunk:
            QUIET.copy().run(on_chunk, start, values.transpose(np.argsort(order).tolist()))
    return summary


def _chunks(start: Shape, shape: Shape, order: Shape) -> Iterator[tuple[Shape, Shape]]:
    count = math.prod(shape)
    if count <= _CHUNK_SIZE:
        yield start, shape
        return
    dim = next(dim for dim in order if shape[dim] > 1)
    step = max(1, _CHUNK_SIZE * shape[dim] // count)
    for first in range(0, shape[dim], step):
        length = min(step, shape[dim] - first)
        yield from _chunks(replaced(start, dim, first), replaced(shape, dim, length), order)
