"""Fallbacks: primitives in terms of simpler ones, where a back end has no fused kernel."""

from collections.abc import Sequence
from math import prod

from trepl.core.backend import Backend, Operand
from trepl.core.codegen.formula import COPY
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.strides import Shape, contiguous_strides, reshaped_strides
from trepl.core.view import View


def reduce_map(
    backend: Backend,
    program: ReduceMap,
    compute: dtype,
    out: View,
    out_stats: Sequence[View],
    inputs: Sequence[Operand],
) -> None:
    """Unfused: a pass over memory for each reduction, and one for the result."""
    operands = [*inputs, *[0.0] * len(out_stats)]
    kept = out_stats[0].shape
    per_row = [0.0 if isinstance(each, View) and each.shape != kept else each for each in operands]
    stages = zip(program.stages, out_stats, strict=True)
    for position, (stage, stat) in enumerate(stages, len(inputs)):
        backend.map_reduce(stage.term, compute, stage.combine, stat, out.shape, operands)
        operands[position] = per_row[position] = stat
        if stage.finish:
            backend.map(stage.finish, compute, stat, per_row)
    backend.map(program.result, compute, out, operands)


def contract(backend: Backend, out: View, left: View, right: View, batch: int, rows: int) -> None:
    """By `matmul`, copying each operand that cannot be viewed as a batch of matrices."""
    count, height = prod(out.shape[:batch]), prod(out.shape[batch : batch + rows])
    depth, width = prod(left.shape[batch + rows :]), prod(out.shape[batch + rows :])
    dense = out if out.is_contiguous else backend.allocate(out.shape, out.dtype)
    backend.matmul(
        _as_matrices(backend, dense, (count, height, width)),
        _as_matrices(backend, left, (count, height, depth)),
        _as_matrices(backend, right, (count, depth, width)),
    )
    if dense is not out:
        backend.map(COPY, arithmetic_type(out.dtype), out, (dense,))


def _as_matrices(backend: Backend, view: View, shape: Shape) -> View:
    strides = reshaped_strides(view.shape, view.strides, shape)
    if strides is not None:
        return view.restride(shape, strides)
    dense = backend.allocate(view.shape, view.dtype)
    backend.map(COPY, arithmetic_type(view.dtype), dense, (view,))
    return dense.restride(shape, contiguous_strides(shape))
