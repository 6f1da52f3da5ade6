"""Reductions, with and without positions: reduce.cu."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

from trepl.core.backend import Operand
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape, broadcast_strides, contiguous_strides, plan_reduction
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.memory import NO_BUFFER
from trepl.gpu.primitives.operands import Form, Inputs, bind, declare, forms_of, parameter_codes
from trepl.gpu.primitives.thread_groups import form_teams
from trepl.gpu.templates import Launch, declare_combine, declare_output, kernel

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

# No thread adds up more than this in a row, so a sum is a shallow tree, and stays accurate.
_MOST_ITEMS = 128
_ITEMS = 4
_POSITIONED_TOTAL_BYTES = 16


def reduce(gpu: GpuBackend, combine: Formula, out: View, source: View) -> None:
    map_reduce(gpu, COPY, arithmetic_type(out.dtype), combine, out, source.shape, (source,))


def arg_reduce(
    gpu: GpuBackend, combine: Formula, values: View, indices: View, source: View, dim: int
) -> None:
    compute, positions = arithmetic_type(source.dtype), gpu.address(indices)
    map_reduce(gpu, COPY, compute, combine, values, source.shape, (source,), positions)


def map_reduce(
    gpu: GpuBackend,
    formula: Formula,
    compute: dtype,
    combine: Formula,
    out: View,
    shape: Shape,
    inputs: Sequence[Operand],
    positions: int = 0,
) -> None:
    """`positions` is the address for those of `arg_reduce`."""
    described, arguments = bind(compute, inputs)
    steps = _plan(
        formula, compute, combine, bool(positions), out.dtype, out.shape, shape, described
    )
    earlier = NO_BUFFER
    for launch, partial_bytes in steps:
        partials = gpu.memory.allocate(partial_bytes)
        outputs = gpu.address(out), positions, partials.address
        gpu.launch(launch, *outputs, earlier.address, *arguments)
        earlier = partials


def rows_of(
    shape: Shape, kept: Shape, operands: Sequence[Form]
) -> tuple[Layout, Layout, bool, int, int]:
    """The rows, the packs along one, whether those lie along memory, their width, and the tail."""
    strides = [broadcast_strides(each[1], each[2], shape) for each in operands]
    *loops, guide = plan_reduction(shape, kept, strides)
    rows, along = (Layout(*loop) for loop in loops)
    dense = rows.numel == 1 or along.strides[guide][-1] <= rows.strides[guide][-1]
    moving = [
        (form, between)
        for form, between, within in zip(operands, rows.strides, along.strides, strict=True)
        if within[-1]
    ]
    width = PACK_BYTES // max((form[0].itemsize for form, _ in moving), default=PACK_BYTES)
    aligned = all(
        form[3] and (rows.numel == 1 or not any(stride % width for stride in between))
        for form, between in moving
    )
    if not (rows.numel * along.numel >= PACKED_FROM and aligned and along.can_pack(width)):
        width = 1
    along, tail = along.in_packs(width)
    return rows, along, dense, width, tail


@lru_cache(maxsize=4096)
def _plan(
    formula: Formula,
    compute: dtype,
    combine: Formula,
    with_positions: bool,
    result: dtype,
    kept: Shape,
    shape: Shape,
    inputs: Inputs,
) -> list[tuple[Launch, int]]:
    """The launches, each with the bytes of partial totals that it leaves for the next."""
    forms = forms_of(inputs, compute)
    operands = ((result, kept, contiguous_strides(kept), True), *forms)
    rows, along, dense, width, tail = rows_of(shape, kept, operands)
    value = arithmetic_type(result)
    rank = max(rows.rank, along.rank)
    compiled = kernel(
        "reduce",
        *declare(formula, compute, value, forms),
        declare_output(value, result),
        declare_combine(combine, value),
        ITEMS=_ITEMS,
        POSITIONS=with_positions,
        RANK=rank,
        WIDTH=width,
    )
    total_bytes = _POSITIONED_TOTAL_BYTES if with_positions else value.itemsize
    steps: list[tuple[Launch, int]] = []
    while True:
        teams = form_teams(rows.numel, along.numel, dense, _MOST_ITEMS)
        fixed = rows.to_bytes(rank) + along.to_bytes(rank) + teams.to_bytes() + pack("i", tail)
        launch = Launch(
            compiled, teams.blocks, "PPPP" + parameter_codes(compute, len(forms)), fixed
        )
        if teams.chunks == 1:
            return [*steps, (launch, 0)]
        steps.append((launch, rows.numel * teams.chunks * total_bytes))
        along, dense = Layout((teams.chunks,), [(1,)] * len(operands)), True
