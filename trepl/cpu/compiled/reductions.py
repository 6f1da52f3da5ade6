"""Totals: reduce.c, locate.c, reduce_map.c and scan.c."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand
from trepl.core.codegen.csource import by_stage, c_type, convert, evaluate, identity, joined
from trepl.core.codegen.formula import COPY, OPERAND_NAMES, PRODUCT, Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Loop, Shape, ceil_div, plan_loop, plan_reduction, replaced
from trepl.core.view import View
from trepl.cpu.arrays import address_of, start_of, store
from trepl.cpu.compiled.launch import TASK_SIZE, Launch
from trepl.cpu.compiled.operands import (
    Form,
    bind,
    declare,
    declare_source,
    macros,
    step_text,
    stretched,
)
from trepl.cpu.numpy_kernels import accumulator_type

_COLUMNS = 1024  # The most outputs in a task: their totals lie on its stack.
_ENOUGH_TASKS = 64
_SHORT_ROW = 16
_HEADERS = ("operands", "totals")


class _Walk(NamedTuple):
    """How a reduction goes through its operands, the output first."""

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


def _walk(forms: Sequence[Form], kept_shape: Shape, shape: Shape) -> _Walk:
    kept, reduced, guide = plan_reduction(shape, kept_shape, stretched(forms, shape))
    width, length = kept[0][-1], reduced[0][-1]
    nearer = kept[1][guide][-1] < reduced[1][guide][-1]
    across = width > 1 and (nearer or length < min(width, _SHORT_ROW))
    group = _COLUMNS if across else max(1, min(_COLUMNS, TASK_SIZE // prod(reduced[0])))
    return _Walk(kept, reduced, across, group)


def _declare_totals(
    walk: _Walk, term: dtype, total: dtype, **per_stage: Sequence[str]
) -> list[str]:
    return [
        f"typedef {c_type(term)} Term;",
        f"typedef {c_type(total)} Total;",
        *macros(ONE_ROW=len(walk.reduced[0]) == 1 and not walk.across),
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
    forms, addresses, _scalars = bind((out, *inputs), compute)
    launch, parts = _plan_reduction(formula, compute, combine, shape, forms)
    if parts == 1:
        return launch(*addresses, 0)
    partials = np.empty((parts, out.numel), accumulator_type(combine, out.dtype)._numpy)
    if not launch(*addresses, start_of(partials)):
        return False
    ufunc: Any = combine.numpy
    store(out, ufunc.reduce(partials, 0, partials.dtype).reshape(out.shape))
    return True


@lru_cache(maxsize=4096)
def _plan_reduction(
    formula: Formula, compute: dtype, combine: Formula, shape: Shape, forms: tuple[Form, ...]
) -> tuple[Launch, int]:
    stored, kept_shape, _ = forms[0]
    walk = _walk(forms, kept_shape, shape)
    most = min(prod(shape) // (2 * TASK_SIZE), prod(walk.reduced[0]) // 64)
    parts = max(1, min(_ENOUGH_TASKS // walk.groups, most))
    total = accumulator_type(combine, stored)
    term = total if combine is PRODUCT else arithmetic_type(stored)
    definitions = (
        formula.helpers,
        *declare(forms, walk.inner, compute),
        *_declare_totals(
            walk,
            term,
            total,
            TERM=[evaluate(formula, compute, term)],
            COMBINE=[joined(combine, total) if total is dtypes.bool else combine.c],
            IDENTITY=[identity(combine, total)],
        ),
        *macros(WRITE=convert("a", total, stored), ACROSS=walk.across, COLUMNS=_COLUMNS),
    )
    plan = walk.groups * parts, (walk.group, parts), walk.kept, walk.reduced
    return Launch("reduce", compute, definitions, *plan, headers=_HEADERS), parts


def arg_reduce(combine: Formula, values: View, indices: View, source: View) -> bool:
    compute = arithmetic_type(source.dtype)
    forms, addresses, _ = bind((values, source), compute)
    found = map_reduce(COPY, compute, combine, values, source.shape, (source,))
    return found and _plan_location(*forms)(*addresses, address_of(indices))


@lru_cache(maxsize=4096)
def _plan_location(values: Form, source: Form) -> Launch:
    walk, compute = _walk((values, source), values[1], source[1]), arithmetic_type(source[0])
    definitions = (
        *declare_source(source[0], compute),
        *macros(ACROSS=walk.across, COLUMNS=_COLUMNS, STEP=step_text(walk.inner, 1)),
    )
    plan = walk.groups, (walk.group, 1), walk.kept, walk.reduced
    return Launch("locate", compute, definitions, *plan)


def reduce_map(
    program: ReduceMap, compute: dtype, out: View, totals: Sequence[View], inputs: Sequence[Operand]
) -> bool:
    """It declines where rows do not lie along memory, or are too few to share."""
    forms, addresses, _scalars = bind((out, *inputs, *totals), compute)
    launch = _plan_reduce_map(program, compute, forms)
    return launch is not None and launch(*addresses)


@lru_cache(maxsize=4096)
def _plan_reduce_map(program: ReduceMap, compute: dtype, forms: tuple[Form, ...]) -> Launch | None:
    (stored, shape, _), kept_shape = forms[0], forms[-1][1]
    walk = _walk(forms, kept_shape, shape)
    if walk.across or (walk.groups < 8 and prod(shape) > 16 * TASK_SIZE):
        return None
    result, last = evaluate(program.result, compute, stored), program.stages[-1].term.c
    keeps = stored is compute and "exp(" in last and last in result  # Others are quicker redone.
    own_names = OPERAND_NAMES[len(forms) - 1 - len(program.stages) :]
    definitions = (
        *declare(forms, walk.inner, compute),
        *_declare_totals(
            walk,
            compute,
            dtypes.float64,
            TERM=[stage.term.c for stage in program.stages],
            COMBINE=[stage.combine.c for stage in program.stages],
            IDENTITY=[identity(stage.combine, compute) for stage in program.stages],
            FINISH=program.finishes(own_names),
        ),
        *macros(
            STAGES=len(program.stages),
            KEEPS=keeps,
            RESULT=result.replace(last, "out[i * out_step]") if keeps else result,
        ),
    )
    plan = walk.groups, [walk.group], walk.kept, walk.reduced
    return Launch("reduce_map", compute, definitions, *plan, headers=_HEADERS)


def scan(combine: Formula, out: View, source: View, dim: int) -> bool:
    compute = accumulator_type(combine, out.dtype)
    definitions = (
        *declare_source(source.dtype, compute),
        f"typedef {c_type(out.dtype)} Out;",
        *macros(
            WRITE=convert("a", compute, out.dtype),
            COMBINE=joined(combine, compute),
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
