"""Counts what a launch asks of a card, with the hooks of c/counters.c."""

import ctypes
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from trepl.gpu.emulator import library
from trepl.gpu.emulator.emitter import types_of
from trepl.gpu.emulator.instructions.matrices import products_in, shape_of
from trepl.gpu.emulator.library import Options
from trepl.gpu.emulator.module import Kernel
from trepl.gpu.emulator.ptx import Location, Statement
from trepl.gpu.profiling.counts import Counts, Line, Traffic

# As in c/counters.c.
_OWN_FIELDS, _TRAFFIC_FIELDS = 8, 5
_FIELDS = _OWN_FIELDS + 3 * _TRAFFIC_FIELDS

_ONE_FLOP = "add sub mul div rcp sqrt rsqrt sin cos lg2 ex2 tanh"
_FLOPS = dict.fromkeys(_ONE_FLOP.split(), 1) | {"fma": 2, "mad": 2}


class Counters:
    """For one launch of a kernel, which must be given options that went through `attach`."""

    def __init__(self, kernel: Kernel) -> None:
        self._statements = kernel.statements
        self._start = ctypes.c_size_t.in_dll(library.load(), "counter_state_bytes").value // 8
        self._state = np.zeros(self._start + len(kernel.statements) * _FIELDS, np.uint64)

    def attach(self, options: Options) -> None:
        options.hooks = ctypes.addressof(ctypes.c_char.in_dll(library.load(), "counter_hooks"))
        options.state = self._state.ctypes.data

    def by_line(
        self, line_at: Callable[[Location | None], Line | None]
    ) -> dict[Line | None, Counts]:
        records = self._state[self._start :].reshape(-1, _FIELDS).tolist()
        lines: dict[Line | None, Counts] = {}
        for statement, counts in _counts(self._statements, records):
            line = line_at(statement.location)
            lines[line] = lines.get(line, Counts()) + counts
        return lines


def _counts(
    statements: Sequence[Statement], records: list[list[int]]
) -> Iterator[tuple[Statement, Counts]]:
    """The interpreter may take several instructions for a statement, which counts as one."""
    seen = set()
    for statement, record in zip(statements, records, strict=True):
        runs, active, threads, branches, divergent, shared, conflicts, local = record[:_OWN_FIELDS]
        if not runs:
            continue
        if id(statement) in seen:
            runs = active = threads = 0
        seen.add(id(statement))
        if not statement.guard and statement.opcode != "brx":
            branches = divergent = 0
        if statement.opcode == "cp" and "global" not in statement.modifiers:
            shared = conflicts = 0  # The copies that land at a wait were counted as they started.
        starts = range(_OWN_FIELDS, _FIELDS, _TRAFFIC_FIELDS)
        loads, stores, atomics = (Traffic(*record[i : i + _TRAFFIC_FIELDS]) for i in starts)
        own = runs, active, branches, divergent, shared, conflicts, local
        yield statement, Counts(*own, loads, stores, atomics, threads * _flops(statement))


def _flops(statement: Statement) -> int:
    """For each thread. A multiply-add is two."""
    opcode, modifiers = statement.opcode, statement.modifiers
    type = next((each for each in types_of(statement) if "f" in each), None)
    if not type:
        return 0
    if "mma" in (opcode, *modifiers):
        m, n, k = shape_of(modifiers)
        return 2 * m * n * k * products_in(modifiers) // 32
    each = "add" in modifiers if opcode in ("atom", "red") else _FLOPS.get(opcode, 0)
    return each * (2 if type.endswith("x2") else 1)
