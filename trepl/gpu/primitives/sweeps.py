"""Softmax, norms and their gradients: reduce_map.cu."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import TYPE_CHECKING

from trepl.core import composites
from trepl.core.backend import Operand
from trepl.core.codegen import csource
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, ceil_div, contiguous_strides
from trepl.core.view import View
from trepl.gpu.primitives.operands import Inputs, bind, declare, forms_of, parameter_codes
from trepl.gpu.primitives.reductions import rows_of
from trepl.gpu.templates import BLOCK, Launch, declare_output, kernel, next_power_of_two

if TYPE_CHECKING:
    from trepl.gpu.backend import GpuBackend

_ITEMS = 2
_PACKS_A_THREAD = 4

# In packs. A longer row needs several blocks; so does a long one, if the rows are few.
_LONGEST_ROW, _LONG_ROW, _ENOUGH_ROWS = 1 << 16, 1 << 12, 256


def reduce_map(
    gpu: GpuBackend,
    program: ReduceMap,
    compute: dtype,
    out: View,
    out_stats: Sequence[View],
    inputs: Sequence[Operand],
) -> None:
    described, (address, _, *arguments) = bind(compute, (out, *inputs, *[0] * len(out_stats)))
    launch = _plan(program, compute, out_stats[0].shape, described)
    if launch is None:
        composites.reduce_map(gpu, program, compute, out, out_stats, inputs)
    else:
        gpu.launch(launch, address, *arguments, *map(gpu.address, out_stats))


@lru_cache(maxsize=4096)
def _plan(program: ReduceMap, compute: dtype, kept: Shape, operands: Inputs) -> Launch | None:
    out, *forms = forms_of(operands, compute)
    stages = program.stages
    forms[-1] = forms[-1][0], kept, contiguous_strides(kept), True
    rows, along, dense, width, tail = rows_of(out[1], kept, (out, *forms))
    if not dense or along.numel > (_LONGEST_ROW if rows.numel >= _ENOUGH_ROWS else _LONG_ROW):
        return None
    totals = OPERAND_NAMES[len(forms) - len(stages) : len(forms)]
    steps = [*(stage.term.c for stage in stages), *program.finishes(totals), program.result.c]
    staged = Formula(program.name, program.result.numpy, csource.by_stage(steps))
    identities = [csource.identity(stage.combine, compute) for stage in stages]
    rank = max(rows.rank, along.rank)
    compiled = kernel(
        "reduce_map",
        *declare(staged, compute, compute, forms),
        declare_output(compute, out[0]),
        f"#define EACH_TOTAL(DO) {' '.join(f'DO({name}, {k})' for k, name in enumerate(totals))}",
        f"#define COMBINE {csource.by_stage([stage.combine.c for stage in stages])}",
        f"#define IDENTITY {csource.by_stage(identities)}",
        ITEMS=_ITEMS,
        RANK=rank,
        STAGES=len(stages),
        WIDTH=width,
    )
    team = min(BLOCK, next_power_of_two(ceil_div(along.numel, _PACKS_A_THREAD)))
    varying = "P" + parameter_codes(compute, len(forms)) + "P" * len(stages)
    fixed = rows.to_bytes(rank) + along.to_bytes(rank) + pack("ii", team, tail)
    return Launch(compiled, ceil_div(rows.numel, BLOCK // team), varying, fixed)
