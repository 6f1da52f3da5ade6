"""Reductions and scans: reduce.c, arg_reduce.c, reduce_map.c and scan.c."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand
from trepl.core.codegen.csource import by_stage, c_type, combined, convert, evaluate, identity
from trepl.core.codegen.formula import COPY, OPERAND_NAMES, PRODUCT, Formula, accumulator_type
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Loop, Shape, ceil_div, plan_loop, plan_reduction, replaced
from trepl.core.view import View
from trepl.cpu.arrays import address_of, store
from trepl.cpu.compiled.launch import TASK_SIZE, Launch
from trepl.cpu.compiled.operands import (
    Spec,
    bind,
    broadcast,
    c_step,
    declare,
    declare_source,
    macros,
)

_COLUMNS = 1024  # The most outputs in a task: their accumulators are on its stack.
_ENOUGH_TASKS = 64
_SHORT_ROW = 16
_HEADERS = ("operands", "reduce")


class _Loops(NamedTuple):
    """The loops of a reduction. Their first operand is the output."""

    kept: Loop
    reduced: Loop
    across: bool  # Whether a vector holds several outputs, rather than several terms of one.
    group: int  # The outputs in a task.

    @property
    def inner(self) -> Loop:
        return self.kept if self.across else self.reduced

    @property
    def groups(self) -> int:
        return ceil_div(prod(self.kept[0]), self.group)


def _plan_loops(specs: Sequence[Spec], kept_shape: Shape, shape: Shape) -> _Loops:
    kept, reduced, leading = plan_reduction(shape, kept_shape, broadcast(specs, shape))
    width, length = kept[0][-1], reduced[0][-1]
    outputs_are_closer = kept[1][leading][-1] < reduced[1][leading][-1]
    across = width > 1 and (outputs_are_closer or length < min(width, _SHORT_ROW))
    group = _COLUMNS if across else max(1, min(_COLUMNS, TASK_SIZE // prod(reduced[0])))
    return _Loops(kept, reduced, across, group)


def _declare_accumulator(
    loops: _Loops, term: dtype, acc: dtype, **per_stage: Sequence[str]
) -> list[str]:
    return [
        f"typedef {c_type(term)} Term;",
        f"typedef {c_type(acc)} Acc;",
        *macros(ONE_ROW=len(loops.reduced[0]) == 1 and not loops.across),
        *macros(**{name: by_stage(texts) for name, texts in per_stage.items()}),
    ]


def map_reduce(
    formula: Formula,
    compute: dtype,
    combine: Formula,
    out: View,
    shape: Shape,
    inputs: Sequence[Operand],
) -> bool:
    specs, addresses, _scalars = bind((out, *inputs), compute)
    launch, parts = _plan_reduction(formula, compute, combine, shape, specs)
    if parts == 1:
        return launch(*addresses, 0)
    partials = np.empty((parts, out.numel), accumulator_type(combine, out.dtype)._numpy)
    if not launch(*addresses, partials.ctypes.data):
        return False
    ufunc: Any = combine.numpy
    store(out, ufunc.reduce(partials, 0, partials.dtype).reshape(out.shape))
    return True


@lru_cache(maxsize=4096)
def _plan_reduction(
    formula: Formula, compute: dtype, combine: Formula, shape: Shape, specs: tuple[Spec, ...]
) -> tuple[Launch, int]:
    stored, kept_shape, _ = specs[0]
    loops = _plan_loops(specs, kept_shape, shape)
    most = min(prod(shape) // (2 * TASK_SIZE), prod(loops.reduced[0]) // 64)
    parts = max(1, min(_ENOUGH_TASKS // loops.groups, most))
    acc = accumulator_type(combine, stored)
    term = acc if combine is PRODUCT else arithmetic_type(stored)
    definitions = (
        formula.helpers,
        *declare(specs, loops.inner, compute),
        *_declare_accumulator(
            loops,
            term,
            acc,
            TERM=[evaluate(formula, compute, term)],
            COMBINE=[combined(combine, acc) if acc is dtypes.bool else combine.c],
            IDENTITY=[identity(combine, acc)],
        ),
        *macros(WRITE=convert("a", acc, stored), ACROSS=loops.across, COLUMNS=_COLUMNS),
    )
    plan = loops.groups * parts, (loops.group, parts), loops.kept, loops.reduced
    return Launch("reduce", compute, definitions, *plan, headers=_HEADERS), parts


def arg_reduce(combine: Formula, values: View, indices: View, source: View) -> bool:
    compute = arithmetic_type(source.dtype)
    specs, addresses, _ = bind((values, source), compute)
    found = map_reduce(COPY, compute, combine, values, source.shape, (source,))
    return found and _plan_arg_reduce(*specs)(*addresses, address_of(indices))


@lru_cache(maxsize=4096)
def _plan_arg_reduce(values: Spec, source: Spec) -> Launch:
    loops, compute = _plan_loops((values, source), values[1], source[1]), arithmetic_type(source[0])
    definitions = (
        *declare_source(source[0], compute),
        *macros(ACROSS=loops.across, COLUMNS=_COLUMNS, STEP=c_step(loops.inner, 1)),
    )
    plan = loops.groups, (loops.group, 1), loops.kept, loops.reduced
    return Launch("arg_reduce", compute, definitions, *plan)


def reduce_map(
    program: ReduceMap, compute: dtype, out: View, stats: Sequence[View], inputs: Sequence[Operand]
) -> bool:
    """False, without running, if the rows are not contiguous or are too few for the threads."""
    specs, addresses, _scalars = bind((out, *inputs, *stats), compute)
    launch = _plan_reduce_map(program, compute, specs)
    return launch is not None and launch(*addresses)


@lru_cache(maxsize=4096)
def _plan_reduce_map(program: ReduceMap, compute: dtype, specs: tuple[Spec, ...]) -> Launch | None:
    (stored, shape, _), kept_shape = specs[0], specs[-1][1]
    loops = _plan_loops(specs, kept_shape, shape)
    if loops.across or (loops.groups < 8 and prod(shape) > 16 * TASK_SIZE):
        return None
    result, last = evaluate(program.result, compute, stored), program.stages[-1].term.c
    cache_term = stored is compute and "exp(" in last and last in result  # Others are cheap.
    stat_names = OPERAND_NAMES[len(specs) - 1 - len(program.stages) :]
    definitions = (
        *declare(specs, loops.inner, compute),
        *_declare_accumulator(
            loops,
            compute,
            dtypes.float64,
            TERM=[stage.term.c for stage in program.stages],
            COMBINE=[stage.combine.c for stage in program.stages],
            IDENTITY=[identity(stage.combine, compute) for stage in program.stages],
            FINISH=program.finishes(stat_names),
        ),
        *macros(
            STAGES=len(program.stages),
            CACHE_TERM=cache_term,
            RESULT=result.replace(last, "out[i * out_step]") if cache_term else result,
        ),
    )
    plan = loops.groups, [loops.group], loops.kept, loops.reduced
    return Launch("reduce_map", compute, definitions, *plan, headers=_HEADERS)


def scan(combine: Formula, out: View, source: View, dim: int) -> bool:
    compute = accumulator_type(combine, out.dtype)
    definitions = (
        *declare_source(source.dtype, compute),
        f"typedef {c_type(out.dtype)} Out;",
        *macros(
            WRITE=convert("a", compute, out.dtype),
            COMBINE=combined(combine, compute),
            IDENTITY=identity(combine, compute),
            COLUMNS=_COLUMNS,
        ),
    )
    length = out.shape[dim]
    lines = out.numel // length
    kept = plan_loop(replaced(out.shape, dim, 1), (source.strides, out.strides))
    together = kept[1][0][-1] < source.strides[dim]
    group = min(_COLUMNS, max(256 if together else 1, TASK_SIZE // length))
    numbers = group, length, source.strides[dim], out.strides[dim]
    launch = Launch("scan", compute, definitions, ceil_div(lines, group), numbers, kept)
    return launch(address_of(source), address_of(out))
