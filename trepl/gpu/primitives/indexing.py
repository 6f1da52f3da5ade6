"""Indexing: gather.cu, scatter_winners.cu, scatter.cu and scatter_reduce.cu."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from struct import pack
from typing import TYPE_CHECKING, NamedTuple

from trepl.core.codegen import csource
from trepl.core.codegen.formula import SUM, Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, ceil_div, contiguous_strides, plan_loop, replaced
from trepl.core.view import View
from trepl.gpu.layout import Layout
from trepl.gpu.memory import NO_BUFFER
from trepl.gpu.templates import BLOCK, Launch, declare_combine, declare_unsigned, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 4
_SLOT_BYTES = 8


def gather(gpu: GpuBackend, out: View, source: View, dim: int, index: View) -> None:
    itemsize = out.dtype.itemsize
    launch = _plan_gather(itemsize, dim, out.shape, out.strides, index.strides, source.strides)
    gpu.launch(launch, gpu.address(out), gpu.address(index), gpu.address(source))


def scatter(
    gpu: GpuBackend, combine: Formula | None, out: View, dim: int, index: View, source: View
) -> None:
    operands = gpu.address(out), gpu.address(index), gpu.address(source)
    geometry = dim, index.shape, index.strides, source.strides, out.strides
    if combine:
        gpu.launch(_plan_scatter_reduce(combine, out.dtype, *geometry), *operands)
        return
    plan = _plan_overwrite(out.dtype.itemsize, out.shape[dim], *geometry)
    winners = keys = NO_BUFFER
    if plan.find_winners:
        winners = gpu.zeroed(plan.slots * _SLOT_BYTES)
        keys = gpu.zeroed(plan.slots * _SLOT_BYTES) if plan.hashed else NO_BUFFER
        gpu.launch(plan.find_winners, winners.address, keys.address, gpu.address(index))
    gpu.launch(plan.write, *operands, winners.address, keys.address)


@lru_cache(maxsize=4096)
def _plan_gather(
    itemsize: int, dim: int, shape: Shape, out: Shape, index: Shape, source: Shape
) -> Launch:
    layout = Layout(*plan_loop(shape, (out, index, replaced(source, dim, 0))))
    bits = declare_unsigned("Bits", itemsize)
    return _launch_over(layout, "gather", (bits,), "PPP", pack("q", source[dim]))


@lru_cache(maxsize=4096)
def _plan_scatter_reduce(
    combine: Formula, stored: dtype, dim: int, shape: Shape, index: Shape, source: Shape, out: Shape
) -> Launch:
    layout = Layout(*plan_loop(shape, (source, index, replaced(out, dim, 0))))
    declarations = (
        csource.arithmetic_header(stored),
        declare_unsigned("Bits", stored.itemsize),
        declare_combine(combine, stored),
        f"#define IS_SUM {combine is SUM:d}",
    )
    return _launch_over(layout, "scatter_reduce", declarations, "PPP", pack("q", out[dim]))


class _Overwrite(NamedTuple):
    find_winners: Launch | None
    write: Launch
    slots: int
    hashed: bool


@lru_cache(maxsize=4096)
def _plan_overwrite(
    itemsize: int, extent: int, dim: int, shape: Shape, index: Shape, source: Shape, out: Shape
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
    find_winners = _launch_over(candidates, "scatter_winners", (), "PPP", pack("i", log_slots))
    elements, bits = Layout(*plan_loop(shape, operands)), declare_unsigned("Bits", itemsize)
    write = _launch_over(elements, "scatter", (bits,), "PPPPP", pack("qi", out[dim], log_slots))
    return _Overwrite(find_winners if shape[dim] > 1 else None, write, slots, hashed)


def _launch_over(
    layout: Layout, name: str, declarations: tuple[str, ...], pointers: str, rest: bytes
) -> Launch:
    compiled = kernel(name, *declarations, ITEMS=_ITEMS, RANK=layout.rank)
    blocks = ceil_div(layout.numel, BLOCK * _ITEMS)
    return Launch(compiled, blocks, pointers, layout.to_bytes() + rest)
