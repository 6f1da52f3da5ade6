"""Indexing and selection: gather.c, scatter.c, topk.c and shuffle.c."""

from math import gcd

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.codegen.csource import INT_OF_SIZE, evaluate
from trepl.core.codegen.formula import Formula
from trepl.core.strides import ceil_div, plan_loop, replaced
from trepl.core.view import View
from trepl.cpu.arrays import address_of
from trepl.cpu.compiled.launch import TASK_SIZE, Launch
from trepl.cpu.compiled.operands import declare_source, macros

_MAX_K = 64
_MAX_PARTS = 16
_SHORTEST_PIECE = 1024  # Of a row that threads share.


def gather(out: View, source: View, dim: int, index: View) -> bool:
    loop = plan_loop(out.shape, (out.strides, index.strides, replaced(source.strides, dim, 0)))
    plan = ceil_div(out.numel, TASK_SIZE), (TASK_SIZE, source.strides[dim]), loop
    launch = Launch("gather", INT_OF_SIZE[out.dtype.itemsize], (), *plan)
    return launch(*map(address_of, (out, index, source)))


def scatter(combine: Formula | None, out: View, dim: int, index: View, source: View) -> bool:
    compute = out.dtype if combine else INT_OF_SIZE[out.dtype.itemsize]
    combined = evaluate(combine, compute, compute) if combine else "b"
    operands = source.strides, index.strides, replaced(out.strides, dim, 0)
    split, parts = _split(index, dim, out)
    length = index.shape[split] // parts
    numbers = out.strides[dim], *(length * strides[split] for strides in operands)
    loop = plan_loop(replaced(index.shape, split, length), operands)
    launch = Launch("scatter", compute, macros(COMBINE=combined), parts, numbers, loop)
    return launch(*map(address_of, (source, index, out)))


def _split(index: View, dim: int, out: View) -> tuple[int, int]:
    """A dimension that is not indexed, and into how many equal parts threads can split it."""
    others = [axis for axis, size in enumerate(index.shape) if axis != dim and size > 1]
    if not others:
        return dim, 1
    split = max(others, key=out.strides.__getitem__)
    size, parts = index.shape[split], _MAX_PARTS
    while parts > 1 and size * out.strides[split] < parts * _SHORTEST_PIECE:
        parts //= 2
    return split, gcd(size, parts)


def topk(indices: View, source: View, dim: int, descending: bool) -> bool:
    """False, without running, unless k is small."""
    length, k = source.shape[dim], indices.shape[dim]
    if k > min(_MAX_K, length // 4):
        return False
    compute = dtypes.arithmetic_type(source.dtype)
    definitions = (
        *declare_source(source.dtype, compute),
        *macros(DESCENDING=descending, MAX_K=_MAX_K),
    )
    group = ceil_div(TASK_SIZE, length)
    numbers = group, length, k, source.strides[dim], indices.strides[dim]
    kept = plan_loop(replaced(source.shape, dim, 1), (source.strides, indices.strides))
    tasks = ceil_div(source.numel // length, group)
    launch = Launch("topk", compute, definitions, tasks, numbers, kept)
    return launch(address_of(source), address_of(indices))


def shuffle(items: Array, partners: Array) -> bool:
    launch = Launch("shuffle", dtypes.int64, (), 1, [len(partners)])
    return launch(items.ctypes.data, partners.ctypes.data)
