"""Matrix products: contract.c.

NumPy's BLAS has threads of its own, which spin after each call and take the cores from ours. It
also needs plain matrices, so it would have a convolution copy out all its windows.
"""

from functools import lru_cache
from math import prod

from trepl.core.codegen.formula import PRODUCT, SUM
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape, ceil_div, coalesce_dims
from trepl.core.view import View
from trepl.cpu.arrays import address_of
from trepl.cpu.compiled.launch import Launch
from trepl.cpu.compiled.operands import declare_source, macros
from trepl.cpu.compiled.reductions import map_reduce
from trepl.cpu.threads import Threads

_MAX_ROWS, _MAX_COLUMNS = 288, 512
_ROW_STEP, _COLUMN_STEP = 12, 32  # Whole panels on every processor.
_SHORTEST_RUN = 8
_NARROW = 128  # For so few columns, packing the left factor costs more than reading it.


def contract(out: View, left: View, right: View, batch: int, rows: int) -> bool:
    """`out` has the factors' arithmetic type."""
    strides = out.strides, left.strides, right.strides
    inner = left.shape[batch + rows :]
    launch = _plan(left.dtype, out.shape, inner, strides, batch, rows, Threads.count)
    return launch(address_of(out), address_of(left), address_of(right))


@lru_cache(maxsize=4096)
def _plan(
    stored: dtype,
    shape: Shape,
    inner: Shape,
    strides: tuple[Shape, Shape, Shape],
    batch: int,
    rows: int,
    threads: int,
) -> Launch:
    out, left, right = strides
    down, across = slice(batch, batch + rows), slice(batch + rows, None)
    through, absent = slice(batch, batch + len(inner)), (0,) * (len(shape) + len(inner))
    columns = shape[across]
    loops = (
        coalesce_dims(shape[:batch], [each[:batch] for each in strides]),
        coalesce_dims(shape[down], (out[down], left[down], absent[:rows])),
        coalesce_dims(columns, (out[across], absent[: len(columns)], right[through.stop :])),
        coalesce_dims(inner, (absent[: len(inner)], left[across], right[through])),
    )
    count, height, width = (prod(sizes) for sizes, _ in loops[:3])
    tile = _tile(count, height, width, threads)
    tasks = count * ceil_div(height, tile[0]) * ceil_div(width, tile[1])
    compute = arithmetic_type(stored)
    sizes, (_, *steps) = loops[-1]
    left_contiguous, right_contiguous = (
        own[-1] == 1 and sizes[-1] >= _SHORTEST_RUN for own in steps
    )
    definitions = (
        *declare_source(stored, compute),
        *macros(MAX_ROWS=_MAX_ROWS, MAX_COLUMNS=_MAX_COLUMNS),
    )
    numbers = *tile, left_contiguous and tile[1] <= _NARROW, right_contiguous
    return Launch("contract", compute, definitions, tasks, numbers, *loops)


def _tile(count: int, height: int, width: int, threads: int) -> tuple[int, int]:
    """As large as keeps the threads evenly busy. Each sum's order is the same in any tile."""
    down, across = ceil_div(height, _MAX_ROWS), ceil_div(width, _MAX_COLUMNS)
    while True:
        rows = _ROW_STEP * ceil_div(height, down * _ROW_STEP)
        columns = _COLUMN_STEP * ceil_div(width, across * _COLUMN_STEP)
        tasks = count * down * across
        if tasks % threads == 0 or tasks > 8 * threads:
            return rows, columns
        if columns > max(rows // 2, _COLUMN_STEP):
            across += 1
        else:
            down += 1


def matrix_by_vector(out: View, left: View, right: View) -> bool:
    """It is memory-bound, so a plain sum of products does as well as any kernel."""
    (count, height, depth), width = left.shape, out.shape[2]
    factors = (
        left.restride((count, height, depth, 1), (*left.strides, 0)),
        right.restride((count, 1, depth, width), (right.strides[0], 0, *right.strides[1:])),
    )
    sums = out.restride((count, height, 1, width), (height * width, width, width, 1))
    shape = count, height, depth, width
    return map_reduce(PRODUCT, arithmetic_type(out.dtype), SUM, sums, shape, factors)
