"""Evaluating formulas that compare elements and give positions, in one pass."""

from trepl.core import dtypes
from trepl.core.backend import Operand
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import dtype
from trepl.core.view import View
from trepl.engine.tensor import primitives


def _holds_both(element: dtype) -> dtype:
    """A compute dtype in which any element of that dtype is exact, and so is any position."""
    if element is dtypes.uint64:
        return element
    return dtypes.float64 if element.is_floating_point else dtypes.int64


def map_positions(out: View, formula: Formula, elements: View, *others: Operand) -> View:
    return primitives.map_into(out, formula, _holds_both(elements.dtype), (elements, *others))


def reduce_pairs(
    formula: Formula, combine: Formula, result: dtype, left: View, right: View, *others: Operand
) -> View:
    """Reduce the last dimension of two non-empty views of one rank, which broadcast together."""
    backend, shape = left.storage.backend, tuple(map(max, left.shape, right.shape))
    out = backend.allocate((*shape[:-1], 1), result)
    primitives.backend_of(left).map_reduce(
        formula, _holds_both(left.dtype), combine, out, shape, (left, right, *others)
    )
    return out.restride(out.shape[:-1], out.strides[:-1])
