"""Matrix products: prebuilt/contract/.

NumPy's BLAS has threads of its own, which spin after each call and take the cores from ours. It
also needs plain matrices, so it would have a convolution copy out all its windows.
"""

from functools import lru_cache
from math import prod
from struct import Struct, pack

from trepl.core import dtypes, fallbacks
from trepl.core.backend import Backend
from trepl.core.codegen.formula import COPY
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape, ceil_div
from trepl.core.view import View
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.cpu.threads import thread_count
from trepl.native import extension

_SPAN = 8192  # The most terms of a sum of floats that one task adds: see product.h.
_TILE_ROWS, _TILE_COLUMNS = 288, 512  # A task that the caches hold.
_ROW_STEP, _COLUMN_STEP = 12, 32  # Whole panels on every processor.
_VECTOR_COLUMNS = 4096
# A cost counts multiplications, and allows for loads and stores. A nanosecond pays for some 50.
_RELEASES_GIL, _SHARED = 1 << 19, 1 << 21

_PLAN = Struct("5q").pack
_LOOP_HEAD = Struct("2q").unpack_from  # The numbers of dimensions and of elements.
# Each dtype's kernel, and its number for the dtype.
_KERNELS = {
    dtypes.float32: ("contract_float32", 0),
    dtypes.float16: ("contract_float32", 1),
    dtypes.bfloat16: ("contract_float32", 2),
    dtypes.float64: ("contract_float64", 0),
    **{
        each: ("contract_integers", each.itemsize)
        for each in (dtypes.uint8, dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64)
    },
}


def matmul(cpu: Backend, out: View, left: View, right: View) -> None:
    contract(cpu, out, left, right, 1, 1)


def contract(cpu: Backend, out: View, left: View, right: View, batch: int, rows: int) -> None:
    stored, inner = out.dtype, left.shape[batch + rows :]
    sums, spans = out, (prod(inner) - 1) // _SPAN + 1 if stored.is_floating_point else 1
    if spans > 1 or stored in dtypes.HALF_TYPES:
        by_span = cpu.allocate((spans, *out.shape), arithmetic_type(stored))
        sums = by_span.restride(out.shape, by_span.strides[1:])
    strides = sums.strides, left.strides, right.strides
    launch, is_transposed = _plan(stored, out.shape, inner, strides, batch, rows, thread_count())
    if launch is None:
        fallbacks.contract(cpu, out, left, right, batch, rows)
        return
    if is_transposed:
        left, right = right, left
    launch(sums, left, right)
    if spans > 1:
        _add_spans(by_span)
    if sums is not out:
        cpu.map(COPY, sums.dtype, out, (sums,))


@lru_cache(maxsize=4096)
def _plan(
    stored: dtype,
    shape: Shape,
    inner: Shape,
    strides: tuple[Shape, Shape, Shape],
    batch: int,
    rows: int,
    threads: int,
) -> tuple[extension.Launch | None, bool]:
    """The launch, if there is a kernel, and whether it takes the right factor first."""
    loop, (out, left, right) = extension.pack_loop_in_order, strides
    middle, right_middle = batch + rows, batch + len(inner)
    down = loop(shape[batch:middle], out[batch:middle], left[batch:middle])
    across = loop(shape[middle:], out[middle:], right[right_middle:])
    down_dims, height = _LOOP_HEAD(down)
    across_dims, width = _LOOP_HEAD(across)
    left_terms, right_terms = left[middle:], right[batch:right_middle]
    is_transposed = width == 1 < height  # The kernels' vectors lie along a row.
    if is_transposed:
        down, across, height, width = across, down, width, height
        left, right, left_terms, right_terms = right, left, right_terms, left_terms
    matrices = loop(shape[:batch], out[:batch], left[:batch], right[:batch])
    through = loop(inner, left_terms, right_terms)
    count, (through_dims, depth) = _LOOP_HEAD(matrices)[1], _LOOP_HEAD(through)
    if stored.is_floating_point:
        span, cost = _SPAN, (height + 4) * (width + 4) * (depth + 16)
    elif down_dims == across_dims == through_dims == 1:
        span, cost = depth, 16 * height * width * (depth + 4)
    else:
        return None, False
    share, tasks = (count, height, width), ceil_div(depth, span)
    if count * cost >= _SHARED:
        share = _share(count, height, width, tasks, cost // tasks, threads)
        tasks *= prod(map(ceil_div, (count, height, width), share))
    name, code = _KERNELS[stored]
    plan = b"".join((_PLAN(code, *share, span), matrices, down, across, through))
    launch = extension.HostLaunch(prebuilt(name), plan, tasks, "q", count * cost >= _RELEASES_GIL)
    return launch, is_transposed


def _share(
    count: int, height: int, width: int, spans: int, cost: int, threads: int
) -> tuple[int, int, int]:
    """A task's matrices, rows and columns: as large as keeps the threads evenly busy."""
    if cost < _SHARED:
        return ceil_div(_SHARED // 4, cost), height, width
    down = ceil_div(height, _TILE_ROWS)
    across = ceil_div(width, _TILE_COLUMNS if height > 1 else _VECTOR_COLUMNS)
    while True:
        rows = _ROW_STEP * ceil_div(height, down * _ROW_STEP)
        columns = _COLUMN_STEP * ceil_div(width, across * _COLUMN_STEP)
        tasks = count * spans * down * across
        if tasks % threads == 0 or tasks > 8 * threads:
            return 1, rows, columns
        if columns > max(rows // 2, _COLUMN_STEP):
            across += 1
        else:
            down += 1


def _add_spans(by_span: View) -> None:
    spans, count = by_span.shape[0], by_span.strides[0]
    size = _COLUMN_STEP * ceil_div(TASK_SIZE, spans)
    kernel = "add_spans_float32" if by_span.dtype is dtypes.float32 else "add_spans_float64"
    plan, tasks = pack("3q", size, count, spans), ceil_div(count, size)
    extension.HostLaunch(prebuilt(kernel), plan, tasks, "q", count * spans > TASK_SIZE)(by_span)
