"""Asks the compiler for the types and the addresses of what a source declares: see probe.cuh."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from struct import Struct
from typing import NamedTuple

from trepl.gpu.programs.declarations import Declaration, Declarations
from trepl.gpu.programs.source import Source, blank
from trepl.gpu.sources import read_with_includes

RECORD = Struct("13i")
_EXPORT = re.compile(
    r"^(?:\.visible )?\.global [.\w ]* trepl_((?:types|address)_\d+)(?:\[(?P<size>\d+)\])?"
    r"(?P<value>[^;]*);",
    re.MULTILINE,
)
_HALF_HEADERS = {"__half": "cuda_fp16.h", "__nv_bfloat16": "cuda_bf16.h"}


class Kind(IntEnum):
    OPAQUE = 0
    VOID = 1
    BOOL = 2
    CHAR = 3
    SIGNED = 4
    UNSIGNED = 5
    REAL = 6
    HALF = 7
    BFLOAT = 8


class Field(NamedTuple):
    name: str
    text: str
    offset: int
    type: CType


class CType(NamedTuple):
    """As `Type` in probe.cuh."""

    size: int
    alignment: int
    pointers: int
    is_const: bool
    target_size: int
    kind: Kind
    scalar_size: int
    element_size: int
    extents: tuple[int, ...]
    fields: tuple[Field, ...]  # Of the struct that it comes down to, if they are known.


class Unit(NamedTuple):
    """What a driver compiles: the user's source, between probe.cuh and the uses of its macros."""

    source: Source
    text: str
    device_text: str  # With the host's functions blanked.


class Exports:
    """The compiler's answers, which are the initial values of variables in the PTX."""

    def __init__(self, ptx: str) -> None:
        self._exports = {found[1]: found for found in _EXPORT.finditer(ptx)}

    def type_records(self, number: int) -> bytes | None:
        """None for a declaration that the preprocessor left out."""
        if not (found := self._exports.get(f"types_{number}")):
            return None
        # Zeros at the end are left out.
        content = bytes(map(int, re.findall(r"\d+", found["value"]))).ljust(
            int(found["size"]), b"\0"
        )
        return content[4 : -RECORD.size]

    def symbol(self, number: int) -> str:
        """The mangled name of a kernel or a variable."""
        name: str = re.findall(r"[\w$]+", self._exports[f"address_{number}"]["value"])[-1]
        return name


def without_exports(ptx: str) -> str:
    return _EXPORT.sub("", ptx)


def numbered(found: Declarations) -> list[Declaration]:
    """A declaration's position in this list is its number in the compiled program."""
    return [*found.structs, *found.variables, *found.kernels]


def unit_for(source: Source, found: Declarations, instance: tuple[int, str] | None = None) -> Unit:
    """It exports every plain kernel, or else one template's instance, given by its arguments."""
    device_text = source.text
    for start, end in found.host_functions:
        lines = device_text[start:end].split("\n")
        kept = (line if line.lstrip().startswith("#") else blank(line) for line in lines)
        device_text = device_text[:start] + "\n".join(kept) + device_text[end:]
    return Unit(source, *(_probed(text, found, instance) for text in (source.text, device_text)))


def _probed(text: str, found: Declarations, instance: tuple[int, str] | None) -> str:
    lines = ['#line 1 "trepl"']
    declarations = numbered(found)
    marked = [
        (each.marker_at, number) for number, each in enumerate(declarations) if each.marker_at
    ]
    for position, number in sorted(marked, reverse=True):
        text = _with_directive(text, position, f"#define TREPL_SEEN_{number}")
    for word, header in _HALF_HEADERS.items():
        if instance and word in instance[1]:
            lines.append(f"#include <{header}>")
    for number, each in enumerate(declarations):
        if number < len(found.structs):
            fields = ", ".join(f"decltype(::{each.path}::{part.name})" for part in each.parameters)
            probe = f"TREPL_STRUCT({number}, {each.path}) TREPL_TYPES({number}, {fields})"
        elif number < len(found.structs) + len(found.variables):
            probe = f"TREPL_VARIABLE({number}, {each.path})"
        elif instance and instance[0] == number:
            name = f"{each.path}<{instance[1]}>"
            probe = f"typedef decltype(&::{name}) trepl_pointer_{number};"
            probe += f" TREPL_KERNEL({number}, {name})"
        elif each.template:
            probe = f"TREPL_TYPES({number})"
        else:
            probe = f"typedef TREPL_POINTER({each.path}) trepl_pointer_{number};"
            probe += f" TREPL_KERNEL({number}, {each.path})"
        lines += [f"#ifdef TREPL_SEEN_{number}", probe, "#endif"] if each.marker_at else [probe]
    return "\n".join([read_with_includes("programs/probe.cuh"), text, *lines])


def _with_directive(text: str, position: int, directive: str) -> str:
    """A line of its own is put in, and the rest keeps its line numbers and columns."""
    before = text[:position]
    _, _, numbered_part = ("\n" + before).rpartition("\n#line ")
    first = numbered_part.split(maxsplit=1)[0]
    line = (int(first) if first.isdigit() else 1) + numbered_part.count("\n") - 1
    column = len(before) - before.rfind("\n") - 1
    return f"{before}\n{directive}\n#line {line}\n{' ' * column}{text[position:]}"


def offsets_of(types: Sequence[CType]) -> list[int]:
    """Where each starts in a struct, or among a kernel's arguments, and where the last ends."""
    offsets, end = [], 0
    for each in types:
        offsets.append(end + -end % each.alignment)
        end = offsets[-1] + each.size
    return [*offsets, end]


def fields_of(declaration: Declaration, types: Sequence[CType]) -> tuple[Field, ...]:
    parts = zip(declaration.parameters, offsets_of(types), types, strict=False)
    return tuple(Field(part.name, part.text, offset, each) for part, offset, each in parts)


def _fields_match_size(fields: Sequence[Field], size: int) -> bool:
    """False if the struct has a member that was passed over, or is laid out in a way of its own."""
    end = fields[-1].offset + fields[-1].type.size
    return end + -end % max(field.type.alignment for field in fields) == size


def read_types(records: bytes, structs: dict[int, tuple[Field, ...]]) -> list[CType]:
    types = []
    for record in RECORD.iter_unpack(records):
        size, alignment, pointers, is_const, target, kind, scalar, element, struct = record[:9]
        fields = structs.get(struct - 1, ())
        if fields and not _fields_match_size(fields, element):
            fields = ()
        extents = tuple(extent for extent in record[9:] if extent)
        described = (size, alignment, pointers, bool(is_const), target, Kind(kind), scalar, element)
        types.append(CType(*described, extents, fields))
    return types
