"""Formulas as a `Kernel` of prebuilt/interpreter.c: instructions, registers, loads and stores."""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.csource import convert, evaluate
from trepl.core.codegen.formula import MINIMUM, OPERAND_NAMES, PRODUCT, SUM, Formula
from trepl.core.dtypes import dtype
from trepl.cpu.compiled.expressions import (
    SIZES,
    FormulaError,
    Graph,
    Node,
    Parser,
    instruction_address,
)
from trepl.cpu.compiled.library import prebuilt

# Each operand's dtype (None for a number) and level, whether a reduction runs across, and whether
# rows are wide enough for PER_ROW.
Layout = tuple[tuple[dtype | None, ...], bytes, bool, bool]

UNIFORM, PER_ROW, PER_ELEMENT = range(3)  # Levels: how often a value changes.
_CONSTANT, _OPERAND, _EXPANDED, _ACCUMULATORS = range(4)

_INSTRUCTION = struct.Struct("Q4h")
_LOAD = struct.Struct("8s4h")
_PROGRAM = struct.Struct("Q8h")
_STAGE = struct.Struct("QQ8s2h4x")
_KERNEL = struct.Struct("4i")

OUT = "previous"  # A formula's name for what an earlier one has stored in the output.


class Expression(NamedTuple):
    """C for a value of the dtype `result`, which is stored in the operand `target`, if any."""

    text: str
    helpers: str
    result: dtype
    target: int | None


class Stage(NamedTuple):
    """`terms` are reduced. `finish` reads that as `ACCUMULATED`, of the dtype `accumulator`."""

    combine: Formula
    terms: Expression
    accumulator: dtype
    finish: Expression


ACCUMULATED = "accumulated"


def expression_of(
    formula: Formula, compute: dtype, result: dtype, target: int | None
) -> Expression:
    return Expression(evaluate(formula, compute, result), formula.helpers, result, target)


def operand_names(count: int) -> tuple[str, ...]:
    return (OUT, *OPERAND_NAMES[: count - 1])


def _type_of(stored: dtype) -> str:
    return "uint8" if stored is dtypes.bool else stored._name


def _bits(value: float, type: str) -> bytes:
    return np.array(value, type).tobytes()


def _identity(combine: Formula, accumulator: dtype) -> float:
    if combine in (SUM, PRODUCT):
        return int(combine is PRODUCT)
    if accumulator.is_floating_point:
        return math.inf if combine is MINIMUM else -math.inf
    return dtypes.integer_range(accumulator)[combine is MINIMUM]


class _Registers:
    """Tile registers count up from 0. Until their number is known, strips count down from -1."""

    def __init__(self, operands: int) -> None:
        self.result, self.accumulators = operands, operands + 1
        self.tiles, self.strips = operands + 2, 0

    def tile(self) -> int:
        self.tiles += 1
        return self.tiles - 1

    def strip(self) -> int:
        self.strips += 1
        return -self.strips

    def number(self, register: int) -> int:
        return register if register >= 0 else self.tiles - 1 - register


class _Program:
    """Its loads are (constant, kind, source, target, size), and its instructions (name, *regs)."""

    def __init__(self) -> None:
        self.loads: list[list[tuple[bytes, int, int, int, int]]] = [[], [], []]  # By level.
        self.instructions: list[list[tuple[str, list[int]]]] = [[], [], []]
        self.compiled = self.result = self.size = 0
        self.target: int | None = None

    def pack(self, registers: _Registers, first: int, second: int | None) -> bytes:
        number, steps, counts = registers.number, [], []
        for level in (first, second):
            loads, instructions = ([], []) if level is None else self._steps(level)
            counts += [len(loads), len(instructions)]
            for constant, kind, source, target, size in loads:
                steps.append(_LOAD.pack(constant, kind, number(source), number(target), size))
            for name, used in instructions:
                if (address := instruction_address(name)) is None:
                    raise FormulaError(f"the interpreter has no instruction {name}")
                steps.append(_INSTRUCTION.pack(address, *map(number, (*used, 0, 0)[:4])))
        target = -1 if self.target is None else self.target
        header = _PROGRAM.pack(self.compiled, *counts, self.result, self.size, target, len(steps))
        return header + b"".join(steps)

    def _steps(
        self, level: int
    ) -> tuple[list[tuple[bytes, int, int, int, int]], list[tuple[str, list[int]]]]:
        return self.loads[level], self.instructions[level]


class _Assembler:
    def __init__(self, compute: dtype, layout: Layout) -> None:
        self.compute = compute
        self.dtypes = [each or compute for each in layout[0]]
        self.levels = layout[1]
        self.graph = Graph()
        self.registers = _Registers(len(self.dtypes))
        self.uniforms = _Program()
        self.uniform_registers: dict[Node, int] = {}
        self.spare: list[int] = []
        self.spare_tiles: list[int] = []

    def parse(self, expression: Expression, accumulator: str = "") -> Node:
        graph, compute = self.graph, self.compute
        parser = Parser(graph, _type_of(compute), expression.helpers)
        variables = {}
        names = operand_names(len(self.dtypes))
        for k, (name, stored) in enumerate(zip(names, self.dtypes, strict=True)):
            node = graph.node("operand", _type_of(stored), value=k)
            if stored is not compute:
                node = parser.evaluate(convert("x", stored, compute), {"x": node})
            variables[name] = node
        if accumulator:
            variables[ACCUMULATED] = graph.node("accumulators", accumulator)
        try:
            return parser.evaluate(expression.text, variables)
        except FormulaError as error:
            message = f"the interpreter cannot take {error} in {expression.text}"
            raise FormulaError(message) from None

    def needed(self, root: Node) -> dict[Node, int]:
        """How often each node is read, with arguments first."""
        uses = {root: 1}
        for node in reversed(self.graph.nodes.values()):
            if node in uses:
                for argument in node.arguments:
                    argument = _unwrapped(argument)
                    uses[argument] = uses.get(argument, 0) + 1
        return {node: uses[node] for node in self.graph.nodes.values() if node in uses}

    def compiled(self, root: Node, target: int | None, address: int) -> _Program:
        """Operand k is in register k, unless it is uniform."""
        program = _Program()
        for node in self.needed(_unwrapped(root)):
            if node.name == "operand" and (level := self.levels[k := node.value]) != UNIFORM:
                program.loads[level].append((b"", _OPERAND, k, k, SIZES[node.type]))
        program.compiled, program.target = address, target
        program.result, program.size = self.registers.result, SIZES[root.type]
        return program

    def interpreted(self, root: Node, target: int | None, has_rows: bool = True) -> _Program:
        program, root = _Program(), _unwrapped(root)
        uses = self.needed(root)
        levels: dict[Node, int] = {}
        homes: dict[Node, int] = {}
        expanded: dict[Node, int] = {}
        row_registers = []

        def read(node: Node, level: int) -> int:
            if levels[node] != PER_ROW or level == PER_ROW:
                return homes[node]
            if node not in expanded:
                spare = self.spare_tiles
                expanded[node] = spare.pop() if spare else self.registers.tile()
                load = b"", _EXPANDED, homes[node], expanded[node], SIZES[node.type]
                program.loads[PER_ELEMENT].append(load)
            return expanded[node]

        # Rows are computed before any element, so they may not share a register with one.
        spare, self.spare = self.spare, []
        for node in uses:
            arguments = [_unwrapped(each) for each in node.arguments]
            level = levels[node] = self._level(node, [levels[each] for each in arguments], has_rows)
            if level == UNIFORM:
                homes[node] = self._uniform(node, [homes[each] for each in arguments])
            elif not arguments:
                is_operand = node.name == "operand"
                home = homes[node] = node.value if is_operand else self.registers.accumulators
                kind = _OPERAND if is_operand else _ACCUMULATORS
                program.loads[level].append((b"", kind, home, home, SIZES[node.type]))
            else:
                sources = [read(each, level) for each in arguments]
                if level == PER_ROW:
                    homes[node] = self.registers.strip()
                    row_registers.append(homes[node])
                elif node is root:
                    homes[node] = self.registers.result
                else:
                    homes[node] = spare.pop() if spare else self.registers.strip()
                program.instructions[level].append((node.name, [homes[node], *sources]))
                for each in arguments:
                    uses[each] -= 1
                    if not uses[each] and levels[each] == PER_ELEMENT and each.arguments:
                        spare.append(homes[each])

        program.result, program.size = read(root, PER_ELEMENT), SIZES[root.type]
        if levels[root] == UNIFORM:
            copy = f"copy_{program.size}", [self.registers.result, homes[root]]
            program.instructions[PER_ELEMENT].append(copy)
            program.result = self.registers.result
        program.target = target
        self.spare = [*row_registers, *spare]
        self.spare_tiles += expanded.values()
        return program

    def _level(self, node: Node, arguments: list[int], has_rows: bool) -> int:
        if node.name == "operand":
            level = self.levels[node.value]
            return level if has_rows or level == UNIFORM else PER_ELEMENT
        return PER_ELEMENT if node.name == "accumulators" else max(arguments, default=UNIFORM)

    def _uniform(self, node: Node, sources: list[int]) -> int:
        if node not in self.uniform_registers:
            home = self.uniform_registers[node] = self.registers.strip()
            size, loads = SIZES[node.type], self.uniforms.loads[UNIFORM]
            if node.name == "constant":
                loads.append((_bits(node.value, node.type), _CONSTANT, 0, home, size))
            elif node.name == "operand":
                loads.append((b"", _OPERAND, node.value, home, size))
            else:
                self.uniforms.instructions[UNIFORM].append((node.name, [home, *sources]))
        return self.uniform_registers[node]


def _unwrapped(node: Node) -> Node:
    """A cast between integers of one size is no instruction."""
    while node.name == "same":
        (node,) = node.arguments
    return node


class Code(NamedTuple):
    """A kernel's bytes. `costs` counts the instructions for an element of each main expression."""

    packed: bytes
    costs: tuple[int, ...]


def main_expressions(stages: Sequence[Stage], result: Expression | None) -> list[Expression]:
    """Those that run for every element."""
    return [*(stage.terms for stage in stages), *([result] if result else [])]


def assemble(
    compute: dtype,
    layout: Layout,
    stages: Sequence[Stage],
    result: Expression | None,
    compiled: Sequence[int] = (),
) -> Code:
    """`compiled` has the address of C, or 0, for each of `main_expressions`."""
    assembler = _Assembler(compute, layout)
    addresses: Iterator[int] = iter(compiled)
    pieces: list[bytes | _Program] = []
    costs = []

    def add_main(expression: Expression) -> None:
        root, target = assembler.parse(expression), expression.target
        if address := next(addresses, 0):
            program = assembler.compiled(root, target, address)
        else:
            program = assembler.interpreted(root, target)
        pieces.append(program)
        costs.append(len(program.instructions[PER_ELEMENT]))

    for combine, terms, accumulator, finish in stages:
        type, size = _type_of(accumulator), accumulator.itemsize
        direction = "across" if layout[2] else "along"
        add_terms = prebuilt(f"{direction}_{combine.name}_{_type_of(terms.result)}")
        add_parts = prebuilt(f"along_{combine.name}_{type}")
        identity = _bits(_identity(combine, accumulator), type)
        home = assembler.registers.accumulators
        pieces.append(_STAGE.pack(add_terms, add_parts, identity, size, home))
        add_main(terms)
        pieces.append(assembler.interpreted(assembler.parse(finish, type), finish.target, False))
    if result:
        add_main(result)

    registers = assembler.registers
    body = assembler.uniforms.pack(registers, UNIFORM, None) + b"".join(
        each if isinstance(each, bytes) else each.pack(registers, PER_ROW, PER_ELEMENT)
        for each in pieces
    )
    counts = registers.tiles, registers.tiles + registers.strips, len(stages)
    return Code(_KERNEL.pack(_KERNEL.size + len(body), *counts) + body, tuple(costs))
