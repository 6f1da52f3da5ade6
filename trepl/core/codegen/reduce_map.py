"""Work on rows that needs totals of each row first, such as softmax or a normalisation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from trepl.core.codegen.formula import OPERAND_NAMES, Formula, c_expression

Arithmetic = Callable[..., Any]


class Reduction(NamedTuple):
    """The join of `term` over a row. `finish` may change it, from what has one value a row."""

    combine: Formula
    term: Arithmetic
    finish: Arithmetic | None = None


class Stage(NamedTuple):
    combine: Formula
    term: Formula
    finish: Formula | None


class ReduceMap:
    """Totals in order, then a result for each element.

    Each function names what it needs of the inputs and of the totals so far. The formulas made
    from them all take the same operands: every input, then every total.
    """

    def __init__(self, name: str, inputs: str, result: Arithmetic, **totals: Reduction) -> None:
        self.name = name
        names = [*inputs.split(), *totals]
        self.stages = [
            Stage(combine, _formula(name, term, names), finish and _formula(name, finish, names))
            for combine, term, finish in totals.values()
        ]
        self.result = _formula(name, result, names)

    def finishes(self, totals: Sequence[str]) -> list[str]:
        """C for what each total becomes, given the names that the totals have as operands."""
        pairs = zip(self.stages, totals, strict=False)
        return [stage.finish.c if stage.finish else total for stage, total in pairs]

    def __repr__(self) -> str:
        return self.name


def _formula(name: str, function: Arithmetic, names: Sequence[str]) -> Formula:
    code = function.__code__
    places = [names.index(each) for each in code.co_varnames[: code.co_argcount]]
    c = c_expression(function, [OPERAND_NAMES[place] for place in places])
    return Formula(name, lambda *operands: function(*[operands[place] for place in places]), c)


def formula_of(name: str, function: Arithmetic) -> Formula:
    """A formula whose C comes from its NumPy function."""
    names = OPERAND_NAMES[: function.__code__.co_argcount]
    return Formula(name, function, c_expression(function, names))
