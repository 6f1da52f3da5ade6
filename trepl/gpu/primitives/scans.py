"""Scans, and `nonzero`, which is built on one: scan.cu and nonzero.cu."""

from __future__ import annotations

from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

from trepl.core import dtypes
from trepl.core.codegen import csource
from trepl.core.codegen.formula import SUM, Formula, accumulator_type
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, ceil_div, contiguous_strides, plan_loop, replaced
from trepl.core.view import View
from trepl.gpu.launches import Launch
from trepl.gpu.layout import Layout
from trepl.gpu.primitives.thread_groups import plan_groups
from trepl.gpu.templates import (
    BLOCK,
    declare_combine,
    declare_input,
    declare_output,
    kernel,
)

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 8
_MAX_ITEMS = 4096
_MASK_ITEMS = 16


def scan(gpu: GpuBackend, combine: Formula, out: View, source: View, dim: int) -> None:
    launch, compute, (rows, chunks) = _plan(
        gpu, combine, out.dtype, source.dtype, source.shape, source.strides, dim
    )
    if chunks == 1:
        launch(out, None, source, None)
        return
    aggregates = gpu.allocate((rows, chunks), compute)
    carries = gpu.allocate((rows, chunks), compute)
    launch(None, aggregates, source, None)
    scan(gpu, combine, carries, aggregates, 1)
    launch(out, None, source, carries)


def nonzero(gpu: GpuBackend, out: View, mask: View) -> None:
    launch, tiles = _plan_nonzero(gpu, mask.numel)
    if tiles == 1:
        launch(out, None, mask, None)
        return
    counts, running = gpu.allocate((tiles,), dtypes.int64), gpu.allocate((tiles,), dtypes.int64)
    launch(None, counts, mask, None)
    scan(gpu, SUM, running, counts, 0)
    launch(out, None, mask, running)


@lru_cache(maxsize=4096)
def _plan_nonzero(gpu: GpuBackend, length: int) -> tuple[Launch, int]:
    """The launch, and the number of tiles."""
    tiles = ceil_div(length, BLOCK * _MASK_ITEMS)
    compiled = kernel("nonzero", ITEMS=_MASK_ITEMS)
    return gpu.prepare(compiled, tiles, "PPPP", pack("q", length)), tiles


@lru_cache(maxsize=4096)
def _plan(
    gpu: GpuBackend,
    combine: Formula,
    result: dtype,
    stored: dtype,
    shape: Shape,
    strides: Shape,
    dim: int,
) -> tuple[Launch, dtype, tuple[int, int]]:
    """The launch, the dtype that it computes in, and the number of rows and of chunks in each."""
    element, compute = dtypes.arithmetic_type(result), accumulator_type(combine, result)
    out_strides = contiguous_strides(shape)
    rows = Layout(*plan_loop(replaced(shape, dim, 1), (strides, out_strides)))
    dense = rows.numel == 1 or strides[dim] <= rows.strides[0][-1]
    groups = plan_groups(rows.numel, shape[dim], dense, _MAX_ITEMS)
    compiled = kernel(
        "scan",
        csource.arithmetic_header(compute),
        declare_input("In", stored, element, compute),
        declare_output(compute, result),
        declare_combine(combine, compute),
        ITEMS=_ITEMS,
        RANK=rows.rank,
    )
    row = pack("qqq", shape[dim], strides[dim], out_strides[dim])
    fixed = rows.to_bytes() + groups.to_bytes() + row
    launch = gpu.prepare(compiled, groups.blocks, "PPPP", fixed)
    return launch, compute, (rows.numel, groups.chunks)
