"""What the rules in instructions/ use to turn a function's statements into the interpreter's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from trepl.gpu.emulator.library import Form, Order, Space
from trepl.gpu.emulator.ptx import (
    TYPE_BITS,
    Address,
    Function,
    Operand,
    Statement,
    Variable,
    literal_bits,
)

if TYPE_CHECKING:
    from trepl.gpu.emulator.symbols import Symbols

SPACES = {
    "global": Space.GLOBAL,
    "shared": Space.SHARED,
    "shared::cta": Space.SHARED,
    "local": Space.LOCAL,
    "const": Space.CONSTANT,
    "param": Space.PARAMETER,
}


class Unsupported(Exception):
    """The statement is of a kind that the interpreter lacks. Any argument says more."""


class Preset(IntEnum):
    """Where a register gets its value from before a warp starts, as in c/launch.c."""

    LITERAL = 0
    PARAMETER_VALUE = 1
    PARAMETER_ADDRESS = 2
    BLOCK_SIZE = 3
    GRID_SIZE = 4
    DYNAMIC_SHARED_BYTES = 5
    TOTAL_SHARED_BYTES = 6
    WORKSPACE_ADDRESS = 7
    LANE_NUMBER = 8
    THREAD_INDEX = 9
    BLOCK_INDEX = 10
    WARP_NUMBER = 11
    RECURSION_LEVEL = 12


class Register:
    __slots__ = ("alias", "bits", "block", "is_scratch", "last_use", "offset", "preset", "writes")

    def __init__(self, bits: int, preset: Preset | None = None, is_scratch: bool = False) -> None:
        self.bits = 1 if bits == 1 else 64 if bits == 64 else 32
        self.preset = preset
        self.is_scratch = is_scratch  # It lives within one statement.
        # The rest is for registers.py.
        self.alias = self
        self.writes = 0
        self.block = self.last_use = self.offset = -1


@dataclass(slots=True)
class Instruction:
    handler: str
    results: list[Register]
    sources: list[Register]
    statement: Statement
    guard: Register
    negated: bool = False
    form: Form = Form.PLAIN
    mode: int = 0
    offset: int = 0
    space: Space = Space.GENERIC
    order: Order = Order.WEAK
    data: bytes = b""  # Words for the handler to read, in place of a mode.
    target: str = ""  # A label, or a function's name.
    is_pure: bool = False  # It only computes its result, and may do so in lanes that are idle.


Rule = Callable[["Emitter", Statement], None]
RULES: dict[str, tuple[Rule, frozenset[str] | None]] = {}


def rule(*opcodes: str, modifiers: str | None = None) -> Callable[[Rule], Rule]:
    """`modifiers` lists, beside the types, all that it knows. Without it the rule must check."""
    known = None if modifiers is None else frozenset((*modifiers.split(), *TYPE_BITS))

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(opcodes, (function, known)))
        return function

    return register


def types_of(statement: Statement) -> tuple[str, ...]:
    return _types_among(statement.modifiers)


@lru_cache(maxsize=4096)
def _types_among(modifiers: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each for each in modifiers if each in TYPE_BITS)


def space_of(statement: Statement) -> Space:
    return next((SPACES[each] for each in statement.modifiers if each in SPACES), Space.GENERIC)


def elements(operand: Operand) -> tuple[str, ...]:
    """Those of a vector, a list or a pair, or else the operand alone."""
    if isinstance(operand, Address):
        raise Unsupported("an address is not expected")
    return (operand,) if isinstance(operand, str) else operand


class Emitter:
    def __init__(self, function: Function, symbols: Symbols) -> None:
        self.function, self.symbols = function, symbols
        self.instructions: list[Instruction | str] = []  # And labels.
        self.true = symbols.preset(Preset.LITERAL, 0xFFFFFFFF, 1)
        self.carry = Register(32)
        self.guard, self.negated = self.true, False
        self.statement = Statement("entry", (), ())
        self._declared = function.body.registers
        self._registers: dict[str, Register] = {}

    def translate(self, statement: Statement) -> None:
        function, known = RULES.get(statement.opcode, (None, None))
        if not function or (known is not None and not known.issuperset(statement.modifiers)):
            raise Unsupported
        self.statement, self.guard, self.negated = statement, self.true, False
        if statement.guard:
            self.guard, self.negated = self.source(statement.guard, "pred"), statement.negated
        function(self, statement)

    @cached_property
    def parameter_pointers(self) -> dict[str, tuple[int, int]]:
        """The registers that only ever point to one of the kernel's parameters, and its place."""
        places = self.symbols.parameters if self.function.is_kernel else {}
        writers = [
            (name, each)
            for each in self.function.body.statements
            if isinstance(each, Statement) and each.operands
            if not isinstance(each.operands[0], Address)
            for name in elements(each.operands[0])
        ]
        counts = Counter(name for name, _ in writers)
        return {
            name: places[str(each.operands[1])]
            for name, each in writers
            if each.opcode == "mov" and each.operands[1] in places and counts[name] == 1
        }

    # Instructions.

    def emit(
        self,
        handler: str,
        results: Sequence[Register] = (),
        sources: Sequence[Register] = (),
        *,
        address: Operand | None = None,
        **fields: Any,
    ) -> None:
        """`fields` are an Instruction's. The address's register becomes the last operand."""
        sources = list(sources)
        if address is not None:
            base, fields["offset"] = self._address(address, fields.get("space", Space.GENERIC))
            sources.append(base)
        self.instructions.append(
            Instruction(
                handler, list(results), sources, self.statement, self.guard, self.negated, **fields
            )
        )

    def compute(self, handler: str, *sources: Register, bits: int = 0, mode: int = 0) -> Register:
        """A pure handler's result, which has the first source's bits unless others are given."""
        result = Register(bits or sources[0].bits, None, True)
        instruction = Instruction(
            handler, [result], list(sources), self.statement, self.guard, self.negated
        )
        instruction.mode, instruction.is_pure = mode, True
        self.instructions.append(instruction)
        return result

    def scratch(self, bits: int) -> Register:
        return Register(bits, None, True)

    def new_label(self) -> str:
        return f"#{len(self.instructions)}"

    def copy(self, target: Register, value: Register) -> None:
        """This ends a scratch register: what has just computed it writes the target instead."""
        if target.bits != value.bits:
            raise Unsupported("a register has the wrong size")
        last = self.instructions[-1] if self.instructions else ""
        if value.is_scratch and not isinstance(last, str) and last.results == [value]:
            last.results[0] = target
        else:
            handler = "mov_pred" if value.bits == 1 else f"mov_b{value.bits}"
            self.emit(handler, [target], [value], is_pure=True)

    # Operands.

    def register(self, name: str) -> Register | None:
        if name in self._registers:
            return self._registers[name]
        if name not in self._declared:
            return None
        if self._declared[name] > 64:
            raise Unsupported("128-bit registers")
        return self._registers.setdefault(name, Register(self._declared[name]))

    def variable(self, name: str) -> Variable | None:
        return self.symbols.variable(self.function, name)

    def literal(self, value: int, bits: int = 32) -> Register:
        return self.symbols.preset(Preset.LITERAL, value % (1 << max(bits, 32)), max(bits, 32))

    def source(self, operand: Operand, type: str) -> Register:
        """A register that holds the operand. Above a narrow type's bits it may hold anything."""
        if not isinstance(operand, str):
            raise Unsupported("a single value is expected")
        bits = TYPE_BITS[type]
        value = self._registers.get(operand) or self.register(operand) or self._other(operand, type)
        if value.bits == 64 and 1 < bits < 64:
            return self.compute("low_half", value, bits=32)
        if value.bits != (bits if bits == 1 or bits > 32 else 32):
            raise Unsupported("a register has the wrong size")
        return value

    def extended(self, operand: Operand, type: str) -> Register:
        """As `source`, with a narrow integer extended to 32 bits."""
        return self.extend(self.source(operand, type), type)

    def extend(self, value: Register, type: str) -> Register:
        if TYPE_BITS[type] >= 32:
            return value
        handler = "extend_s32" if type[0] == "s" else "extend_u32"
        return self.compute(handler, value, mode=32 - TYPE_BITS[type])

    def widen(self, value: Register, is_signed: bool = False) -> Register:
        if value.bits == 64:
            return value
        return self.compute("widen_s32" if is_signed else "widen_u32", value, bits=64)

    def result(self, operand: Operand, type: str) -> Register:
        """The register for an instruction to write, which must be of the type's size."""
        wanted = self.scratch(TYPE_BITS[type])
        if operand == "_":
            return wanted
        register = self.register(operand) if isinstance(operand, str) else None
        if not register or register.bits != wanted.bits:
            raise Unsupported("a register is missing or has the wrong size")
        return register

    def declared_bits(self, operand: Operand) -> int:
        return self._declared.get(operand, 0) if isinstance(operand, str) else 0

    def assign(self, operand: Operand, value: Register, type: str = "") -> None:
        """Given an integer's type, it is extended to fill a register that is wider."""
        if operand == "_":
            return
        target = self.register(operand) if isinstance(operand, str) else None
        if not target:
            raise Unsupported("a register is expected")
        if type and self.declared_bits(operand) > TYPE_BITS[type]:
            value = self.extend(value, type)
            value = self.widen(value, type[0] == "s") if target.bits == 64 else value
        self.copy(target, value)

    def _other(self, operand: str, type: str) -> Register:
        bits = TYPE_BITS[type]
        if operand[0] == "!":
            return self.compute("mov_pred", self.source(operand[1:], "pred"), mode=0xFFFFFFFF)
        if operand[0] in "-.0123456789":
            if bits == 1:
                return self.symbols.preset(Preset.LITERAL, 0xFFFFFFFF * (operand != "0"), 1)
            return self.literal(literal_bits(operand, type), bits)
        if special := self._special(operand):
            return self.widen(special) if bits == 64 else special
        name, _, addend = operand.partition("+")
        address = self.address_of(name, is_generic=False, bits=max(bits, 32))
        if addend:
            return self.compute(f"add_b{address.bits}", address, self.source(addend, type))
        return address

    def address_of(self, name: str, is_generic: bool, bits: int = 64) -> Register:
        return self.located(self.function, name, is_generic, bits)

    def located(self, owner: Function, name: str, is_generic: bool, bits: int = 64) -> Register:
        """The address of what has that name in a function."""
        address, is_local = self.symbols.address(owner, name, is_generic, bits)
        if is_local and self.symbols.has_recursion:
            return self.compute("add_b64", address, self.symbols.level)
        return address

    def _address(self, operand: Operand, space: Space) -> tuple[Register, int]:
        if not isinstance(operand, Address) or not -(1 << 31) <= operand.offset < 1 << 32:
            raise Unsupported("an address is expected")
        base = self.register(operand.base)
        if not base and operand.base[0].isdigit():
            base = self.source(operand.base, "u64")
        elif not base:
            is_short = space is Space.SHARED
            base = self.address_of(operand.base, not is_short, 32 if is_short else 64)
        if base.bits == 1:
            raise Unsupported("a register has the wrong size")
        return base, (operand.offset + (1 << 31)) % (1 << 32) - (1 << 31)

    def _special(self, name: str) -> Register | None:
        preset = self.symbols.preset
        stem, _, axis = name.partition(".")
        if stem in _VECTORS and axis in ("x", "y", "z"):
            return preset(_VECTORS[stem], "xyz".index(axis), 32)
        if name in _SCALARS:
            return preset(*_SCALARS[name], 32)
        if name.startswith("%lanemask_"):
            own = self.compute("shl_b32", self.literal(1), preset(Preset.LANE_NUMBER, 0, 32))
            below = self.compute("sub_b32", own, self.literal(1))
            if name[-2:] in ("le", "gt"):
                below = self.compute("or_b32", below, own)
            if name[-2:] in ("ge", "gt"):
                return self.compute("xor_b32", below, self.literal(-1))
            return own if name.endswith("eq") else below
        if stem.removesuffix("_lo").removesuffix("_hi") in ("%clock", "%clock64", "%globaltimer"):
            now = self.scratch(64)
            self.emit("clock", [now])
            return self.compute("high_half", now, bits=32) if name.endswith("_hi") else now
        return None


_VECTORS = {
    "%tid": Preset.THREAD_INDEX,
    "%ntid": Preset.BLOCK_SIZE,
    "%ctaid": Preset.BLOCK_INDEX,
    "%nctaid": Preset.GRID_SIZE,
}
_SCALARS = {
    "%laneid": (Preset.LANE_NUMBER, 0),
    "%warpid": (Preset.WARP_NUMBER, 0),
    "%nwarpid": (Preset.LITERAL, 64),
    "%smid": (Preset.LITERAL, 0),
    "%nsmid": (Preset.LITERAL, 1),
    "%gridid": (Preset.LITERAL, 1),
    "WARP_SZ": (Preset.LITERAL, 32),
    "%dynamic_smem_size": (Preset.DYNAMIC_SHARED_BYTES, 0),
    "%total_smem_size": (Preset.TOTAL_SHARED_BYTES, 0),
    # Cooperative groups find the grid's barrier through these.
    "%envreg1": (Preset.WORKSPACE_ADDRESS, 32),
    "%envreg2": (Preset.WORKSPACE_ADDRESS, 0),
}
