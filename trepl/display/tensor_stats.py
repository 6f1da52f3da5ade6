"""A tensor's summary, histogram and heat map, gathered in one pass over its elements."""

from math import prod

import numpy as np

from trepl.core.arrays import Array
from trepl.core.strides import Shape, ceil_div
from trepl.engine.printing.printable import Printable, holds_floats
from trepl.engine.printing.summary import is_cheap_to_scan, summarise

_SAMPLE_SIZE = 1 << 20
_BINS = 32
_TILES = 64


class TensorStats:
    def __init__(self, source: Printable, heat_map: bool) -> None:
        """A heat map needs exactly two dimensions longer than 1."""
        distinct = source.distinct_shape
        long_dims = [dim for dim, size in enumerate(source.shape) if size > 1]
        heat_map = heat_map and len(long_dims) == 2 and is_cheap_to_scan(source)
        self.tiles = _Tiles(source, long_dims) if heat_map else None
        self.sampled = prod(distinct) > _SAMPLE_SIZE
        self._sample_rate = _SAMPLE_SIZE / max(prod(distinct), 1)
        self._random = np.random.default_rng(0) if self.sampled else None
        self._samples: list[Array] = []
        self.first_index: dict[str, Shape] = {}
        """The index of the first "NaN" and of the first "inf"."""
        self.summary = summarise(source, self._add_chunk)

    @np.errstate(all="ignore")
    def histogram(self) -> list[int]:
        """Counts in equal bins from the least finite value to the greatest; none if they agree."""
        least, greatest = float(self.summary.least), float(self.summary.greatest)
        if not least < greatest:
            return []
        values = np.concatenate(self._samples)
        values = values[np.isfinite(values)]
        if greatest - least < _BINS**2 and (values == np.rint(values)).all():
            # Give each bin the same number of integers, or the bars would alias.
            step = (greatest - least) // _BINS + 1
            bins, bin_of = int((greatest - least) // step) + 1, (values - least) // step
        else:
            unit = max(-least, greatest)  # The range itself may not fit a float.
            fractions = (values / unit - least / unit) / (greatest / unit - least / unit)
            bins, bin_of = _BINS, fractions * _BINS
        counts: list[int] = np.bincount(bin_of.clip(0, bins - 1).astype(int), None, bins).tolist()
        return counts

    def _add_chunk(self, start: Shape, chunk: Array) -> None:
        values = chunk.ravel("K")
        if self._random:  # At random, since a fixed step could alias with the rows.
            count = self._random.binomial(values.size, self._sample_rate)
            values = values[self._random.integers(values.size, size=count)]
        self._samples.append(values.astype(np.float64))
        if holds_floats(chunk) and not np.isfinite(chunk).all():
            self._note_first("NaN", start, np.isnan(chunk))
            self._note_first("inf", start, np.isinf(chunk))
        if self.tiles:
            self.tiles.add(start, chunk)

    def _note_first(self, name: str, start: Shape, found: Array) -> None:
        if start <= self.first_index.get(name, start) and found.any():
            within = np.unravel_index(found.argmax(), found.shape)
            index = tuple(first + int(step) for first, step in zip(start, within, strict=True))
            self.first_index[name] = min(index, self.first_index.get(name, index))


class _Tiles:
    """A matrix cut into a grid of blocks, and the mean of each."""

    def __init__(self, source: Printable, dims: list[int]) -> None:
        self._dims = dims
        self._sizes = [source.distinct_shape[dim] for dim in dims]
        self.block = [ceil_div(source.shape[dim], _TILES) for dim in dims]
        self._grid = [
            ceil_div(source.shape[dim], step) for dim, step in zip(dims, self.block, strict=True)
        ]
        self._lengths = [
            np.diff([*range(0, size, step), size])
            for size, step in zip(self._sizes, self.block, strict=True)
        ]
        self._sums = np.zeros([len(lengths) for lengths in self._lengths])
        self._has_nan = np.zeros(self._sums.shape, bool)
        self._has_inf = np.zeros(self._sums.shape, bool)

    def add(self, start: Shape, chunk: Array) -> None:
        matrix = chunk.reshape([chunk.shape[dim] for dim in self._dims]).astype(np.float64)
        corner = [start[dim] for dim in self._dims]
        sums = self._block_sums(matrix, corner)
        covered = tuple(
            slice(first // step, first // step + count)
            for first, step, count in zip(corner, self.block, sums.shape, strict=True)
        )
        if not np.isfinite(sums).all():
            self._has_nan[covered] |= self._block_sums(np.isnan(matrix), corner) > 0
            self._has_inf[covered] |= self._block_sums(np.isinf(matrix), corner) > 0
        self._sums[covered] += sums

    @np.errstate(all="ignore")
    def means(self) -> Array:
        """A block with a NaN is NaN, and any other with an infinity is infinite."""
        means = np.nan_to_num(self._sums) / np.outer(*self._lengths)
        means[self._has_inf] = np.inf
        means[self._has_nan] = np.nan
        return np.broadcast_to(means, self._grid)

    def _block_sums(self, matrix: Array, corner: list[int]) -> Array:
        for axis in (1, 0) if matrix.strides[1] <= matrix.strides[0] else (0, 1):
            step = self.block[axis]
            starts = np.arange(-(corner[axis] % step), matrix.shape[axis], step).clip(0)
            matrix = np.add.reduceat(matrix, starts, axis)
        return matrix
