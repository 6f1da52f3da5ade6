"""The primitives in NumPy: for small tensors, and for all where there is no compiler."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array, cast
from trepl.core.backend import Operand
from trepl.core.codegen.formula import MAXIMUM, Formula, accumulator_type
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape, replaced
from trepl.core.view import View
from trepl.cpu.arrays import array_of, operand_array, store


def map_elements(formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
    operands = [operand_array(operand, compute) for operand in inputs]
    function = formula.numpy
    if type(function) is np.ufunc and out.dtype is (dtypes.bool if formula.predicate else compute):
        function(*operands, out=array_of(out))
    else:
        store(out, function(*operands))


def holds_anywhere(formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
    return bool(formula.numpy(*(operand_array(operand, compute) for operand in inputs)).any())


def _terms(source: View, result: dtype) -> Array:
    """The source, cast only where NumPy's own conversion would not do."""
    array = array_of(source)
    if source.dtype is dtypes.bfloat16 or not dtypes.can_cast(source.dtype, result):
        return cast(array, dtypes.arithmetic_type(result))
    return array


def _reduce_into(combine: Formula, terms: Array, shape: Shape, out: View) -> Array:
    ufunc: Any = combine.numpy
    axes = tuple([dim for dim, size in enumerate(out.shape) if size == 1])
    terms = terms if terms.shape == shape else np.broadcast_to(terms, shape)
    accumulator = accumulator_type(combine, out.dtype)._numpy
    store(out, ufunc.reduce(terms, axes, accumulator, keepdims=True))
    return array_of(out)


def reduce(combine: Formula, out: View, source: View) -> None:
    _reduce_into(combine, _terms(source, out.dtype), source.shape, out)


def map_reduce(
    formula: Formula,
    compute: dtype,
    combine: Formula,
    out: View,
    shape: Shape,
    inputs: Sequence[Operand],
) -> None:
    values = np.asarray(formula.numpy(*[operand_array(operand, compute) for operand in inputs]))
    _reduce_into(combine, cast(values, dtypes.arithmetic_type(out.dtype)), shape, out)


def reduce_map(
    program: ReduceMap, compute: dtype, out: View, stats: Sequence[View], inputs: Sequence[Operand]
) -> None:
    operands = [operand_array(operand, compute) for operand in inputs]
    for (combine, term, finish), stat in zip(program.stages, stats, strict=True):
        operands.append(_reduce_into(combine, term.numpy(*operands), out.shape, stat))
        if finish:
            operands[-1][...] = finish.numpy(*operands)
    store(out, program.result.numpy(*operands))


def arg_reduce(combine: Formula, values: View, indices: View, source: View, dim: int) -> None:
    array = _terms(source, source.dtype)
    positions = (np.argmax if combine is MAXIMUM else np.argmin)(array, dim, keepdims=True)
    array_of(indices)[...] = positions
    gather(values, source, dim, indices)


def scan(combine: Formula, out: View, source: View, dim: int) -> None:
    ufunc: Any = combine.numpy
    accumulator = accumulator_type(combine, out.dtype)
    terms = _terms(source, out.dtype)
    if accumulator is out.dtype:
        ufunc.accumulate(terms, dim, accumulator._numpy, array_of(out))
    else:
        store(out, ufunc.accumulate(terms, dim, accumulator._numpy))


def matmul(out: View, left: View, right: View) -> None:
    compute = dtypes.arithmetic_type(out.dtype)
    factors = [_for_blas(operand_array(factor, compute)) for factor in (left, right)]
    if compute is out.dtype:
        np.matmul(factors[0], factors[1], out=array_of(out))
    else:
        store(out, np.matmul(factors[0], factors[1]))


def _for_blas(matrices: Array) -> Array:
    """Before NumPy 2.3, strides that BLAS cannot take mean a slow, less accurate loop."""
    (rows, columns), (down, across) = matrices.shape[-2:], matrices.strides[-2:]
    size = matrices.itemsize
    if (across == size and down >= columns * size) or (down == size and across >= rows * size):
        return matrices
    return np.ascontiguousarray(matrices)


def _subscript(table: View, dim: int, index: View, other: View) -> tuple[Array, Any, Array]:
    """The table, a subscript that picks `index` along `dim`, and the array lined up with it."""
    # Indexing in NumPy takes fewer than 64 dimensions, so those of size 1 are squeezed.
    size_one = tuple([axis for axis, size in enumerate(index.shape) if size == 1 and axis != dim])
    whole, picked, positions = (array_of(view).squeeze(size_one) for view in (table, other, index))
    dim -= sum(axis < dim for axis in size_one)
    if not any(replaced(positions.strides, dim)):
        line = positions[tuple(slice(None) if axis == dim else 0 for axis in range(whole.ndim))]
        return whole, (*[slice(None)] * dim, line), picked
    grids: list[Array] = list(np.indices(positions.shape, sparse=True))
    grids[dim] = positions
    return whole, tuple(grids), picked


def gather(out: View, source: View, dim: int, index: View) -> None:
    table, subscript, picked = _subscript(source, dim, index, out)
    *leading, line = subscript
    if all(isinstance(each, slice) for each in leading) and table.flags.c_contiguous:
        table.take(line, len(leading), picked, mode="clip")  # "clip" only spares it a buffer.
    else:
        picked[...] = table[subscript]


def scatter(combine: Formula | None, out: View, dim: int, index: View, source: View) -> None:
    table, subscript, values = _subscript(out, dim, index, source)
    if combine is None:
        table[subscript] = values
    else:
        ufunc: Any = combine.numpy
        ufunc.at(table, subscript, values)
