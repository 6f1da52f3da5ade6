"""Reductions, with and without positions: reduce.cu."""

from __future__ import annotations

from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

from trepl.core import csource
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.formula import Formula
from trepl.core.strides import Shape, contiguous_strides, plan_loop
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.memory import NO_BUFFER
from trepl.gpu.primitives.teams import form_teams
from trepl.gpu.templates import Launch, declare_combine, declare_input, declare_output, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

# No thread adds up more than this in a row, so a sum is a shallow tree, and stays accurate.
_MOST_ITEMS = 128
_ITEMS = 4
_POSITIONED_TOTAL_BYTES = 16


def reduce(gpu: GpuBackend, combine: Formula, out: View, source: View) -> None:
    _reduce(gpu, combine, out, 0, source)


def arg_reduce(
    gpu: GpuBackend, combine: Formula, values: View, indices: View, source: View, dim: int
) -> None:
    _reduce(gpu, combine, values, gpu.address(indices), source)


def _reduce(gpu: GpuBackend, combine: Formula, out: View, positions: int, source: View) -> None:
    address = gpu.address(source)
    steps = _plan(
        combine,
        bool(positions),
        out.dtype,
        out.shape,
        source.dtype,
        source.shape,
        source.strides,
        not address % PACK_BYTES,
    )
    earlier = NO_BUFFER
    for launch, partial_bytes in steps:
        partials = gpu.memory.allocate(partial_bytes)
        gpu.launch(launch, gpu.address(out), positions, partials.address, address, earlier.address)
        earlier = partials


@lru_cache(maxsize=4096)
def _plan(
    combine: Formula,
    with_positions: bool,
    result: dtype,
    out_shape: Shape,
    stored: dtype,
    shape: Shape,
    strides: Shape,
    aligned: bool,
) -> list[tuple[Launch, int]]:
    """The launches, each with the bytes of partial totals that it leaves for the next."""
    joined = tuple(size // kept for size, kept in zip(shape, out_shape, strict=True))
    rows = Layout(*plan_loop(out_shape, (strides, contiguous_strides(out_shape))))
    along = Layout(*plan_loop(joined, (strides,)))
    row_strides, step = rows.strides[0], along.strides[0][-1]
    dense = rows.numel == 1 or step <= row_strides[-1]

    width = PACK_BYTES // stored.itemsize
    rows_aligned = aligned and (rows.numel == 1 or not any(each % width for each in row_strides))
    large = rows.numel * along.numel >= PACKED_FROM
    if not (large and rows_aligned and step == 1 and along.can_pack(width)):
        width = 1
    along, tail = along.in_packs(width)

    compute = arithmetic_type(result)
    rank = max(rows.rank, along.rank)
    compiled = kernel(
        "reduce",
        csource.arithmetic_header(compute),
        declare_input("In", stored, compute),
        declare_output(compute, result),
        declare_combine(combine, compute),
        ITEMS=_ITEMS,
        POSITIONS=with_positions,
        RANK=rank,
        WIDTH=width,
    )
    total_bytes = _POSITIONED_TOTAL_BYTES if with_positions else compute.itemsize
    steps: list[tuple[Launch, int]] = []
    while True:
        teams = form_teams(rows.numel, along.numel, dense, _MOST_ITEMS)
        fixed = rows.to_bytes(rank) + along.to_bytes(rank) + teams.to_bytes() + pack("i", tail)
        launch = Launch(compiled, teams.blocks, "PPPPP", fixed)
        if teams.chunks == 1:
            return [*steps, (launch, 0)]
        steps.append((launch, rows.numel * teams.chunks * total_bytes))
        along, dense = Layout((teams.chunks,), [(1,)]), True
