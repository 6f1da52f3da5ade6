"""Indexing: gather.cu, scatter_winners.cu, scatter.cu and scatter_reduce.cu."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from struct import pack
from typing import TYPE_CHECKING, NamedTuple

from trepl.core import dtypes
from trepl.core.codegen import csource
from trepl.core.codegen.formula import SUM, Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, ceil_div, contiguous_strides, plan_loop, replaced
from trepl.core.view import View
from trepl.gpu.launches import Launch
from trepl.gpu.layout import Layout
from trepl.gpu.templates import BLOCK, declare_combine, declare_unsigned, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 4


def gather(gpu: GpuBackend, out: View, source: View, dim: int, index: View) -> None:
    itemsize = out.dtype.itemsize
    launch = _plan_gather(gpu, itemsize, dim, out.shape, out.strides, index.strides, source.strides)
    launch(out, index, source)


def scatter(
    gpu: GpuBackend, combine: Formula | None, out: View, dim: int, index: View, source: View
) -> None:
    geometry = dim, index.shape, index.strides, source.strides, out.strides
    if combine:
        _plan_scatter_reduce(gpu, combine, out.dtype, *geometry)(out, index, source)
        return
    plan = _plan_overwrite(gpu, out.dtype.itemsize, out.shape[dim], *geometry)
    winners = keys = None
    if plan.find_winners:
        winners = gpu.zeros((plan.slots,), dtypes.int64)
        keys = gpu.zeros((plan.slots,), dtypes.int64) if plan.hashed else None
        plan.find_winners(winners, keys, index)
    plan.write(out, index, source, winners, keys)


@lru_cache(maxsize=4096)
def _plan_gather(
    gpu: GpuBackend, itemsize: int, dim: int, shape: Shape, out: Shape, index: Shape, source: Shape
) -> Launch:
    layout = Layout(*plan_loop(shape, (out, index, replaced(source, dim, 0))))
    bits = declare_unsigned("Bits", itemsize)
    return _launch_over(gpu, layout, "gather", (bits,), "PPP", pack("q", source[dim]))


@lru_cache(maxsize=4096)
def _plan_scatter_reduce(
    gpu: GpuBackend,
    combine: Formula,
    stored: dtype,
    dim: int,
    shape: Shape,
    index: Shape,
    source: Shape,
    out: Shape,
) -> Launch:
    layout = Layout(*plan_loop(shape, (source, index, replaced(out, dim, 0))))
    declarations = (
        csource.arithmetic_header(stored),
        declare_unsigned("Bits", stored.itemsize),
        declare_combine(combine, stored),
        f"#define IS_SUM {combine is SUM:d}",
    )
    return _launch_over(gpu, layout, "scatter_reduce", declarations, "PPP", pack("q", out[dim]))


class _Overwrite(NamedTuple):
    find_winners: Launch | None
    write: Launch
    slots: int
    hashed: bool


@lru_cache(maxsize=4096)
def _plan_overwrite(
    gpu: GpuBackend,
    itemsize: int,
    extent: int,
    dim: int,
    shape: Shape,
    index: Shape,
    source: Shape,
    out: Shape,
) -> _Overwrite:
    """See kernels/scatter.cuh. Lines along which the index is broadcast share their winners."""
    lines = replaced(tuple(n if step else 1 for n, step in zip(shape, index, strict=True)), dim, 1)
    line = tuple(
        step * extent if size > 1 else 0
        for size, step in zip(lines, contiguous_strides(lines), strict=True)
    )
    position = replaced((0,) * len(shape), dim, 1)
    operands = (source, index, replaced(out, dim, 0), line, position)
    candidates = Layout(*plan_loop(replaced(lines, dim, shape[dim]), operands))

    log_slots = (2 * candidates.numel - 1).bit_length()  # A hash table stays half empty.
    targets = prod(lines) * extent
    hashed = targets > 2 << log_slots
    slots = 1 << log_slots if hashed else targets
    find_winners = None
    if shape[dim] > 1:
        table = pack("i", log_slots)
        find_winners = _launch_over(gpu, candidates, "scatter_winners", (), "PPP", table)
    elements, bits = Layout(*plan_loop(shape, operands)), declare_unsigned("Bits", itemsize)
    write = _launch_over(
        gpu, elements, "scatter", (bits,), "PPPPP", pack("qi", out[dim], log_slots)
    )
    return _Overwrite(find_winners, write, slots, hashed)


def _launch_over(
    gpu: GpuBackend,
    layout: Layout,
    name: str,
    declarations: tuple[str, ...],
    pointers: str,
    rest: bytes,
) -> Launch:
    compiled = kernel(name, *declarations, ITEMS=_ITEMS, RANK=layout.rank)
    blocks = ceil_div(layout.numel, BLOCK * _ITEMS)
    return gpu.prepare(compiled, blocks, pointers, layout.to_bytes() + rest)
