"""Which lane of a warp holds which element of a tensor core's matrices.

PTX's manual gives these layouts for `mma`. It leaves `wmma`'s open, but programs come to rely on
them, so they are those that ptxas uses for sm_80.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

LANE = np.arange(32)


class Layout(NamedTuple):
    """The row and the column of each element of a fragment, indexed by [element, lane]."""

    rows: Indices
    columns: Indices

    def transposed(self) -> "Layout":
        return Layout(self.columns, self.rows)

    def offsets(self, stride: int) -> Indices:
        return self.rows * stride + self.columns


def tiled(rows: int, columns: int, run: int, band: int = 16) -> Layout:
    """A tile has 8 rows, in each of which 4 lanes hold `run` adjacent elements each.

    The tiles go down a band of rows, then across, and then on to the next band.
    """
    places = [
        (row + LANE // 4, column + LANE % 4 * run + element)
        for top in range(0, rows, band)
        for column in range(0, columns, 4 * run)
        for row in range(top, min(top + band, rows), 8)
        for element in range(run)
    ]
    return Layout(*np.stack(places, axis=1))


def layout(matrix: str, m: int, n: int, k: int, bits: int) -> Layout:
    """Of "a", "b" or the accumulator. A product of 8 by 32 is done as its own transpose."""
    run = max(32 // bits, 1)
    if matrix == "a":
        return tiled(m, k, run)
    if matrix == "b":
        return tiled(n, k, run, band=16 if n > m else 8).transposed()
    return tiled(n, m, 2).transposed() if n > m else tiled(m, n, 2)


def quad_pair_layout(matrix: str, is_row_major: bool, bits: int) -> Layout:
    """Of `mma.m8n8k4` on halves. Each eight lanes have a product of their own, stacked by rows."""
    product, upper = LANE // 4 % 4, LANE // 16 * 4
    i = np.arange(4 if matrix in ("a", "b") else 8)[:, None]
    if matrix == "a":
        row, column = (LANE % 4 + upper, i) if is_row_major else (i + upper, LANE % 4)
    elif matrix == "b":
        row, column = (LANE % 4, i + upper) if is_row_major else (i, LANE % 4 + upper)
    elif bits == 16:
        row, column = LANE % 4 + upper, i
    else:
        row, column = (LANE & 1) + (i & 2) + upper, (i & 4) + (LANE & 2) + (i & 1)
    return Layout(*np.broadcast_arrays(row + product * (4 if matrix == "b" else 8), column))
