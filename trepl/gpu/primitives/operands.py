"""A formula's operands, described for plans and declared for kernels/pointwise.cuh."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from trepl.core.backend import Operand
from trepl.core.codegen import csource
from trepl.core.codegen.formula import OPERAND_NAMES, Formula
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.core.view import View
from trepl.gpu.layout import PACK_BYTES
from trepl.gpu.templates import declare_input

Plan = TypeVar("Plan")

Spec = tuple[dtype, Shape, Shape]  # What a plan depends on: dtype, shape and strides.
Inputs = tuple[Spec | None, ...]  # A scalar is None.


class ByAlignment(Generic[Plan]):
    """A plan for packs of `width`, and one for single elements. Each is made when first needed.

    Packs need the views at the positions `packed` to be aligned.
    """

    __slots__ = ("_make", "_packed", "_plans", "_width")

    def __init__(
        self, make: Callable[[int], Plan], width: int = 1, packed: Sequence[int] = ()
    ) -> None:
        self._make, self._width, self._packed = make, width, packed if width > 1 else ()
        self._plans: dict[int, Plan] = {}

    def choose(self, *operands: Operand | None) -> Plan:
        width = self._width
        for position in self._packed:
            operand = operands[position]
            if isinstance(operand, View) and not operand.is_aligned_to(PACK_BYTES):
                width = 1
                break
        if width not in self._plans:
            self._plans[width] = self._make(width)
        return self._plans[width]


def describe(inputs: Sequence[Operand]) -> Inputs:
    return tuple([(x.dtype, x.shape, x.strides) if isinstance(x, View) else None for x in inputs])


def specs_of(inputs: Inputs, compute: dtype) -> tuple[Spec, ...]:
    """A scalar is given the first view's dtype, so that `x + 1` and `x + y` share a kernel."""
    scalar = (next((each[0] for each in inputs if each), compute), (), ())
    return tuple(each or scalar for each in inputs)


def declare(formula: Formula, compute: dtype, value: dtype, specs: Sequence[Spec]) -> Sequence[str]:
    return _declare(formula, compute, value, *[spec[0] for spec in specs])


@lru_cache(maxsize=1024)
def _declare(formula: Formula, compute: dtype, value: dtype, *stored: dtype) -> Sequence[str]:
    names = OPERAND_NAMES[: len(stored)]
    each_input = " ".join(f"DO({name}, {k})" for k, name in enumerate(names, start=1))
    return (
        csource.arithmetic_header(compute),
        formula.helpers,
        *(declare_input(f"In_{x}", each, compute) for x, each in zip(names, stored, strict=True)),
        f"typedef {csource.c_type(value)} Value;",
        f"#define INPUTS {len(stored)}",
        f"#define EACH_INPUT(DO) {each_input}",
        f"#define RESULT {csource.evaluate(formula, compute, value)}",
    )


def parameter_codes(compute: dtype, inputs: Inputs) -> str:
    """Each input has a pointer and a scalar, and gives one of the two."""
    code = compute._struct_code
    return "".join(f"P_{code}" if each else f"_P{code}" for each in inputs)
