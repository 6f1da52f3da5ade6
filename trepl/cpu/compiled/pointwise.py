"""`Backend.map`, by the interpreter."""

import struct
from collections.abc import Sequence
from functools import lru_cache

from trepl.core.backend import Backend, Operand
from trepl.core.codegen.formula import COPY, Formula
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.view import View
from trepl.cpu.compiled.assembler import Layout, expression_of
from trepl.cpu.compiled.interpreter import Interpreted, Kernel
from trepl.native import extension


def map_formula(
    backend: Backend, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]
) -> None:
    tiling, layout, tasks, count, _ = extension.plan_tiles(out.shape, None, out, *inputs)
    _kernel(formula, compute, layout).launch(tiling, tasks, count)(out, *inputs)


@lru_cache(maxsize=4096)
def _kernel(formula: Formula, compute: dtype, layout: Layout) -> Kernel:
    stored, *sources = (each or compute for each in layout[0])
    if formula is COPY and sources == [stored] and compute is arithmetic_type(stored):
        return Kernel("copy_tiles", compute, struct.pack("q", stored.itemsize))
    result = expression_of(formula, compute, stored, 0)
    return Interpreted("interpret_map", compute, layout, (), result)
