"""A formula's operands, described for plans and declared for kernels/pointwise.cuh."""

from collections.abc import Sequence

from trepl.core.backend import Operand, Scalar
from trepl.core.codegen import csource
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import Kind, dtype
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES
from trepl.gpu.templates import PARAMETER_CODES, declare_input

# What a plan depends on: dtype, shape, strides, and whether packs of it would be aligned.
Spec = tuple[dtype, Shape, Shape, bool]
Inputs = tuple[Spec | None, ...]  # A scalar is None.

_PYTHON_TYPES = {Kind.BOOL: bool, Kind.INTEGER: int, Kind.FLOAT: float}


def bind(compute: dtype, inputs: Sequence[Operand]) -> tuple[Inputs, list[Scalar]]:
    """What the plan needs of the inputs, and their arguments: an address and a scalar for each."""
    described: list[Spec | None] = []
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


def specs_of(inputs: Inputs, compute: dtype) -> tuple[Spec, ...]:
    """A scalar is given the first view's dtype, so that `x + 1` and `x + y` share a kernel."""
    scalar = (next((each[0] for each in inputs if each), compute), (), (), True)
    return tuple(each or scalar for each in inputs)


def declare(formula: Formula, compute: dtype, value: dtype, specs: Sequence[Spec]) -> list[str]:
    names = OPERAND_NAMES[: len(specs)]
    each_input = " ".join(f"DO({name}, {k})" for k, name in enumerate(names, start=1))
    return [
        csource.arithmetic_header(compute),
        formula.helpers,
        *(declare_input(f"In_{x}", spec[0], compute) for x, spec in zip(names, specs, strict=True)),
        f"typedef {csource.c_type(value)} Value;",
        f"#define INPUTS {len(specs)}",
        f"#define EACH_INPUT(DO) {each_input}",
        f"#define RESULT {csource.evaluate(formula, compute, value)}",
    ]


def parameter_codes(compute: dtype, count: int) -> str:
    return f"P{PARAMETER_CODES[compute]}" * count
