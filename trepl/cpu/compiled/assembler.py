"""Formulas as a `Kernel` of prebuilt/interpreter.c: instructions, registers, loads and stores."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.csource import convert, evaluate
from trepl.core.codegen.formula import OPERAND_NAMES, Formula, identity_value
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
_PROGRAM = struct.Struct("Q9h6x")
_STAGE = struct.Struct("QQ8s2h4x")
_KERNEL = struct.Struct("4i")

OUT = "previous"  # A formula's name for what an earlier one has stored in the output.
ACCUMULATED = "accumulated"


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
    in_fours: bool = False  # Whether a sum may add four float32 terms before it widens them.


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


class _Load(NamedTuple):
    kind: int
    source: int
    target: int
    size: int
    constant: bytes = b""

    def pack(self) -> bytes:
        return _LOAD.pack(self.constant, self.kind, self.source, self.target, self.size)


class _Instruction(NamedTuple):
    name: str
    registers: tuple[int, ...]  # The result's comes first.

    def pack(self) -> bytes:
        if (address := instruction_address(self.name)) is None:
            raise FormulaError(f"the interpreter has no instruction {self.name}")
        return _INSTRUCTION.pack(address, *(*self.registers, 0, 0)[:4])


class _Program:
    def __init__(self, target: int | None = None, size: int = 0) -> None:
        self.loads: dict[int, list[_Load]] = {PER_ROW: [], PER_ELEMENT: []}
        self.instructions: dict[int, list[_Instruction]] = {PER_ROW: [], PER_ELEMENT: []}
        self.expansions: list[_Load] = []
        self.target = -1 if target is None else target
        self.size = size
        self.compiled = self.result = 0

    @property
    def passes(self) -> int:
        return len(self.expansions) + len(self.instructions[PER_ELEMENT])

    def pack(self) -> bytes:
        runs: tuple[Sequence[_Load | _Instruction], ...] = (
            self.loads[PER_ROW],
            self.instructions[PER_ROW],
            self.loads[PER_ELEMENT],
            self.expansions,
            self.instructions[PER_ELEMENT],
        )
        steps = [step.pack() for run in runs for step in run]
        fields = self.compiled, *map(len, runs), self.result, self.size, self.target, len(steps)
        return _PROGRAM.pack(*fields) + b"".join(steps)


class _Assembler:
    def __init__(self, compute: dtype, layout: Layout) -> None:
        self.compute = compute
        self.dtypes = [each or compute for each in layout[0]]
        self.levels = layout[1]
        self.graph = Graph()
        # Each operand has a tile register. Then come these two, and then the strips.
        self.result, self.accumulators = len(self.dtypes), len(self.dtypes) + 1
        self.registers = self.tile_registers = len(self.dtypes) + 2
        self.uniforms = _Program()
        self.uniform_registers: dict[Node, int] = {}
        self.spare: list[int] = []  # Strips that earlier programs have used.

    def new_strip(self) -> int:
        self.registers += 1
        return self.registers - 1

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
            return _unwrapped(parser.evaluate(expression.text, variables))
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
        program = _Program(target, SIZES[root.type])
        for node in self.needed(root):
            if node.name == "operand" and (level := self.levels[k := node.value]) != UNIFORM:
                program.loads[level].append(_Load(_OPERAND, k, k, SIZES[node.type]))
        program.compiled, program.result = address, self.result
        return program

    def interpreted(self, root: Node, target: int | None, has_rows: bool = True) -> _Program:
        program, uses = _Program(target, SIZES[root.type]), self.needed(root)
        levels: dict[Node, int] = {}
        homes: dict[Node, int] = {}
        expanded: dict[Node, int] = {}
        temporaries: list[int] = []  # Free again, but only for another temporary.
        taken: list[int] = []

        def take() -> int:
            taken.append(self.spare.pop() if self.spare else self.new_strip())
            return taken[-1]

        def read(node: Node, level: int) -> int:
            if levels[node] != PER_ROW or level == PER_ROW:
                return homes[node]
            if node not in expanded:
                home = expanded[node] = take()
                program.expansions.append(_Load(_EXPANDED, homes[node], home, SIZES[node.type]))
            return expanded[node]

        for node in uses:
            arguments = [_unwrapped(each) for each in node.arguments]
            level = levels[node] = self._level(node, [levels[each] for each in arguments], has_rows)
            sources = [read(each, level) for each in arguments]
            if level == UNIFORM:
                homes[node] = self._uniform(node, sources)
            elif not arguments:
                is_operand = node.name == "operand"
                home = homes[node] = node.value if is_operand else self.accumulators
                kind = _OPERAND if is_operand else _ACCUMULATORS
                program.loads[level].append(_Load(kind, home, home, SIZES[node.type]))
            else:
                if level == PER_ELEMENT and node is root:
                    homes[node] = self.result
                else:
                    reuses = level == PER_ELEMENT and temporaries
                    homes[node] = temporaries.pop() if reuses else take()
                program.instructions[level].append(_Instruction(node.name, (homes[node], *sources)))
                for each in arguments:
                    uses[each] -= 1
                    if not uses[each] and levels[each] == PER_ELEMENT and each.arguments:
                        temporaries.append(homes[each])

        program.result = homes[root]
        if levels[root] != PER_ELEMENT:
            copy = _Instruction(f"copy_{program.size}", (self.result, read(root, PER_ELEMENT)))
            program.instructions[PER_ELEMENT].append(copy)
            program.result = self.result
        self.spare += taken
        return program

    def _level(self, node: Node, arguments: list[int], has_rows: bool) -> int:
        if node.name == "operand":
            level = self.levels[node.value]
            return level if has_rows or level == UNIFORM else PER_ELEMENT
        return PER_ELEMENT if node.name == "accumulators" else max(arguments, default=UNIFORM)

    def _uniform(self, node: Node, sources: list[int]) -> int:
        if node not in self.uniform_registers:
            home = self.uniform_registers[node] = self.new_strip()
            size, loads = SIZES[node.type], self.uniforms.loads[PER_ROW]
            if node.name == "constant":
                loads.append(_Load(_CONSTANT, 0, home, size, _bits(node.value, node.type)))
            elif node.name == "operand":
                loads.append(_Load(_OPERAND, node.value, home, size))
            else:
                instruction = _Instruction(node.name, (home, *sources))
                self.uniforms.instructions[PER_ROW].append(instruction)
        return self.uniform_registers[node]


def _unwrapped(node: Node) -> Node:
    """A cast between integers of one size is no instruction."""
    while node.name == "same":
        (node,) = node.arguments
    return node


class Usage(NamedTuple):
    """What an expression takes: its operands, and the interpreter's passes over each element."""

    operands: tuple[int, ...]
    passes: int


class Code(NamedTuple):
    packed: bytes
    usages: list[Usage]  # For each of `main_expressions`.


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
    pieces = []
    usages = []

    def add_main(expression: Expression) -> None:
        root, target = assembler.parse(expression), expression.target
        if address := next(addresses, 0):
            program = assembler.compiled(root, target, address)
        else:
            program = assembler.interpreted(root, target)
        pieces.append(program.pack())
        operands = tuple(node.value for node in assembler.needed(root) if node.name == "operand")
        usages.append(Usage(operands, program.passes))

    for combine, terms, accumulator, finish, in_fours in stages:
        type, size = _type_of(accumulator), accumulator.itemsize
        name = f"{'across' if layout[2] else 'along'}_{combine.name}_{_type_of(terms.result)}"
        add_terms = prebuilt(
            f"{name}_in_fours" if in_fours and name == "along_sum_float32" else name
        )
        add_parts = prebuilt(f"along_{combine.name}_{type}")
        identity = _bits(identity_value(combine, accumulator), type)
        pieces.append(_STAGE.pack(add_terms, add_parts, identity, size, assembler.accumulators))
        add_main(terms)
        finished = assembler.parse(finish, type)
        pieces.append(assembler.interpreted(finished, finish.target, has_rows=False).pack())
    if result:
        add_main(result)

    body = b"".join([assembler.uniforms.pack(), *pieces])
    counts = assembler.tile_registers, assembler.registers, len(stages)
    return Code(_KERNEL.pack(_KERNEL.size + len(body), *counts) + body, usages)
