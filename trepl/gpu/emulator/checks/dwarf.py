"""The names and types of variables, from the DWARF sections of PTX that was built with -G."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from trepl.gpu.emulator.ptx import Location
from trepl.gpu.programs.compiler import SHARED_TYPE_PREFIX

# Tags, attributes, forms and operations, by their numbers in the DWARF 2 standard.
_ARRAY, _CLASS, _PARAMETER, _POINTER, _REFERENCE, _STRUCT = 1, 2, 5, 15, 16, 19
_INLINED_CALL, _SUBRANGE, _SUBPROGRAM, _VARIABLE = 0x1D, 0x21, 0x2E, 0x34
_LOCATION, _NAME, _BYTE_SIZE, _BIT_SIZE, _UPPER_BOUND, _COUNT = 2, 3, 11, 13, 0x2F, 0x37
_MEMBER_OFFSET, _LINE, _TYPE, _LINKAGE_NAME = 0x38, 0x3B, 0x49, 0x2007
_LOW_PC, _HIGH_PC, _CALL_FILE, _CALL_LINE = 0x11, 0x12, 0x58, 0x59
_FIXED_FORMS = {5: 2, 6: 4, 7: 8, 11: 1, 12: 1, 14: 4, 16: 8, 17: 1, 18: 2, 19: 4, 20: 8, 23: 4}
_BLOCK_FORMS = {3: 2, 4: 4, 10: 1}
_ADDRESS_FORM, _STRING_FORM, _PRESENT_FORM = 1, 8, 25
_OP_ADDRESS, _OP_PLUS, _OP_REGISTER = 3, 0x23, 0x90

_UNIT_HEADER_BYTES = 11
_DATA = re.compile(r"^\s*\.b(8|16|32|64)\s+(.+)", re.MULTILINE)


class Array(NamedTuple):
    name: str
    offset: int  # In the variable that holds it.
    extents: tuple[int, ...]
    itemsize: int
    line: int  # Of its declaration.
    period: int = 0  # The size of the struct that holds it, if there is an array of those.


class Variable(NamedTuple):
    name: str
    symbol: str  # Its own, or for a local variable that of its function's frame.
    offset: int  # In that frame.
    size: int
    arrays: tuple[Array, ...]  # Itself if it is one, or else those among its members.


class Parameter(NamedTuple):
    name: str
    itemsize: int = 0  # Of what it points to.
    used: bytes = b""  # If that has padding: for each of its bytes, 1 if it is a member's.


@dataclass
class _Entry:
    tag: int
    attributes: dict[int, Any]
    children: list[_Entry] = field(default_factory=list)


class DebugInfo:
    """It is empty for PTX that was built without -G."""

    def __init__(self, sections: Mapping[str, str]) -> None:
        self._info = _Section(sections.get(".debug_info", ""))
        abbreviations = _abbreviations(_Section(sections.get(".debug_abbrev", "")))
        self._entries = _entries(self._info, abbreviations)
        self._location_lists = _Section(sections.get(".debug_loc", ""))
        self.variables: dict[str, list[Variable]] = {}  # By symbol.
        for variable in self._variables():
            self.variables.setdefault(variable.symbol, []).append(variable)
        self._functions = {
            entry.attributes.get(_LINKAGE_NAME, entry.attributes.get(_NAME, "")): entry
            for entry in self._entries.values()
            if entry.tag == _SUBPROGRAM
        }

    def parameters(self, symbol: str) -> list[Parameter]:
        children = self._functions[symbol].children if symbol in self._functions else []
        return [self._parameter(each) for each in children if each.tag == _PARAMETER]

    def inlined_calls(self, symbol: str) -> Iterator[tuple[str, str, Location]]:
        """The labels round each one's code, and where it is called. Outer ones come first."""
        entries: list[tuple[_Entry, Location | None]] = []
        entries += [(self._functions[symbol], None)] if symbol in self._functions else []
        for entry, caller in entries:
            found = entry.attributes
            if entry.tag == _INLINED_CALL and _LOW_PC in found:
                caller = Location(found[_CALL_FILE], found[_CALL_LINE], 0, caller)
                yield found[_LOW_PC], found[_HIGH_PC], caller
            entries += [(child, caller) for child in entry.children]

    def register_names(self, symbol: str) -> dict[str, str]:
        """The variable that each of a function's registers holds, where it is known."""
        variables = self._variables_of(symbol)
        return {register: name for name, each in variables for register in self._registers(each)}

    def pointers(self, symbol: str) -> Iterator[Variable]:
        """What a function's pointers to arrays and structs point to. The symbols are registers."""
        for name, entry in self._variables_of(symbol):
            kind = self._type_of(entry)
            if kind and kind.tag in (_POINTER, _REFERENCE):
                rows = (0,) if kind.tag == _POINTER else ()
                arrays = self._arrays(entry, self._type_of(kind), 0, rows)
                if arrays := tuple(each for each in arrays if each.extents != (0,)):
                    yield from (Variable(name, r, 0, 0, arrays) for r in self._registers(entry))

    def shared(self, symbol: str, name: str) -> list[Variable]:
        """A __shared__ variable, or several if its function has more of that name."""
        if symbol in self.variables:
            return self.variables[symbol]
        found = []
        for function in self._functions:
            scope = function[2:] if function.startswith("_Z") else f"{len(function)}{function}"
            for other, entry in (
                self._variables_of(function) if symbol.startswith(f"_ZZ{scope}E") else ()
            ):
                if other == SHARED_TYPE_PREFIX + name and (pointer := self._type_of(entry)):
                    kind = self._type_of(pointer)
                    arrays = self._arrays(
                        _Entry(_VARIABLE, entry.attributes | {_NAME: name}), kind, 0
                    )
                    found.append(Variable(name, symbol, 0, self._size(kind), arrays))
        return found

    def _variables_of(self, symbol: str) -> Iterator[tuple[str, _Entry]]:
        """A function's variables and parameters, with their names."""
        entries = [self._functions[symbol]] if symbol in self._functions else []
        for entry in entries:
            entries += entry.children
            if entry.tag in (_VARIABLE, _PARAMETER) and _NAME in entry.attributes:
                yield entry.attributes[_NAME], entry

    def _registers(self, variable: _Entry) -> Iterator[str]:
        location, lists = variable.attributes.get(_LOCATION), self._location_lists
        if isinstance(location, range):
            yield self._info.register_at(location.start)
        elif location is not None:
            lists.position = location
            while lists.position in lists.symbols:  # Each item starts with two labels.
                lists.take(16)
                block = lists.take(lists.number(2))
                yield lists.register_at(block.start)
                lists.position = block.stop

    def _parameter(self, entry: _Entry) -> Parameter:
        kind = self._type_of(entry)
        target = self._type_of(kind) if kind and kind.tag == _POINTER else None
        used = self._used(target)
        return Parameter(entry.attributes.get(_NAME, ""), len(used), used if 0 in used else b"")

    def _used(self, kind: _Entry | None) -> bytes:
        if kind and kind.tag == _ARRAY:
            return self._used(self._type_of(kind)) * prod(_extents(kind))
        if not (members := self._members(kind)):
            return b"\1" * self._size(kind)
        used = bytearray(self._size(kind))
        for offset, member in members:
            if _BIT_SIZE not in member.attributes:  # A bit field's neighbours may be padding.
                part = self._used(self._type_of(member))[: len(used) - offset]
                used[offset : offset + len(part)] = part
        return bytes(used)

    def _members(self, kind: _Entry | None) -> list[tuple[int, _Entry]]:
        """Those of a struct, and its bases, with their offsets."""
        return [
            (self._added(offset), each)
            for each in (kind.children if kind and kind.tag in (_STRUCT, _CLASS) else ())
            if isinstance(offset := each.attributes.get(_MEMBER_OFFSET), range)
        ]

    def _variables(self) -> Iterator[Variable]:
        for entry in self._entries.values():
            location = entry.attributes.get(_LOCATION)
            if entry.tag not in (_VARIABLE, _PARAMETER) or not isinstance(location, range):
                continue
            if (
                self._info.content[location[0]] == _OP_ADDRESS
                and location[0] + 1 in self._info.symbols
            ):
                name, kind = entry.attributes.get(_NAME, ""), self._type_of(entry)
                symbol, offset = self._info.symbols[location[0] + 1], self._added(location[9:])
                yield Variable(name, symbol, offset, self._size(kind), self._arrays(entry, kind, 0))

    def _added(self, operation: range) -> int:
        if not operation or self._info.content[operation[0]] != _OP_PLUS:
            return 0
        self._info.position = operation[0] + 1
        return self._info.leb128()

    def _type_of(self, entry: _Entry) -> _Entry | None:
        """Without typedefs and qualifiers."""
        kind = self._entries.get(entry.attributes.get(_TYPE, 0))
        is_alias = kind and kind.tag not in (_ARRAY, _POINTER, _REFERENCE)
        return (
            self._type_of(kind) if kind and is_alias and _BYTE_SIZE not in kind.attributes else kind
        )

    def _size(self, kind: _Entry | None) -> int:
        if kind and kind.tag == _ARRAY:
            return prod(_extents(kind)) * self._size(self._type_of(kind))
        return kind.attributes.get(_BYTE_SIZE, 8) if kind else 0

    def _arrays(
        self, entry: _Entry, kind: _Entry | None, offset: int, extents: tuple[int, ...] = ()
    ) -> tuple[Array, ...]:
        """`entry` is a variable or a member, whose type is `kind` within `extents`."""
        while kind and kind.tag == _ARRAY:
            extents, kind = extents + _extents(kind), self._type_of(kind)
        members = [
            array
            for at, member in self._members(kind)
            for array in self._arrays(member, self._type_of(member), offset + at)
            if array.extents != (1,)  # As a struct's last member, it stands for any length.
        ]
        if not extents:
            return tuple(members)
        name, size = entry.attributes.get(_NAME, ""), self._size(kind)
        own = Array(name, offset, extents, size, entry.attributes.get(_LINE, 0))
        return own, *(each._replace(period=each.period or size) for each in members)


def _extents(array: _Entry) -> tuple[int, ...]:
    """0 stands for one that is not given."""
    ranges = (each.attributes for each in array.children if each.tag == _SUBRANGE)
    return tuple(each.get(_COUNT, each.get(_UPPER_BOUND, -1) + 1) for each in ranges)


class _Section:
    """A section's bytes, and a reader of them. A symbol counts as 0."""

    def __init__(self, text: str) -> None:
        self.content = bytearray()
        self.symbols: dict[int, str] = {}  # By position.
        self.position = 0
        for bits, values in _DATA.findall(text):
            for value in values.split(","):
                if not value.isdigit():
                    symbol, _, added = value.strip().partition("+")
                    self.symbols[len(self.content)], value = symbol, added or "0"
                self.content += int(value).to_bytes(int(bits) // 8, "little")

    @property
    def is_finished(self) -> bool:
        return self.position >= len(self.content)

    def take(self, count: int) -> range:
        self.position += count
        return range(self.position - count, self.position)

    def number(self, count: int) -> int:
        self.position += count
        return int.from_bytes(self.content[self.position - count : self.position], "little")

    def leb128(self) -> int:
        byte = self.number(1)
        return byte if byte < 0x80 else byte - 0x80 | self.leb128() << 7

    def register_at(self, position: int) -> str:
        """NVIDIA's number for a register is the bytes of its name."""
        if self.content[position] != _OP_REGISTER:
            return ""
        self.position = position + 1
        return self.leb128().to_bytes(16).lstrip(b"\0").decode(errors="replace")

    def value(self, form: int) -> int | str | range:
        """A block is given as its positions, and an address as its label."""
        if form == _ADDRESS_FORM:
            return self.symbols.get(self.take(8).start, "")
        if form in _FIXED_FORMS:
            return self.number(_FIXED_FORMS[form])
        if form in _BLOCK_FORMS:
            return self.take(self.number(_BLOCK_FORMS[form]))
        if form == _STRING_FORM:
            start, self.position = self.position, self.content.index(0, self.position) + 1
            return self.content[start : self.position - 1].decode(errors="replace")
        return 1 if form == _PRESENT_FORM else self.leb128()


class _Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    forms: list[tuple[int, int]]  # Of each attribute.


def _abbreviations(section: _Section) -> dict[int, _Abbreviation]:
    found = {}
    while code := section.leb128():
        found[code] = each = _Abbreviation(section.leb128(), bool(section.number(1)), [])
        while any(pair := (section.leb128(), section.leb128())):
            each.forms.append(pair)
    return found


def _entries(section: _Section, abbreviations: dict[int, _Abbreviation]) -> dict[int, _Entry]:
    """By position, which is how they refer to each other."""
    found, parents = {}, [_Entry(0, {})]
    section.position = _UNIT_HEADER_BYTES
    while parents and not section.is_finished:
        position = section.position
        if not (code := section.leb128()):
            parents.pop()
            continue
        tag, has_children, forms = abbreviations[code]
        found[position] = entry = _Entry(tag, {name: section.value(form) for name, form in forms})
        parents[-1].children.append(entry)
        if has_children:
            parents.append(entry)
    return found
