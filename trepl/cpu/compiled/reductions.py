"""The reductions of formulas, by the interpreter."""

import re
from collections.abc import Sequence
from functools import lru_cache

from trepl.core import dtypes, fallbacks
from trepl.core.backend import Backend, Operand
from trepl.core.codegen.csource import c_type, convert, evaluate
from trepl.core.codegen.formula import (
    COPY,
    MAXIMUM,
    MINIMUM,
    OPERAND_NAMES,
    PRODUCT,
    SUM,
    Formula,
    accumulator_type,
)
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape
from trepl.core.view import View, read_element
from trepl.cpu.compiled.assembler import (
    ACCUMULATED,
    OUT,
    PER_ELEMENT,
    PER_ROW,
    Expression,
    Layout,
    Stage,
    expression_of,
)
from trepl.cpu.compiled.interpreter import Interpreted, Kernel
from trepl.native import extension

_ON_BOOLEANS = {SUM: MAXIMUM, PRODUCT: MINIMUM}
_PARTIALS = Formula("partials", COPY.numpy, COPY.c)  # They are combined without rounding first.
_FEW_ROWS = 8  # Too few to keep the threads busy.
_MOST_FUSED_PARTS = 1024  # They must fit in one tile.


def any_true(backend: Backend, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
    first = inputs[0]
    assert isinstance(first, View)
    flag = backend.allocate((1,) * len(first.shape), dtypes.bool)
    map_reduce(backend, formula, compute, MAXIMUM, flag, first.shape, inputs)
    return bool(read_element(flag))


def reduce(backend: Backend, combine: Formula, out: View, source: View) -> None:
    compute = arithmetic_type(out.dtype)
    if combine is SUM and compute is dtypes.float64 and source.dtype is dtypes.float32:
        compute = dtypes.float32  # The sum widens its terms itself, which spares a pass.
    map_reduce(backend, COPY, compute, combine, out, source.shape, (source,))


def map_reduce(
    backend: Backend,
    formula: Formula,
    compute: dtype,
    combine: Formula,
    out: View,
    shape: Shape,
    inputs: Sequence[Operand],
) -> None:
    tiling, layout, tasks, count, parts = extension.plan_tiles(shape, out.shape, out, *inputs)
    launch = _reduction(formula, compute, combine, layout, parts > 1).launch(tiling, tasks, count)
    if parts == 1:
        launch(out, *inputs)
        return
    outputs, across = out.numel, layout[2]
    shape, kept = ((parts, outputs), (1, outputs)) if across else ((outputs, parts), (outputs, 1))
    partials = backend.allocate(shape, accumulator_type(combine, out.dtype))
    launch(partials, *inputs)
    flat = out.restride(kept, (1, 1))
    map_reduce(backend, _PARTIALS, partials.dtype, combine, flat, shape, (partials,))


@lru_cache(maxsize=4096)
def _reduction(
    formula: Formula, compute: dtype, combine: Formula, layout: Layout, is_partial: bool
) -> Kernel:
    stored = layout[0][0]
    assert stored
    if stored is dtypes.bool:
        combine = _ON_BOOLEANS.get(combine, combine)
    accumulator = accumulator_type(combine, stored)
    written = accumulator if is_partial else stored
    term = accumulator if formula is _PARTIALS else arithmetic_type(stored)
    if formula is COPY and combine is SUM and compute is dtypes.float32 and term is dtypes.float64:
        term = compute
    terms = expression_of(formula, compute, term, None)
    is_byte_extreme = term in (dtypes.bool, dtypes.uint8) and combine in (MAXIMUM, MINIMUM)
    if term.itemsize < 4 and not is_byte_extreme:
        terms = terms._replace(text=f"(int32_){terms.text}", result=dtypes.int32)
        accumulator = dtypes.int32
    finish = Expression(convert(ACCUMULATED, accumulator, written), "", written, 0)
    stage = Stage(combine, terms, accumulator, finish)
    return Interpreted("interpret_reduce", compute, layout, [stage], None)


def reduce_map(
    backend: Backend,
    program: ReduceMap,
    compute: dtype,
    out: View,
    out_stats: Sequence[View],
    inputs: Sequence[Operand],
) -> None:
    operands = out, *inputs, *out_stats
    tiling, layout, tasks, count, parts = extension.plan_tiles(
        out.shape, out_stats[0].shape, *operands
    )
    if parts > 1:
        tasks = out_stats[0].numel
        if layout[2] or tasks < _FEW_ROWS or parts > _MOST_FUSED_PARTS:
            fallbacks.reduce_map(backend, program, compute, out, out_stats, inputs)
            return
    _fused(program, compute, layout, parts > 1).launch(tiling, tasks, count)(*operands)


@lru_cache(maxsize=1024)
def _fused(program: ReduceMap, compute: dtype, layout: Layout, has_parts: bool) -> Kernel:
    """With parts, a row must come out as it does from the unfused passes."""
    operands, levels, across, wide = layout
    stored, first_stat = operands[0], len(operands) - len(program.stages)
    assert stored
    # What the kernel writes is never uniform, though there be only one row.
    least = PER_ROW if wide else PER_ELEMENT
    stat_levels = (max(level, least) for level in levels[first_stat:])
    levels = bytes((PER_ELEMENT, *levels[1:first_stat], *stat_levels))

    result, last = evaluate(program.result, compute, stored), program.stages[-1].term.c
    keeps_term = stored is compute and "exp(" in last and last in result  # Others are cheap.
    stages = []
    for place, (combine, term, finish) in enumerate(program.stages, first_stat):
        target = 0 if keeps_term and place == len(operands) - 1 else None
        name = OPERAND_NAMES[place - 1]
        rounded = f"(({c_type(compute)}){ACCUMULATED})"
        finished = re.sub(rf"\b{name}\b", rounded, f"(T)({finish.c if finish else name})")
        terms = expression_of(term, compute, compute, target)
        accumulator = accumulator_type(combine, compute)
        stat = Expression(finished, "", compute, place)
        stages.append(Stage(combine, terms, accumulator, stat, in_fours=not has_parts))
    mapped = Expression(result.replace(last, OUT) if keeps_term else result, "", stored, 0)
    layout = operands, levels, across, wide
    return Interpreted("interpret_reduce_map", compute, layout, stages, mapped)
