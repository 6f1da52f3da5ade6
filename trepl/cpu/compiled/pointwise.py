"""Formulas over elements: map.c."""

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
from trepl.cpu.compiled.operands import SHORT_ROW, Form, bind, declare, macros, stretched

_TILE_ROWS = 64
_FAR_STEP = 16  # From here on, each element of a row lies on another line of the cache.


def map_elements(formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> bool:
    forms, addresses, _scalars = bind((out, *inputs), compute)
    return _plan(formula, compute, forms)(*addresses)


@lru_cache(maxsize=4096)
def _plan(formula: Formula, compute: dtype, forms: tuple[Form, ...]) -> Launch:
    stored, shape, _ = forms[0]
    loop = plan_loop(shape, stretched(forms, shape))
    tiled = _for_tiles(*loop)
    sizes, strides = tiled or loop
    size = TASK_SIZE
    if tiled:
        band = _TILE_ROWS * sizes[-1]
        size = band * ceil_div(TASK_SIZE, band)
    definitions = (
        formula.helpers,
        *declare(forms, (sizes, strides), compute),
        *macros(RESULT=evaluate(formula, compute, stored), TILE_ROWS=_TILE_ROWS if tiled else 0),
    )
    tasks = ceil_div(prod(sizes), size)
    return Launch(
        "map", compute, definitions, tasks, [size], (sizes, strides), headers=["operands"]
    )


def _for_tiles(sizes: Shape, strides: Sequence[Shape]) -> Loop | None:
    """If an input lies across the rows: the loop with that input's own dimension last but one."""
    for steps in strides[1:]:
        if steps[-1] >= _FAR_STEP and 1 in steps and sizes[-1] > SHORT_ROW:
            own, last = steps.index(1), len(sizes) - 1
            order = (*(dim for dim in range(last) if dim != own), own, last)
            sizes, *strides = (tuple(each[dim] for dim in order) for each in (sizes, *strides))
            return sizes, strides
    return None
