"""Fused row reductions followed by a map, such as softmax or a normalisation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from trepl.core.codegen.formula import OPERAND_NAMES, Formula, c_expression

Arithmetic = Callable[..., Any]


class Reduction(NamedTuple):
    """`term` reduced over a row. `finish` post-processes that, and may read only per-row values."""

    combine: Formula
    term: Arithmetic
    finish: Arithmetic | None = None


class Stage(NamedTuple):
    """A `Reduction` with its functions made into formulas."""

    combine: Formula
    term: Formula
    finish: Formula | None


class ReduceMap:
    """Reductions in order, each giving a statistic of the row, then a result for each element.

    A function's parameters name the inputs and the earlier statistics that it needs. The formulas
    made from them all take the same operands: every input, then every statistic.
    """

    def __init__(self, name: str, inputs: str, result: Arithmetic, **reductions: Reduction) -> None:
        self.name = name
        names = [*inputs.split(), *reductions]
        self.stages = [
            Stage(combine, _formula(name, term, names), finish and _formula(name, finish, names))
            for combine, term, finish in reductions.values()
        ]
        self.result = _formula(name, result, names)

    def finishes(self, stats: Sequence[str]) -> list[str]:
        """C for each finished statistic, given the statistics' operand names."""
        pairs = zip(self.stages, stats, strict=False)
        return [stage.finish.c if stage.finish else stat for stage, stat in pairs]

    def __repr__(self) -> str:
        return self.name


def _formula(name: str, function: Arithmetic, names: Sequence[str]) -> Formula:
    code = function.__code__
    positions = [names.index(each) for each in code.co_varnames[: code.co_argcount]]
    c = c_expression(function, [OPERAND_NAMES[at] for at in positions])
    return Formula(name, lambda *operands: function(*[operands[at] for at in positions]), c)
