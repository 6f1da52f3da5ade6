"""Pointwise formulas: map.c."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

from trepl.core.backend import Operand
from trepl.core.codegen.csource import evaluate
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import Loop, Shape, ceil_div, plan_loop
from trepl.core.view import View
from trepl.cpu.compiled.launch import TASK_SIZE, Launch
from trepl.cpu.compiled.operands import SHORT_ROW, Spec, bind, broadcast, declare, macros

_TILE_ROWS = 64
_FAR_STEP = 16  # From this stride on, each element of a row is in another cache line.


def map_elements(formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> bool:
    specs, addresses, _scalars = bind((out, *inputs), compute)
    return _plan(formula, compute, specs)(*addresses)


@lru_cache(maxsize=4096)
def _plan(formula: Formula, compute: dtype, specs: tuple[Spec, ...]) -> Launch:
    stored, shape, _ = specs[0]
    loop = plan_loop(shape, broadcast(specs, shape))
    size = TASK_SIZE
    if tiled := _tiled_loop(*loop):
        loop, band = tiled, _TILE_ROWS * tiled[0][-1]
        size = band * ceil_div(TASK_SIZE, band)
    definitions = (
        formula.helpers,
        *declare(specs, loop, compute),
        *macros(RESULT=evaluate(formula, compute, stored), TILE_ROWS=_TILE_ROWS if tiled else 0),
    )
    tasks = ceil_div(prod(shape), size)
    return Launch("map", compute, definitions, tasks, [size], loop, headers=["operands"])


def _tiled_loop(sizes: Shape, strides: Sequence[Shape]) -> Loop | None:
    """If an input is transposed: the loop with that input's contiguous dimension last but one."""
    for steps in strides[1:]:
        if steps[-1] >= _FAR_STEP and 1 in steps and sizes[-1] > SHORT_ROW:
            own, last = steps.index(1), len(sizes) - 1
            order = (*(dim for dim in range(last) if dim != own), own, last)
            sizes, *strides = (tuple(each[dim] for dim in order) for each in (sizes, *strides))
            return sizes, strides
    return None
