"""The primitives as C, for large tensors.

Each function says whether it ran: without a compiler, NumPy does the work instead.
"""

import struct
from collections.abc import Sequence
from ctypes import c_int64, c_void_p
from functools import cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Operand
from trepl.core.csource import c_type, convert, evaluate, identity
from trepl.core.dtypes import dtype
from trepl.core.formula import OPERAND_NAMES, Formula
from trepl.core.strides import Shape, plan_loop, replaced
from trepl.core.view import View
from trepl.cpu.arrays import Array, array_of, store
from trepl.cpu.portable import accumulator_type
from trepl.cpu.threads import Threads

_COLUMNS = 1024  # As in kernels/reduce.c.
_TASK_SIZE = 1 << 15
_ENOUGH_TASKS = 64

_Step = int | None  # 0, 1, or None for a step that the kernel reads when it runs.


@cache
def _kernel(file: str, compute: dtype, definitions: str = "") -> Any:
    from trepl.cpu import compiler  # Slow to import, and small tensors never need it.

    return compiler.kernel(file, compute, definitions)


def _pointer(array: Array | None) -> c_void_p:
    return c_void_p(None if array is None else array.ctypes.data)


def _pack_loop(sizes: Shape, strides: Sequence[Shape]) -> bytes:
    numbers = sum(strides, (len(sizes), prod(sizes), *sizes))
    return struct.pack(f"{len(numbers)}q", *numbers)


def _step_text(step: _Step, loop: str, operand: int) -> str:
    return f"row_step({loop}, {operand})" if step is None else str(step)


@cache
def _map_kernel(
    formula: Formula, compute: dtype, writes: bool, operands: tuple[tuple[dtype, _Step], ...]
) -> Any:
    inputs = [
        f"X({name}, {k}, {c_type(stored)}, {_step_text(step, 'loop', k)}, "
        f"{convert('x', stored, compute)})"
        for name, (k, (stored, step)) in zip(
            OPERAND_NAMES, list(enumerate(operands))[writes:], strict=False
        )
    ]
    result, step = operands[0] if writes else (dtypes.bool, None)
    lines = [
        f"#define OPERANDS {len(operands)}",
        f"#define INPUTS(X) {' '.join(inputs)}",
        f"#define RESULT {evaluate(formula, compute, result)}",
    ]
    if writes:
        lines += [
            f"typedef {c_type(result)} Out;",
            f"#define OUT_STEP {_step_text(step, 'loop', 0)}",
        ]
    return _kernel("map.c", compute, "\n".join(lines))


def run_formula(
    formula: Formula, compute: dtype, operands: Sequence[Operand], writes: bool
) -> bool | None:
    """Write to the first operand, or say if a predicate holds anywhere. None if it did not run."""
    assert isinstance(operands[0], View)
    shape = operands[0].shape
    arrays, types, strides = [], [], []
    for operand in operands:
        if isinstance(operand, View):
            arrays.append(array_of(operand))
            types.append(operand.dtype)
            strides.append(operand.broadcast_to(shape).strides)
        else:
            arrays.append(np.array(operand, compute._numpy))
            types.append(compute)
            strides.append((0,) * len(shape))
    sizes, merged = plan_loop(shape, tuple(strides))
    steps = [each[-1] if each[-1] <= 1 else None for each in merged]
    library = _map_kernel(formula, compute, writes, tuple(zip(types, steps, strict=True)))
    if library is None:
        return None
    data = struct.pack(f"{len(arrays)}P", *(array.ctypes.data for array in arrays))
    return bool(library.map(_pack_loop(sizes, merged), data, Threads.count()))


def _accumulating_kernel(
    file: str, combine: Formula, stored: dtype, result: dtype, *more: str
) -> Any:
    compute = accumulator_type(combine, result)
    lines = [
        f"typedef {c_type(stored)} Stored;",
        f"typedef {c_type(result)} Out;",
        f"#define READ {convert('x', stored, compute)}",
        f"#define WRITE {convert('a', compute, result)}",
        f"#define COMBINE {evaluate(combine, compute, compute)}",
        f"#define IDENTITY {identity(combine, compute)}",
    ]
    return _kernel(file, compute, "\n".join([*lines, *more]))


@cache
def _reduce_kernel(combine: Formula, stored: dtype, result: dtype, across: bool, unit: bool) -> Any:
    step = _step_text(1 if unit else None, "kept" if across else "reduced", 0)
    walk = f"#define ACROSS {int(across)}", f"#define STEP {step}"
    return _accumulating_kernel("reduce.c", combine, stored, result, *walk)


class _Reduction(NamedTuple):
    library: Any
    kept: bytes
    reduced: bytes
    group: int
    parts: int


def _plan_reduction(combine: Formula, out: View, source: View) -> _Reduction:
    """Cut the work into tasks by its sizes alone, so that no sum depends on the thread count."""
    reduced_shape = tuple(
        size if kept == 1 else 1 for size, kept in zip(source.shape, out.shape, strict=True)
    )
    kept, kept_strides = plan_loop(out.shape, (source.strides, out.strides))
    reduced, reduced_strides = plan_loop(reduced_shape, (source.strides,))
    kept_step, reduced_step = kept_strides[0][-1], reduced_strides[0][-1]
    across = kept[-1] > 1 and (kept_step < reduced_step or reduced[-1] == 1)
    unit = (kept_step if across else reduced_step) == 1
    length = prod(reduced)
    group = _COLUMNS if across else max(1, min(_COLUMNS, _TASK_SIZE // length))
    groups = -(-out.numel // group)
    parts = min(_ENOUGH_TASKS // groups, source.numel // _TASK_SIZE, length // 64)
    return _Reduction(
        _reduce_kernel(combine, source.dtype, out.dtype, across, unit),
        _pack_loop(kept, kept_strides),
        _pack_loop(reduced, reduced_strides),
        group,
        max(1, parts),
    )


def reduce(combine: Formula, out: View, source: View, indices: View | None = None) -> bool:
    """With `indices`, one dimension is reduced, and they take each extreme's first position."""
    library, kept, reduced, group, parts = _plan_reduction(combine, out, source)
    if library is None:
        return False
    accumulator = accumulator_type(combine, out.dtype)._numpy
    partials = np.empty((parts, out.numel), accumulator) if parts > 1 else None
    common = kept, reduced, _pointer(array_of(source)), _pointer(array_of(out))
    library.reduce(*common, _pointer(partials), c_int64(group), c_int64(parts), Threads.count())
    if partials is not None:
        ufunc: Any = combine.numpy
        store(out, ufunc.reduce(partials, 0, accumulator).reshape(out.shape))
    if indices is not None:
        library.locate(*common, _pointer(array_of(indices)), c_int64(group), Threads.count())
    return True


def scan(combine: Formula, out: View, source: View, dim: int) -> bool:
    library = _accumulating_kernel("scan.c", combine, source.dtype, out.dtype)
    if library is not None:
        kept = plan_loop(replaced(out.shape, dim, 1), (source.strides, out.strides))
        line = map(c_int64, (out.shape[dim], source.strides[dim], out.strides[dim]))
        arrays = _pointer(array_of(source)), _pointer(array_of(out))
        library.scan(_pack_loop(*kept), *arrays, *line, Threads.count())
    return library is not None


def scatter(combine: Formula, out: View, dim: int, index: View, source: View) -> bool:
    joined = f"#define COMBINE {evaluate(combine, out.dtype, out.dtype)}"
    library = _kernel("scatter.c", out.dtype, joined)
    if library is not None:
        loop = plan_loop(
            index.shape, (source.strides, index.strides, replaced(out.strides, dim, 0))
        )
        arrays = (_pointer(array_of(view)) for view in (source, index, out))
        library.scatter(_pack_loop(*loop), *arrays, c_int64(out.strides[dim]))
    return library is not None


def shuffle(items: Array, partners: Array) -> bool:
    library = _kernel("shuffle.c", dtypes.int64)
    if library is not None:
        library.shuffle(_pointer(items), _pointer(partners), c_int64(len(partners)))
    return library is not None
