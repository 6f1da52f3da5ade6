"""Reductions: reduce.cu, and reduce_map.cu for softmax, the norms and their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

from trepl.core import fallbacks
from trepl.core.backend import Operand
from trepl.core.codegen import csource
from trepl.core.codegen.formula import COPY, OPERAND_NAMES, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import (
    Shape,
    broadcast_strides,
    ceil_div,
    contiguous_strides,
    plan_reduction,
)
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.memory import NO_BUFFER
from trepl.gpu.primitives.operands import Inputs, Spec, bind, declare, parameter_codes, specs_of
from trepl.gpu.primitives.thread_groups import plan_groups
from trepl.gpu.templates import (
    BLOCK,
    Launch,
    declare_combine,
    declare_output,
    kernel,
    next_power_of_two,
)

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

# No thread adds up more than this in a row, so a sum is a shallow tree, and stays accurate.
_MAX_ITEMS = 128
_ITEMS = 4
_ARG_ACC_BYTES = 16

_REDUCE_MAP_ITEMS = 2
_PACKS_PER_THREAD = 4
# In packs. reduce_map.cu gives a row one block: too little for a long row, if the rows are few.
_LONGEST_ROW, _LONG_ROW, _ENOUGH_ROWS = 1 << 16, 1 << 12, 256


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
    """`positions` is the address of `arg_reduce`'s indices."""
    described, arguments = bind(compute, inputs)
    steps = _plan_reduce(
        formula, compute, combine, bool(positions), out.dtype, out.shape, shape, described
    )
    earlier = NO_BUFFER
    for launch, partial_bytes in steps:
        partials = gpu.memory.allocate(partial_bytes)
        outputs = gpu.address(out), positions, partials.address
        gpu.launch(launch, *outputs, earlier.address, *arguments)
        earlier = partials


def _row_layouts(
    shape: Shape, kept: Shape, operands: Sequence[Spec]
) -> tuple[Layout, Layout, bool, int, int]:
    """The loops over rows and along one, whether rows are dense, the pack width, and the tail."""
    strides = [broadcast_strides(each[1], each[2], shape) for each in operands]
    *loops, leading = plan_reduction(shape, kept, strides)
    rows, along = (Layout(*loop) for loop in loops)
    dense = rows.numel == 1 or along.strides[leading][-1] <= rows.strides[leading][-1]
    not_broadcast = [
        (spec, between)
        for spec, between, within in zip(operands, rows.strides, along.strides, strict=True)
        if within[-1]
    ]
    width = PACK_BYTES // max((spec[0].itemsize for spec, _ in not_broadcast), default=PACK_BYTES)
    aligned = all(
        spec[3] and (rows.numel == 1 or not any(stride % width for stride in between))
        for spec, between in not_broadcast
    )
    if not (rows.numel * along.numel >= PACKED_FROM and aligned and along.can_pack(width)):
        width = 1
    along, tail = along.in_packs(width)
    return rows, along, dense, width, tail


@lru_cache(maxsize=4096)
def _plan_reduce(
    formula: Formula,
    compute: dtype,
    combine: Formula,
    with_positions: bool,
    result: dtype,
    kept: Shape,
    shape: Shape,
    inputs: Inputs,
) -> list[tuple[Launch, int]]:
    """The launches, each with the bytes of partial results that it leaves for the next."""
    specs = specs_of(inputs, compute)
    operands = ((result, kept, contiguous_strides(kept), True), *specs)
    rows, along, dense, width, tail = _row_layouts(shape, kept, operands)
    value = arithmetic_type(result)
    rank = max(rows.rank, along.rank)
    compiled = kernel(
        "reduce",
        *declare(formula, compute, value, specs),
        declare_output(value, result),
        declare_combine(combine, value),
        ITEMS=_ITEMS,
        POSITIONS=with_positions,
        RANK=rank,
        WIDTH=width,
    )
    acc_bytes = _ARG_ACC_BYTES if with_positions else value.itemsize
    varying = "PPPP" + parameter_codes(compute, len(specs))
    steps: list[tuple[Launch, int]] = []
    while True:
        groups = plan_groups(rows.numel, along.numel, dense, _MAX_ITEMS)
        fixed = rows.to_bytes(rank) + along.to_bytes(rank) + groups.to_bytes() + pack("i", tail)
        launch = Launch(compiled, groups.blocks, varying, fixed)
        if groups.chunks == 1:
            return [*steps, (launch, 0)]
        steps.append((launch, rows.numel * groups.chunks * acc_bytes))
        along, dense = Layout((groups.chunks,), [(1,)] * len(operands)), True


def reduce_map(
    gpu: GpuBackend,
    program: ReduceMap,
    compute: dtype,
    out: View,
    out_stats: Sequence[View],
    inputs: Sequence[Operand],
) -> None:
    described, (address, _, *arguments) = bind(compute, (out, *inputs, *[0] * len(out_stats)))
    launch = _plan_reduce_map(program, compute, out_stats[0].shape, described)
    if launch is None:
        fallbacks.reduce_map(gpu, program, compute, out, out_stats, inputs)
    else:
        gpu.launch(launch, address, *arguments, *map(gpu.address, out_stats))


@lru_cache(maxsize=4096)
def _plan_reduce_map(
    program: ReduceMap, compute: dtype, kept: Shape, operands: Inputs
) -> Launch | None:
    out, *specs = specs_of(operands, compute)
    stages = program.stages
    specs[-1] = specs[-1][0], kept, contiguous_strides(kept), True
    rows, along, dense, width, tail = _row_layouts(out[1], kept, (out, *specs))
    if not dense or along.numel > (_LONGEST_ROW if rows.numel >= _ENOUGH_ROWS else _LONG_ROW):
        return None
    stats = OPERAND_NAMES[len(specs) - len(stages) : len(specs)]
    steps = [*(stage.term.c for stage in stages), *program.finishes(stats), program.result.c]
    staged = Formula(program.name, program.result.numpy, csource.by_stage(steps))
    identities = [csource.identity(stage.combine, compute) for stage in stages]
    rank = max(rows.rank, along.rank)
    compiled = kernel(
        "reduce_map",
        *declare(staged, compute, compute, specs),
        declare_output(compute, out[0]),
        f"#define EACH_STAT(DO) {' '.join(f'DO({name}, {k})' for k, name in enumerate(stats))}",
        f"#define COMBINE {csource.by_stage([stage.combine.c for stage in stages])}",
        f"#define IDENTITY {csource.by_stage(identities)}",
        ITEMS=_REDUCE_MAP_ITEMS,
        RANK=rank,
        STAGES=len(stages),
        WIDTH=width,
    )
    group_size = min(BLOCK, next_power_of_two(ceil_div(along.numel, _PACKS_PER_THREAD)))
    varying = "P" + parameter_codes(compute, len(specs)) + "P" * len(stages)
    fixed = rows.to_bytes(rank) + along.to_bytes(rank) + pack("ii", group_size, tail)
    return Launch(compiled, ceil_div(rows.numel, BLOCK // group_size), varying, fixed)
