"""Counts what a launch asks of a card, with the hooks of c/counters.c."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from trepl.gpu.emulator import library
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.emitter import types_of
from trepl.gpu.emulator.instructions.matrices import products_in, shape_of
from trepl.gpu.emulator.module import Kernel
from trepl.gpu.emulator.ptx import Statement
from trepl.gpu.profiling.counts import Counts, Line, Traffic

# As in c/counters.c.
_OWN_FIELDS, _TRAFFIC_FIELDS = 8, 5
_FIELDS = _OWN_FIELDS + 3 * _TRAFFIC_FIELDS

_ONE_FLOP = "add sub mul div rcp sqrt rsqrt sin cos lg2 ex2 tanh"
_FLOPS = dict.fromkeys(_ONE_FLOP.split(), 1) | {"fma": 2, "mad": 2}


class Counters:
    """For one launch of a kernel, whose options must have these `hooks` and this `state`."""

    def __init__(self, kernel: Kernel) -> None:
        interpreter = library.load()
        start = ctypes.c_size_t.in_dll(interpreter, "counter_state_bytes").value // 8
        words = np.zeros(start + len(kernel.statements) * _FIELDS, np.uint64)
        self._statements, self._records = kernel.statements, words[start:].reshape(-1, _FIELDS)
        self.hooks = ctypes.addressof(ctypes.c_char.in_dll(interpreter, "counter_hooks"))
        self.state: int = words.ctypes.data

    def by_line(self, sources: Sources) -> dict[Line | None, Counts]:
        """Code from a library's header counts towards the line that it is inlined in."""
        rows: dict[Line | None, list[list[int]]] = defaultdict(list)
        for statement, row in _rows(self._statements, self._records.tolist()):
            place, text = sources.name(statement.location), sources.text(statement.location)
            line = Line(place.removeprefix("line "), " ".join(text.split())) if text else None
            rows[line].append(row)
        return {line: _counts(list(map(sum, zip(*rows[line], strict=True)))) for line in rows}


def _rows(
    statements: Sequence[Statement], records: list[list[int]]
) -> Iterator[tuple[Statement, list[int]]]:
    """The records of the instructions that ran, with FLOPs in place of threads."""
    seen = set()
    for statement, record in zip(statements, records, strict=True):
        runs, active, threads, branches, divergent, shared, conflicts, *rest = record
        if not runs:
            continue
        if id(statement) in seen:  # The interpreter may take several instructions for a statement.
            runs = active = threads = 0
        seen.add(id(statement))
        if not statement.guard and statement.opcode != "brx":
            branches = divergent = 0
        if statement.opcode == "cp" and "global" not in statement.modifiers:
            shared = conflicts = 0  # The copies that land at a wait were counted as they started.
        flops = threads * _flops(statement)
        yield statement, [runs, active, flops, branches, divergent, shared, conflicts, *rest]


def _counts(row: list[int]) -> Counts:
    starts = range(_OWN_FIELDS, _FIELDS, _TRAFFIC_FIELDS)
    loads, stores, atomics = (Traffic(*row[start : start + _TRAFFIC_FIELDS]) for start in starts)
    runs, active, flops, branches, divergent, shared, conflicts, local = row[:_OWN_FIELDS]
    return Counts(
        runs, active, branches, divergent, shared, conflicts, local, loads, stores, atomics, flops
    )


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
