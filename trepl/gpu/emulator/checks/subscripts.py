"""Checks each index of `tile[row][column]` against its own dimension.

An address is traced back to the array that it comes from. That alone cannot tell a subscript from
arithmetic on a pointer, which may cross rows, so the source line must show the subscripts too.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

from trepl.gpu.emulator.checks.dataflow import Dataflow, address_of, names_in
from trepl.gpu.emulator.checks.dwarf import Array
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.emitter import Emitter, rule
from trepl.gpu.emulator.ptx import Body, Statement

FRAME = "%SP"  # It points to the array that holds a function's variables.
OPCODE = "check_index"  # Its operands are the index, the extent, and the array's title.


@rule(OPCODE)
def _check_index(code: Emitter, statement: Statement) -> None:
    index, extent, _ = statement.operands
    code.emit(OPCODE, [], [code.source(index, "b64")], mode=int(str(extent)))


class Named(NamedTuple):
    """A variable in memory, as errors name it."""

    name: str
    title: str
    size: int
    itemsize: int
    arrays: tuple[Array, ...] | None  # None for a __shared__ one, which DWARF leaves out.


class _Term(NamedTuple):
    register: str
    stride: int


class _Sum(NamedTuple):
    symbol: str
    offset: int
    terms: tuple[_Term, ...]


def check_subscripts(body: Body, variables: Mapping[str, Named], sources: Sources) -> None:
    flow = Dataflow(body)
    accesses = {}
    for at, statement in flow.statements.items():
        if statement.opcode in ("ld", "st") and (address := address_of(statement)):
            found = _trace(flow, statement, address.base, address.offset)
            if found.symbol in variables:
                accesses[at] = found, variables[found.symbol], sources.text(statement.location)
    inferred = {
        found.symbol: a for found, *rest in accesses.values() if (a := _infer(found, *rest))
    }
    for at, (found, variable, line) in reversed(accesses.items()):
        arrays = inferred.get(found.symbol, ()) if variable.arrays is None else variable.arrays
        access = flow.statements[at]
        number = access.location.line if access.location else 0
        body.statements[at:at] = [
            access._replace(opcode=OPCODE, modifiers=(), operands=operands)
            for array in arrays
            for operands in _checks(found, variable, array, line, number == array.line)
        ]


def _trace(flow: Dataflow, access: Statement, register: str, offset: int) -> _Sum:
    terms: list[_Term] = []
    while (step := flow.definition(register)) and step.opcode in ("add", "cvta", "mov"):
        first, *others = names_in(step.operands[1:])
        is_root = step.opcode == "mov" and not first.startswith("%")
        if step.opcode == "add" and (step.location == access.location or first == FRAME):
            if (constant := _literal(others[0])) is not None:
                offset += constant
            else:
                terms.insert(0, _term(flow, others[0]))
        elif not (is_root or step.opcode == "cvta"):
            break
        register = first
    return _Sum(register, offset, tuple(terms))


def _literal(operand: object) -> int | None:
    return int(operand) if isinstance(operand, str) and re.fullmatch(r"-?\d+", operand) else None


def _term(flow: Dataflow, register: str) -> _Term:
    step = flow.definition(register)
    if step and step.opcode in ("shl", "mul") and "wide" not in step.modifiers:
        _, index, factor = step.operands
        if isinstance(index, str) and (number := _literal(factor)) is not None and number > 0:
            return _Term(index, 1 << number if step.opcode == "shl" else number)
    return _Term(register, 1)


def _subscripts(name: str, line: str) -> list[list[str]]:
    """Those of each use of an array in a line. It has none where its address is taken."""
    uses = []
    for found in re.finditer(
        rf"(?<!&)(&[\s(]*)?\b{re.escape(name)}\b|&&\s*{re.escape(name)}\b", line
    ):
        rest, subscripts = line[found.end() :], []
        while not found[1] and (bracket := _BRACKET.match(rest)):
            subscripts.append(bracket[1].strip())
            rest = rest[bracket.end() :]
        uses.append(subscripts)
    return uses


_BRACKET = re.compile(r"\s*\[((?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*)\]")


def _infer(found: _Sum, variable: Named, line: str) -> tuple[Array, ...]:
    """An array's shape, from an access whose subscripts are all variable."""
    sizes = [variable.size, *(term.stride for term in found.terms)]
    pairs = list(pairwise(sizes))
    ranks = set(map(len, _subscripts(variable.name, line)))
    if not pairs or ranks != {len(pairs)} or any(a <= b or a % b for a, b in pairs):
        return ()
    return (Array(variable.name, 0, tuple(a // b for a, b in pairs), sizes[-1]),)


def _checks(
    found: _Sum, variable: Named, array: Array, line: str, declares: bool
) -> Iterator[tuple[str, ...]]:
    uses, extents = _subscripts(array.name, line)[declares:], array.extents
    if not uses or any(len(use) != len(extents) for use in uses) or not all(extents):
        return
    title = variable.title if array.name == variable.name else f"array {array.name}"
    strides = [array.itemsize * prod(extents[axis + 1 :]) for axis in range(len(extents))]
    offset = found.offset - array.offset
    indices = {term.stride: term.register for term in found.terms if term.stride >= array.itemsize}
    for use in uses:
        if _fits(use, strides, offset, indices, extents[0]) and len(set(strides)) == len(strides):
            for text, stride, extent in zip(use, strides, extents, strict=True):
                if stride in indices or (text.isdigit() and int(text) >= extent):
                    yield indices.get(stride, text), str(extent), title
            return


def _fits(
    use: Sequence[str], strides: Sequence[int], offset: int, indices: Mapping[int, str], rows: int
) -> bool:
    """Whether an address could come from these subscripts."""
    if not indices.keys() <= set(strides) or (not use[0].isdigit() and offset >= rows * strides[0]):
        return False
    for text, stride in zip(use, strides, strict=True):
        if text.isdigit() and stride in indices:
            return False
        if stride not in indices:  # A constant, which may have a name.
            offset -= stride * (int(text) if text.isdigit() else max(offset, 0) // stride)
    return 0 <= offset < strides[-1]
