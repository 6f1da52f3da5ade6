"""Counting and cumulative operations: iota.c, scan.c and nonzero.c."""

from math import prod
from struct import pack

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.codegen.formula import COPY, SUM, Formula
from trepl.core.dtypes import arithmetic_type
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.cpu.compiled.lines import COLUMNS, lie_abreast, pack_lines
from trepl.native import extension

_FEWEST_COLUMNS = 256  # In a task, so that it reads long runs of memory.
_SUMMED_INTO_INT64 = (dtypes.bool, dtypes.uint8, dtypes.int32)  # Without a conversion first.


def iota(cpu: Backend, out: View) -> None:
    count = out.numel
    tasks = ceil_div(count, TASK_SIZE)
    extension.HostLaunch(prebuilt("iota"), pack("2q", TASK_SIZE, count), tasks, "q", tasks > 1)(out)


def scan(cpu: Backend, combine: Formula, out: View, source: View, dim: int) -> None:
    """The kernels write int64, float32 and float64. Other dtypes are converted before and after."""
    result, stored = out.dtype, source.dtype
    wide = arithmetic_type(result) if result.is_floating_point else dtypes.int64
    totals = out if result is wide else cpu.allocate(out.shape, wide)
    widens = combine is SUM and wide is dtypes.int64 and stored in _SUMMED_INTO_INT64
    if stored is not wide and not widens:
        cpu.map(COPY, arithmetic_type(stored), totals, (source,))
        source = totals
    count, length = prod(out.shape), out.shape[dim]
    is_large = count > TASK_SIZE
    fewest = _FEWEST_COLUMNS if is_large and lie_abreast(source.shape, source.strides, dim) else 2
    group = min(COLUMNS, max(fewest, TASK_SIZE // length))
    element = dtypes.uint8 if source.dtype is dtypes.bool else source.dtype
    kernel = prebuilt(f"scan_{combine.name}_{element._name}")
    plan, tasks = pack_lines(source, totals, dim, group), ceil_div(count, length * group)
    extension.HostLaunch(kernel, plan, tasks, "q", is_large)(source, totals)
    if totals is not out:
        cpu.map(COPY, wide, out, (totals,))


def nonzero(cpu: Backend, out: View, mask: View) -> None:
    (count,), (length,) = out.shape, mask.shape
    plan = pack("2q", count, length)
    extension.HostLaunch(prebuilt("nonzero"), plan, 1, "q", length > TASK_SIZE)(out, mask)
