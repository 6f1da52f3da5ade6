"""A formula's operands, as plans know them and as kernels/operands.h takes them."""

from collections.abc import Sequence

import numpy as np

from trepl.core.arrays import Array
from trepl.core.backend import Operand
from trepl.core.codegen.csource import c_type, convert
from trepl.core.codegen.formula import OPERAND_NAMES
from trepl.core.dtypes import dtype
from trepl.core.strides import Loop, Shape, broadcast_strides
from trepl.core.view import View
from trepl.cpu.arrays import address_of, start_of

Form = tuple[dtype, Shape, Shape]  # All that a plan knows of a view: dtype, shape and strides.

SHORT_ROW = 8
_LARGEST_FIXED_STEP = 2


def bind(operands: Sequence[Operand], compute: dtype) -> tuple[tuple[Form, ...], list[int], Array]:
    """The forms, the addresses, and the memory of the scalars, which must outlive the launch."""
    forms: list[Form] = []
    addresses = []
    scalars = np.empty(len(operands), compute._numpy)
    for place, each in enumerate(operands):
        if isinstance(each, View):
            forms.append((each.dtype, each.shape, each.strides))
            addresses.append(address_of(each))
        else:
            scalars[place] = each
            forms.append((compute, (), ()))
            addresses.append(start_of(scalars) + place * compute.itemsize)
    return tuple(forms), addresses, scalars


def stretched(forms: Sequence[Form], shape: Shape) -> tuple[Shape, ...]:
    return tuple(broadcast_strides(own, strides, shape) for _, own, strides in forms)


def step_text(loop: Loop, operand: int) -> str:
    """A constant where that lets a row vectorise. The other rows all share one kernel."""
    sizes, strides = loop
    step = strides[operand][-1]
    pays = step <= _LARGEST_FIXED_STEP and sizes[-1] >= SHORT_ROW
    return str(step) if pays else f"row_step(loop, {operand})"


def declare(forms: Sequence[Form], loop: Loop, compute: dtype) -> list[str]:
    """The output comes first. `loop` is the one that the kernel vectorises."""
    inputs = (
        f"X({name}, {k}, {c_type(stored)}, {step_text(loop, k)}, {convert('x', stored, compute)})"
        for name, (k, (stored, _, _)) in zip(OPERAND_NAMES, enumerate(forms[1:], 1), strict=False)
    )
    return [
        f"#define OPERANDS {len(forms)}",
        f"#define INPUTS(X) {' '.join(inputs)}",
        f"typedef {c_type(forms[0][0])} Out;",
        f"#define OUT_STEP {step_text(loop, 0)}",
    ]


def declare_source(stored: dtype, compute: dtype) -> list[str]:
    """For the kernels that read one view and no formula."""
    return [
        f"typedef {c_type(stored)} Stored;",
        f"INLINE T read_element(Stored x) {{ return {convert('x', stored, compute)}; }}",
    ]


def macros(**values: object) -> list[str]:
    """A `#define` for each number, truth or piece of C."""
    return [
        f"#define {name} {int(value) if isinstance(value, bool) else value}"
        for name, value in values.items()
    ]
