"""Numbers that a replay computes anew. While a call is recorded, a `Symbol` stands for each.

Arithmetic on a symbol is recorded, and gives a symbol. A branch on one records a guard. It is no
real int or float, so that it cannot reach C unseen: `float()`, `hash()` and their kin give the
number, and guard that it stays the same. When the recording has ended, it is just its number.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trepl.core.replay.program import Program

_NUMBERS = (bool, int, float)


class Symbol:
    """`is_early` if it follows from the arguments alone, and so is known before any launch."""

    __slots__ = ("comparison", "is_early", "program", "register", "value")
    __array_ufunc__ = None

    def __init__(self, program: Program, register: int, value: Any, is_early: bool) -> None:
        self.program, self.register, self.value, self.is_early = program, register, value, is_early
        self.comparison: tuple[Any, Any, Callable[..., Any]] | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`. Code that may meet a symbol reads this in place of `type()`."""
        return type(self.value)

    def fixed(self) -> Any:
        """The number, which a replay will insist on."""
        if self.program.is_open:
            self.program.guard(self)
        return self.value

    def __bool__(self) -> bool:
        truth = self if type(self.value) is bool else operator.ne(self, 0)
        return bool(truth.fixed() if type(truth) is Symbol else truth)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self.value, name):
            raise AttributeError(f"{type(self.value).__name__!r} object has no attribute {name!r}")
        return getattr(self.fixed(), name)


def concrete(value: Any) -> Any:
    """`value` with numbers for its symbols, in tuples too. It records no guard."""
    if type(value) is Symbol:
        return value.value
    if isinstance(value, tuple) and value:
        items = [*map(concrete, value)]
        if any(map(operator.is_not, items, value)):
            return tuple.__new__(type(value), items)
    return value


def apply(function: Callable[..., Any], *numbers: Any) -> Any:
    """`function(*numbers)`, as a symbol if one of them is. It must be pure, as `float` is."""
    for number in numbers:
        if type(number) is Symbol:
            value = function(*map(concrete, numbers))
            program = number.program
            return program.derive(function, numbers, value) if program.is_open else value
    return function(*numbers)


def _define_binary(name: str, is_comparison: bool = False) -> None:
    function = getattr(operator, f"__{name}__")
    neutral = {"add": 0, "mul": 1}.get(name)

    def forward(self: Symbol, other: Any, reflected: bool = False) -> Any:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        if type(other) is int and other == neutral and type(self.value) is int:
            return self if self.program.is_open else self.value
        result = apply(function, other, self) if reflected else apply(function, self, other)
        if is_comparison and type(result) is Symbol:
            result.comparison = self, other, function
        return result

    setattr(Symbol, f"__{name}__", forward)
    if not is_comparison:
        setattr(Symbol, f"__r{name}__", lambda self, other: forward(self, other, True))


def _define_unary(name: str) -> None:
    function = getattr(operator, name)
    setattr(Symbol, f"__{name}__", lambda self: apply(function, self))


def _define_conversion(name: str, function: Callable[..., Any]) -> None:
    setattr(Symbol, f"__{name}__", lambda self, *options: function(self.fixed(), *options))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    _define_binary(_name)
for _name in ("lt", "le", "eq", "ne", "gt", "ge"):
    _define_binary(_name, is_comparison=True)
for _name in ("neg", "pos", "abs", "invert"):
    _define_unary(_name)
for _function in (int, float, hash, repr, str, format, round, operator.index, math.trunc):
    _define_conversion(_function.__name__, _function)
