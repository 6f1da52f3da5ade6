"""Checks each index of `tile[row][column]` against its own dimension.

An address is traced back to the array that it comes from. That alone cannot tell a subscript from
arithmetic on a pointer, which may cross rows, so the source line must show the subscripts too.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from trepl.gpu.emulator.checks.dataflow import Dataflow, address_of, names_in
from trepl.gpu.emulator.checks.dwarf import Array
from trepl.gpu.emulator.checks.sources import Sources
from trepl.gpu.emulator.emitter import Emitter, rule
from trepl.gpu.emulator.ptx import Body, Statement

FRAME = "%SP"  # It points to the array that holds a function's variables.
OPCODE = "check_index"  # Its operands are the index, the extent, and the array's title.
_BRACKET = re.compile(r"\s*\[((?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*)\]")  # With any inside it.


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
    arrays: tuple[Array, ...]


class _Term(NamedTuple):
    register: str
    stride: int


class _Sum(NamedTuple):
    symbol: str
    offset: int
    terms: tuple[_Term, ...]


def check_subscripts(body: Body, variables: Mapping[str, Named], sources: Sources) -> None:
    """`variables` are by their symbols, or by the registers that point to them."""
    flow = Dataflow(body)
    for at, access in reversed(flow.statements.items()):
        if access.opcode not in ("ld", "st") or not (access.location and address_of(access)):
            continue
        found = _trace(flow, access, variables)
        if not (variable := variables.get(found.symbol)):
            continue
        for array in variable.arrays:
            uses = _subscripts(array.name, sources.text(access.location))
            uses = uses[access.location.line == array.line :]  # The first declares it.
            title = variable.title if array.name == variable.name else f"array {array.name}"
            body.statements[at:at] = [
                access._replace(opcode=OPCODE, modifiers=(), operands=(index, str(extent), title))
                for index, extent in _checks(found, array, uses)
            ]


def _trace(flow: Dataflow, access: Statement, variables: Mapping[str, Named]) -> _Sum:
    register, offset = address_of(access) or ("", 0)
    terms: list[_Term] = []
    while register not in variables and (step := flow.definition(register)):
        if step.opcode not in ("add", "cvt", "cvta", "mov"):
            break
        first, *others = names_in(step.operands[1:])
        if step.opcode == "add":
            # One from another line may have made a pointer. The prologue has column 0.
            is_prologue = step.location and not step.location.column
            if not (step.location == access.location or first == FRAME or is_prologue):
                break
            if (constant := _literal(others[0])) is not None:
                offset += constant
            else:
                terms.append(_term(flow, others[0]))
        elif step.opcode == "mov" and first.startswith("%"):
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
    for found in re.finditer(rf"(?:&&|(&[\s(]*))?\b{re.escape(name)}\b", line):
        rest, subscripts = line[found.end() :], []
        while not found[1] and (bracket := _BRACKET.match(rest)):
            subscripts.append(bracket[1].strip())
            rest = rest[bracket.end() :]
        uses.append(subscripts)
    return uses


def _checks(found: _Sum, array: Array, uses: list[list[str]]) -> Iterator[tuple[str, int]]:
    """Each index, as a register or a literal, and its extent. An extent of 0 is not known."""
    extents = array.extents
    strides = [array.itemsize * prod(extents[axis + 1 :]) for axis in range(len(extents))]
    if any(len(use) != len(extents) for use in uses) or len(set(strides) - {0}) < len(strides):
        return
    offset, terms = found.offset - array.offset, found.terms
    if array.period:
        offset, terms = offset % array.period, tuple(t for t in terms if t.stride % array.period)
    indices = {term.stride: term.register for term in terms if term.stride >= array.itemsize}
    use = next((each for each in uses if _fits(each, strides, offset, indices, extents[0])), ())
    for text, stride, extent in zip(use, strides, extents, strict=False):
        if extent and (stride in indices or (text.isdigit() and int(text) >= extent)):
            yield indices.get(stride, text), extent


def _fits(
    use: Sequence[str], strides: Sequence[int], offset: int, indices: Mapping[int, str], rows: int
) -> bool:
    """Whether an address could come from these subscripts."""
    if not indices.keys() <= set(strides) or (
        not use[0].isdigit() and 0 < rows * strides[0] <= offset
    ):
        return False
    for text, stride in zip(use, strides, strict=True):
        if text.isdigit() and stride in indices:
            return False
        if stride not in indices:  # A constant, which may have a name.
            offset -= stride * (int(text) if text.isdigit() else max(offset, 0) // stride)
    return 0 <= offset < strides[-1]
