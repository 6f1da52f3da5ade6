"""A formula's operands, as plans know them and as kernels/pointwise.cuh takes them."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core.backend import Operand, Scalar
from trepl.core.codegen import csource
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import Kind, dtype
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES
from trepl.gpu.templates import PARAMETER_CODES, declare_input

# All that a plan knows of a view: dtype, shape, strides, and whether packs of it would be aligned.
Form = tuple[dtype, Shape, Shape, bool]
Inputs = tuple[Form | None, ...]  # A scalar is None.

_PYTHON_TYPES = {Kind.BOOL: bool, Kind.INTEGER: int, Kind.FLOAT: float}


def bind(compute: dtype, inputs: Sequence[Operand]) -> tuple[Inputs, list[Scalar]]:
    """What the plan needs of the inputs, and their arguments: an address and a scalar for each."""
    described: list[Form | None] = []
    arguments: list[Scalar] = []
    for each in inputs:
        if isinstance(each, View):
            element = each.dtype
            address = each.storage.buffer.address + each.offset * element.itemsize
            described.append((element, each.shape, each.strides, not address % PACK_BYTES))
            arguments += address, 0
        else:
            described.append(None)
            arguments += 0, _PYTHON_TYPES[compute._kind](each)
    return tuple(described), arguments


def forms_of(inputs: Inputs, compute: dtype) -> tuple[Form, ...]:
    """A scalar takes the type of a view beside it, so as to share the kernel for two such views."""
    stand_in = (next((each[0] for each in inputs if each), compute), (), (), True)
    return tuple(each or stand_in for each in inputs)


def declare(formula: Formula, compute: dtype, value: dtype, forms: Sequence[Form]) -> list[str]:
    names = OPERAND_NAMES[: len(forms)]
    each_input = " ".join(f"DO({name}, {k})" for k, name in enumerate(names, start=1))
    return [
        csource.arithmetic_header(compute),
        formula.helpers,
        *(declare_input(f"In_{x}", form[0], compute) for x, form in zip(names, forms, strict=True)),
        f"typedef {csource.c_type(value)} Value;",
        f"#define INPUTS {len(forms)}",
        f"#define EACH_INPUT(DO) {each_input}",
        f"#define RESULT {csource.evaluate(formula, compute, value)}",
    ]


def parameter_codes(compute: dtype, count: int) -> str:
    return f"P{PARAMETER_CODES[compute]}" * count
