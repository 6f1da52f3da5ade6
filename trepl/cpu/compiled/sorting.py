"""Sorting and selecting by order: sort.c, topk.c and arg_reduce.c."""

from functools import cache
from math import prod
from struct import pack

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.codegen.formula import MINIMUM, Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.cpu.backend import NumpyBackend
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.cpu.compiled.lines import COLUMNS, lie_abreast, pack_lines
from trepl.cpu.threads import thread_count
from trepl.native import extension

_MANTISSA_BITS = {dtypes.bfloat16: 7, dtypes.float16: 10, dtypes.float32: 23, dtypes.float64: 52}

_LONGEST = 1 << 30  # Of a line or a piece: the kernels count positions in 32 bits.
_SHORT_LINE = 64  # sort.c needs no scratch memory up to here.
_MAX_K = 64  # Of topk.c.
_SORT_TASK_SIZE = TASK_SIZE // 8  # An element takes that much longer to sort than to read.
# From here NumPy's vectorised quicksort is faster, if a key and a position fit in one word.
_QUICKSORT_FROM = 1 << 12
_MOST_IN_SCRATCH = 1 << 22  # Elements, unless one line has more.
_ENOUGH_TASKS = 64


@cache
def _pack_order(element: dtype, reverse: bool, nan_is_greatest: bool) -> bytes:
    """An `Order` of prebuilt/order.h. `nan_is_greatest` speaks of the keys, after any reversal."""
    greatest = (1 << 8 * element.itemsize - 1) - 1
    flip, nan = -reverse, greatest if nan_is_greatest else ~greatest
    if element.is_floating_point:
        infinity = greatest >> _MANTISSA_BITS[element] << _MANTISSA_BITS[element]
        return pack("4q", greatest, infinity, flip, nan)
    return pack("4q", -1, greatest, flip ^ ~greatest if element is dtypes.uint8 else flip, nan)


def arg_reduce(
    cpu: Backend, combine: Formula, values: View, indices: View, source: View, dim: int
) -> None:
    count, length = prod(values.shape), source.shape[dim]
    is_large = count * length > TASK_SIZE
    group, piece = COLUMNS, length
    if is_large:
        if not lie_abreast(source.shape, source.strides, dim):
            group = min(COLUMNS, ceil_div(TASK_SIZE, length))
        piece = _piece_length(count, length, group)
    pieces = ceil_div(length, piece)
    plan = _pack_order(source.dtype, combine is MINIMUM, True) + pack("2q", pieces, piece)
    plan += pack_lines(source, values, dim, group)
    kernel = prebuilt(f"arg_reduce_{source.dtype.itemsize}")
    launch = extension.HostLaunch(kernel, plan, pieces * ceil_div(count, group), "q", is_large)
    if pieces == 1:
        launch(source, values, indices)
        return
    bests = cpu.allocate((pieces, count), source.dtype)
    positions = cpu.allocate((pieces, count), dtypes.int64)
    winners = cpu.allocate((1, count), dtypes.int64)
    launch(source, bests, positions)
    arg_reduce(cpu, combine, values.restride(winners.shape, winners.strides), winners, bests, 0)
    cpu.gather(indices.restride(winners.shape, winners.strides), positions, 0, winners)


def _piece_length(count: int, length: int, group: int) -> int:
    """Few lines are cut into pieces, so that the threads can share them."""
    wanted = _ENOUGH_TASKS // ceil_div(count, group)
    pieces = max(1, min(wanted, count * length // (16 * TASK_SIZE), length // 256))
    return min(ceil_div(length, pieces), _LONGEST)


def sort(
    cpu: NumpyBackend, values: View, indices: View, source: View, dim: int, descending: bool
) -> None:
    length, k, size = source.shape[dim], values.shape[dim], source.dtype.itemsize
    lines = prod(values.shape) // k
    order = _pack_order(source.dtype, descending, not descending)
    group, scratch = ceil_div(_SORT_TASK_SIZE, length), None
    if length <= _SHORT_LINE:
        kernel, plan = f"sort_{size}", pack("2q", k, 0)
    elif k <= min(_MAX_K, length // 16):
        kernel, plan = f"topk_{size}", pack("q", k)
    elif length <= _LONGEST and (size == 8 or lines * length < _QUICKSORT_FROM):
        # Each task has scratch memory of its own. The result is unique, however many there are.
        most = max(1, min(2 * thread_count(), _MOST_IN_SCRATCH // length))
        group = max(group, ceil_div(lines, most))
        capacity = ceil_div(length, 64) * 64
        scratch = cpu.allocate((ceil_div(lines, group), 2 * capacity, size + 4), dtypes.uint8)
        kernel, plan = f"sort_{size}", pack("2q", k, capacity)
    else:
        NumpyBackend.sort(cpu, values, indices, source, dim, descending)
        return
    plan = order + plan + pack_lines(source, values, dim, group)
    tasks, is_large = ceil_div(lines, group), lines * length > _SORT_TASK_SIZE
    launch = extension.HostLaunch(prebuilt(kernel), plan, tasks, "q", is_large)
    launch(source, values, indices, scratch)
