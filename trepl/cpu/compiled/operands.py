"""A formula's operands, described for plans and declared for kernels/operands.h."""

from collections.abc import Sequence

import numpy as np

from trepl.core.arrays import Array
from trepl.core.backend import Operand
from trepl.core.codegen.csource import c_type, convert
from trepl.core.codegen.formula import OPERAND_NAMES
from trepl.core.dtypes import dtype
from trepl.core.strides import Loop, Shape, broadcast_strides
from trepl.core.view import View
from trepl.cpu.arrays import address_of, data_pointer

Spec = tuple[dtype, Shape, Shape]  # What a plan depends on: dtype, shape and strides.

SHORT_ROW = 8
_LARGEST_FIXED_STEP = 2


def bind(operands: Sequence[Operand], compute: dtype) -> tuple[tuple[Spec, ...], list[int], Array]:
    """The specs, the addresses, and the memory of the scalars, which must outlive the launch."""
    specs: list[Spec] = []
    addresses = []
    scalars = np.empty(len(operands), compute._numpy)
    for place, each in enumerate(operands):
        if isinstance(each, View):
            specs.append((each.dtype, each.shape, each.strides))
            addresses.append(address_of(each))
        else:
            scalars[place] = each
            specs.append((compute, (), ()))
            addresses.append(data_pointer(scalars) + place * compute.itemsize)
    return tuple(specs), addresses, scalars


def broadcast(specs: Sequence[Spec], shape: Shape) -> tuple[Shape, ...]:
    return tuple(broadcast_strides(own, strides, shape) for _, own, strides in specs)


def c_step(loop: Loop, operand: int) -> str:
    """An operand's innermost stride in C: a constant only where that helps to vectorise."""
    sizes, strides = loop
    step = strides[operand][-1]
    pays = step <= _LARGEST_FIXED_STEP and sizes[-1] >= SHORT_ROW
    return str(step) if pays else f"row_step(loop, {operand})"


def declare(specs: Sequence[Spec], loop: Loop, compute: dtype) -> list[str]:
    """The output comes first. `loop` is the one that the kernel vectorises."""
    inputs = (
        f"X({name}, {k}, {c_type(stored)}, {c_step(loop, k)}, {convert('x', stored, compute)})"
        for name, (k, (stored, _, _)) in zip(OPERAND_NAMES, enumerate(specs[1:], 1), strict=False)
    )
    return [
        f"#define OPERANDS {len(specs)}",
        f"#define INPUTS(X) {' '.join(inputs)}",
        f"typedef {c_type(specs[0][0])} Out;",
        f"#define OUT_STEP {c_step(loop, 0)}",
    ]


def declare_source(stored: dtype, compute: dtype) -> list[str]:
    """For the kernels that read one view and no formula."""
    return [
        f"typedef {c_type(stored)} Stored;",
        f"INLINE T read_element(Stored x) {{ return {convert('x', stored, compute)}; }}",
    ]


def macros(**values: object) -> list[str]:
    """A `#define` for each number, boolean or C expression."""
    return [
        f"#define {name} {int(value) if isinstance(value, bool) else value}"
        for name, value in values.items()
    ]
