"""The instructions of a record, which native/c/record.c runs.

The prologue computes and guards all that follows from the arguments' metadata. The body allocates
and launches. A failed guard hands the call to Python, so none may follow the first effect.
"""

from __future__ import annotations

import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Any

from trepl import native
from trepl.core.replay.symbols import Symbol

Operand = int  # A register's number, or the complement of a constant's.
# The base, which is a view, a storage or a buffer; an offset in elements, or None; the size of
# an element; and more bytes. For a number, it is the base and the size is 0.
Memory = tuple[Operand, Operand, int, int]

_RELATIONS = (operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge)
_BYTES_PER_CONSTANT = 200  # A guess, for the cache's bound: most are shapes, closures and plans.


class Op(IntEnum):
    """With its words. `target` is the register that it sets. record.c has the same list."""

    RETURN = 0  # value
    GUARD = 1  # value, value
    GUARD_COMPARE = 2  # value, value, relation, outcome
    COMMIT = 3  # The first effect follows.
    APPLY = 4  # As CALL, for arithmetic on numbers.
    GET = 5  # target, owner, slot
    SET = 6  # owner, slot, value
    INCREMENT = 7  # owner, slot, value
    CALL = 8  # target, function, count, values
    NEW = 9  # target, class, count, a slot and a value for each
    SEQUENCE = 10  # target, class, count, values
    HOST_BUFFER = 11  # target, bytes
    FREE = 12  # register
    LAUNCH = 13  # launch, count, a Memory for each
    READ = 14  # target, `struct` code, Memory
    ADDRESS = 15  # target, Memory


# The words, the operands among them, and the register that is its only purpose, if there is one.
_Instruction = tuple[tuple[int, ...], Iterable[Operand], int | None]


class Program:
    def __init__(self, inputs: int) -> None:
        self.is_open = True
        self.obstacle: str | None = None  # Why it cannot be replayed.
        self.has_effects = False
        self.guards_on_elements: list[Symbol] = []
        self._registers = inputs
        self._prologue: list[_Instruction] = []
        self._body: list[_Instruction] = []
        self._constants: list[object] = []
        self._constant_places: dict[int, Operand] = {}
        self._guarded: set[Operand] = set()
        self._buffers: set[int] = set()
        self.none = self.constant(None)

    def __len__(self) -> int:
        return len(self._prologue) + len(self._body)

    def constant(self, value: object) -> Operand:
        place = self._constant_places.get(id(value))
        if place is None:
            place = self._constant_places[id(value)] = ~len(self._constants)
            self._constants.append(value)
        return place

    def number(self, value: Any) -> Operand:
        if type(value) is not Symbol:
            return self.constant(value)
        return value.register if value.program is self else self.constant(value.value)

    def _make(
        self,
        op: Op,
        words: Sequence[int],
        operands: Iterable[Operand],
        is_early: bool = False,
        is_pure: bool = True,
    ) -> int:
        target = self._registers
        self._registers += 1
        instruction = (op, target, *words), operands, target if is_pure else None
        (self._prologue if is_early else self._body).append(instruction)
        return target

    def slot_symbol(self, owner: int, slot: int, value: Any) -> Symbol:
        return Symbol(self, self._make(Op.GET, (owner, slot), (), True), value, True)

    def address_symbol(self, memory: Memory, value: int) -> Symbol:
        return Symbol(self, self._make(Op.ADDRESS, memory, memory[:2]), value, False)

    def element_symbol(self, memory: Memory, code: str, value: Any, is_early: bool) -> Symbol:
        register = self._make(Op.READ, (ord(code), *memory), memory[:2], is_early)
        return Symbol(self, register, value, is_early)

    def derive(self, function: Callable[..., Any], numbers: Sequence[Any], value: Any) -> Symbol:
        is_early = all(each.is_early for each in numbers if type(each) is Symbol)
        values = [*map(self.number, numbers)]
        words = self.constant(function), len(values), *values
        return Symbol(self, self._make(Op.APPLY, words, values, is_early), value, is_early)

    def guard(self, symbol: Symbol) -> None:
        if symbol.register in self._guarded:
            return
        self._guarded.add(symbol.register)
        words: tuple[int, ...]
        if symbol.comparison:
            left, right, relation = symbol.comparison
            operands = self.number(left), self.number(right)
            words = Op.GUARD_COMPARE, *operands, _RELATIONS.index(relation), symbol.value
        else:
            operands = symbol.register, self.constant(symbol.value)
            words = Op.GUARD, *operands
        (self._prologue if symbol.is_early else self._body).append((words, operands, None))
        if not symbol.is_early:
            self.guards_on_elements.append(symbol)
            if self.has_effects:
                self.obstacle = "it branches on an element after a write"

    def begin_effects(self) -> None:
        if not self.has_effects:
            self.has_effects = True
            self._body.append(((Op.COMMIT,), (), None))

    def store(self, op: Op, owner: int, slot: int, value: Operand) -> None:
        self._body.append(((op, owner, slot, value), (owner, value), None))

    def call(
        self, function: Callable[..., Any], values: Sequence[Operand], is_pure: bool = True
    ) -> int:
        words = self.constant(function), len(values), *values
        return self._make(Op.CALL, words, values, is_pure=is_pure)

    def new(self, cls: type, slots: dict[int, Operand]) -> int:
        words = [self.constant(cls), len(slots)]
        for pair in slots.items():
            words += pair
        return self._make(Op.NEW, words, slots.values())

    def sequence(self, cls: type, items: Sequence[Operand]) -> int:
        return self._make(Op.SEQUENCE, (self.constant(cls), len(items), *items), items)

    def allocate(self, new_buffer: Callable[[int], object] | None, nbytes: int) -> int:
        """Without `new_buffer`, it is a `HostBuffer`."""
        if new_buffer:
            register = self.call(new_buffer, [self.constant(nbytes)])
        else:
            register = self._make(Op.HOST_BUFFER, (nbytes,), ())
        self._buffers.add(register)
        return register

    def free_early(self, register: int) -> None:
        """It holds memory, and is dropped after its last use."""
        self._buffers.add(register)

    def launch(self, launch: object, operands: Sequence[Memory]) -> None:
        words = [Op.LAUNCH, self.constant(launch), len(operands)]
        used: list[Operand] = []
        for memory in operands:
            words += memory
            used += memory[:2]
        self._body.append((tuple(words), used, None))

    def assemble(self, result: Operand) -> native.extension.Record:
        """Unused instructions are dropped, and memory is freed as early as Python would free it."""
        live, kept = {result}, [(Op.RETURN, result)]
        is_at_end = True  # All is freed there anyway.
        for words, operands, purpose in reversed(self._prologue + self._body):
            if purpose is not None and purpose not in live:
                continue
            if not is_at_end:
                kept += [(Op.FREE, each) for each in self._buffers.intersection(operands) - live]
            is_at_end = is_at_end and not self._buffers & {purpose}
            live.update(operands)
            kept.append(words)  # type: ignore[arg-type]
        code = array("q", [word for words in reversed(kept) for word in words]).tobytes()
        nbytes = len(code) + _BYTES_PER_CONSTANT * len(self._constants)
        return native.extension.Record(code, tuple(self._constants), self._registers, nbytes)
