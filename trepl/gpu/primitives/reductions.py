"""Reductions: reduce.cu, and reduce_map.cu for softmax, the norms and their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING, NamedTuple

from trepl.core import dtypes, fallbacks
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
from trepl.gpu.launches import Launch
from trepl.gpu.layout import PACK_BYTES, PACKED_FROM, Layout
from trepl.gpu.primitives.operands import (
    ByAlignment,
    Inputs,
    Spec,
    declare,
    describe,
    parameter_codes,
    specs_of,
)
from trepl.gpu.primitives.thread_groups import plan_groups
from trepl.gpu.templates import (
    BLOCK,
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
    compute = arithmetic_type(source.dtype)
    map_reduce(gpu, COPY, compute, combine, values, source.shape, (source,), indices)


def map_reduce(
    gpu: GpuBackend,
    formula: Formula,
    compute: dtype,
    combine: Formula,
    out: View,
    shape: Shape,
    inputs: Sequence[Operand],
    positions: View | None = None,
) -> None:
    """`positions` are `arg_reduce`'s indices."""
    result = out.dtype, out.shape, positions is not None
    plan = _plan_reduce(gpu, formula, compute, combine, *result, shape, describe(inputs))
    earlier = None
    for launch, partial_bytes in plan.choose(None, *inputs):
        partials = gpu.allocate((partial_bytes,), dtypes.uint8) if partial_bytes else None
        launch(out, positions, partials, earlier, *inputs)
        earlier = partials


class _Rows(NamedTuple):
    rows: Layout
    along: Layout  # The loop along one row.
    dense: bool
    width: int  # Of a pack, if the operands that are `packed` are aligned.
    packed: list[int]


def _plan_rows(shape: Shape, kept: Shape, operands: Sequence[Spec]) -> _Rows:
    strides = [broadcast_strides(each[1], each[2], shape) for each in operands]
    *loops, leading = plan_reduction(shape, kept, strides)
    rows, along = (Layout(*loop) for loop in loops)
    dense = rows.numel == 1 or along.strides[leading][-1] <= rows.strides[leading][-1]
    packed = [k for k, steps in enumerate(along.strides) if steps[-1]]
    width = PACK_BYTES // max((operands[k][0].itemsize for k in packed), default=PACK_BYTES)
    aligned = rows.numel == 1 or not any(step % width for k in packed for step in rows.strides[k])
    if not (rows.numel * along.numel >= PACKED_FROM and aligned and along.can_pack(width)):
        width = 1
    return _Rows(rows, along, dense, width, packed)


@lru_cache(maxsize=4096)
def _plan_reduce(
    gpu: GpuBackend,
    formula: Formula,
    compute: dtype,
    combine: Formula,
    result: dtype,
    kept: Shape,
    with_positions: bool,
    shape: Shape,
    inputs: Inputs,
) -> ByAlignment[list[tuple[Launch, int]]]:
    """The launches, each with the bytes of partial results that it leaves for the next."""
    specs = specs_of(inputs, compute)
    operands = ((result, kept, contiguous_strides(kept)), *specs)
    plan = _plan_rows(shape, kept, operands)
    value = arithmetic_type(result)
    acc_bytes = _ARG_ACC_BYTES if with_positions else value.itemsize
    varying = "PPPP" + parameter_codes(compute, inputs)

    def launches(width: int) -> list[tuple[Launch, int]]:
        rows, (along, tail), dense = plan.rows, plan.along.in_packs(width), plan.dense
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
        steps: list[tuple[Launch, int]] = []
        while True:
            groups = plan_groups(rows.numel, along.numel, dense, _MAX_ITEMS)
            fixed = rows.to_bytes(rank) + along.to_bytes(rank) + groups.to_bytes() + pack("i", tail)
            launch = gpu.prepare(compiled, groups.blocks, varying, fixed)
            if groups.chunks == 1:
                return [*steps, (launch, 0)]
            steps.append((launch, rows.numel * groups.chunks * acc_bytes))
            along, dense = Layout((groups.chunks,), [(1,)] * len(operands)), True

    return ByAlignment(launches, plan.width, plan.packed)


def reduce_map(
    gpu: GpuBackend,
    program: ReduceMap,
    compute: dtype,
    out: View,
    out_stats: Sequence[View],
    inputs: Sequence[Operand],
) -> None:
    plan = _plan_reduce_map(gpu, program, compute, out_stats[0].shape, describe((out, *inputs)))
    launch = plan.choose(out, *inputs)
    if launch is None:
        fallbacks.reduce_map(gpu, program, compute, out, out_stats, inputs)
    else:
        launch(out, *inputs, *out_stats)


@lru_cache(maxsize=4096)
def _plan_reduce_map(
    gpu: GpuBackend, program: ReduceMap, compute: dtype, kept: Shape, operands: Inputs
) -> ByAlignment[Launch | None]:
    stages = program.stages
    # The statistics are the formulas' last inputs: scalars that the kernel sets.
    out, *specs = specs_of((*operands, *[None] * len(stages)), compute)
    specs[-1] = specs[-1][0], kept, contiguous_strides(kept)
    plan = _plan_rows(out[1], kept, (out, *specs))
    unset = f"_P_{compute._struct_code}" * len(stages)
    varying = "P" + parameter_codes(compute, operands[1:]) + unset + "P" * len(stages)

    def launch(width: int) -> Launch | None:
        rows, (along, tail) = plan.rows, plan.along.in_packs(width)
        longest = _LONGEST_ROW if rows.numel >= _ENOUGH_ROWS else _LONG_ROW
        if not plan.dense or along.numel > longest:
            return None
        rank = max(rows.rank, along.rank)
        compiled = kernel(
            "reduce_map",
            *_declare_stages(program, compute, out[0], specs),
            ITEMS=_REDUCE_MAP_ITEMS,
            RANK=rank,
            STAGES=len(stages),
            WIDTH=width,
        )
        group_size = min(BLOCK, next_power_of_two(ceil_div(along.numel, _PACKS_PER_THREAD)))
        fixed = rows.to_bytes(rank) + along.to_bytes(rank) + pack("ii", group_size, tail)
        return gpu.prepare(compiled, ceil_div(rows.numel, BLOCK // group_size), varying, fixed)

    packed = [k for k in plan.packed if plan.dense and k < len(operands)]
    return ByAlignment(launch, plan.width, packed)


def _declare_stages(
    program: ReduceMap, compute: dtype, stored: dtype, specs: Sequence[Spec]
) -> list[str]:
    stages = program.stages
    stats = OPERAND_NAMES[len(specs) - len(stages) : len(specs)]
    steps = [*(stage.term.c for stage in stages), *program.finishes(stats), program.result.c]
    staged = Formula(program.name, program.result.numpy, csource.by_stage(steps))
    identities = [csource.identity(stage.combine, compute) for stage in stages]
    return [
        *declare(staged, compute, compute, specs),
        declare_output(compute, stored),
        f"#define EACH_STAT(DO) {' '.join(f'DO({name}, {k})' for k, name in enumerate(stats))}",
        f"#define COMBINE {csource.by_stage([stage.combine.c for stage in stages])}",
        f"#define IDENTITY {csource.by_stage(identities)}",
    ]
