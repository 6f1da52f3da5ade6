"""Parses PTX, NVIDIA's virtual assembly language. The terms are its manual's."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from trepl.core.errors import DeviceError

TYPE_BITS = {
    **{f"{kind}{bits}": bits for kind in "bsu" for bits in (8, 16, 32, 64)},
    "f16": 16,
    "bf16": 16,
    "f16x2": 32,
    "bf16x2": 32,
    "tf32": 32,
    "f32": 32,
    "f64": 64,
    "pred": 1,
    "b128": 128,
}


class Location(NamedTuple):
    file: int
    line: int
    column: int
    inlined_at: Location | None = None


class Address(NamedTuple):
    base: str
    offset: int = 0


# A register, a symbol or a literal; or a {vector}, a (list) or a pair p|q of them; or an [address].
Operand = str | tuple[str, ...] | Address


class Statement(NamedTuple):
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[Operand, ...]
    guard: str | None = None
    negated: bool = False
    location: Location | None = None

    @property
    def name(self) -> str:
        return ".".join((self.opcode, *self.modifiers))


class Label(NamedTuple):
    name: str


class Variable(NamedTuple):
    name: str
    space: str  # "global", "const", "shared", "local" or "param".
    size: int
    alignment: int
    itemsize: int = 1
    is_extern: bool = False
    initializer: tuple[str, ...] = ()
    type: str = "b8"
    is_array: bool = True


@dataclass
class Body:
    """A name that is declared within inner braces gets a suffix, such as #3, to make it unique."""

    statements: list[Statement | Label] = field(default_factory=list)
    registers: dict[str, int] = field(default_factory=dict)  # The bits of each.
    variables: dict[str, Variable] = field(default_factory=dict)
    branch_targets: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(eq=False)
class Function:
    name: str
    is_kernel: bool
    parameters: list[Variable]
    results: list[Variable]
    max_threads: int | None
    text: str

    @cached_property
    def body(self) -> Body:
        try:
            return _parse_body(self.text)
        except (ValueError, IndexError):  # NVRTC passes inline PTX on unread.
            raise _syntax_error(f"a number, a name or a brace in {self.name}") from None


@dataclass
class Ptx:
    functions: dict[str, Function] = field(default_factory=dict)  # Those that are defined.
    variables: dict[str, Variable] = field(default_factory=dict)
    files: dict[int, str] = field(default_factory=dict)
    sections: dict[str, str] = field(default_factory=dict)


_SECTION = re.compile(r"\.section\s+(\S+)\s*\{((?:[^}/]++|//.*|/)*+)\}")
_COMMENT = re.compile(r'("[^"\n]*")|//.*|/\*(?s:.*?)\*/')
_TOP_LEVEL = re.compile(
    r"""\s*(?:
      \.(?:version|target|address_size|loc)\b.*
    | \.file\s+(?P<file>\d+)\s+"(?P<path>.*)".*
    | (?:\.(?:visible|extern|weak)\s+)*\.(?P<kind>entry|func)\s*(?:\.attribute\(.*\)\s*)?
      (?:\((?P<results>[^)]*)\))?\s*(?P<name>[\w$]+)\s*(?:\((?P<parameters>[^)]*)\))?
      (?P<tuning>(?:\.pragma[^;]*;|[^;{])*)(?P<opening>[;{])
    | (?P<directive>\.[^;]*);
    )""",
    re.VERBOSE,
)
_BRACE = re.compile("[{}]")
_DECLARATION = re.compile(
    r"((?:\s*\.align\s+\w+|\s*\.attribute\(.*?\)|\s*\.\w+)+)\s*(.*)", re.DOTALL
)
_IN_BODY = re.compile(
    r"""\s*(?:
      ([{};])
    | \.loc\s(.*)
    | ([\w$]+)\s*:(?!:)
    | (\.[^;]*);
    | (?:@(!?)\s*([\w$%]+)\s+)?([\w.:]+)([^;]*);
    | (\S.*)
    )""",
    re.VERBOSE,
)
_OPERAND = re.compile(r"\[[^]]*]|\{[^}]*}|\([^)]*\)(?=,|$)|[^,]+")
_SUM = re.compile(r"([\w$%#]+)((?:[-+]+\w+)*)")


def parse(text: str) -> Ptx:
    ptx = Ptx(sections=dict(_SECTION.findall(text)))
    text = _COMMENT.sub(r"\1", _SECTION.sub("", text)).rstrip("\0 \t\r\n")
    position = 0
    while position < len(text):
        found = _TOP_LEVEL.match(text, position)
        if not found:
            raise _syntax_error(text[position:])
        position = found.end()
        if found["file"]:
            ptx.files[int(found["file"])] = found["path"]
        elif found["opening"] == "{":
            end = _closing_brace(text, position)
            ptx.functions[found["name"]] = _function(found, text[position:end])
            position = end + 1
        elif found["directive"] and not found["directive"].startswith((".pragma", ".alias")):
            ptx.variables.update((each.name, each) for each in _variables(found["directive"]))
    return ptx


def integer(literal: str) -> int:
    digits = literal.rstrip("U")
    return int(digits, 8 if re.fullmatch(r"-?0\d+", digits) else 0)


@lru_cache(maxsize=4096)
def literal_bits(literal: str, type: str) -> int:
    """Raises ValueError if it is no literal."""
    size = TYPE_BITS[type]
    sign, digits = (-1, literal[1:]) if literal[0] == "-" else (1, literal)
    number: float
    if digits[:2] in ("0f", "0F", "0d", "0D"):
        if len(digits) - 2 == size // 4:
            return int(digits[2:], 16) ^ (sign < 0) << size - 1
        number = sign * struct.unpack(f">{digits[1].lower()}", bytes.fromhex(digits[2:]))[0]
    elif digits[:2] not in ("0x", "0X") and ("." in digits or "e" in digits.lower()):
        number = float(literal)
    elif type in ("f32", "f64"):
        number = integer(literal)
    else:
        return integer(literal) % (1 << size)
    return int.from_bytes(struct.pack(">d" if size == 64 else ">f", number))


def _syntax_error(text: str) -> DeviceError:
    return DeviceError(f"the emulator cannot read this PTX: {text.strip().splitlines()[0][:100]}")


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    raise DeviceError("the emulator cannot read this PTX: a function has no end")


def _function(header: re.Match[str], text: str) -> Function:
    parameters, results = (
        [_variables(each)[0] for each in (header[part] or "").split(",") if each.strip()]
        for part in ("parameters", "results")
    )
    bound = re.search(r"\.(?:maxntid|reqntid)([\d\s,]+)", header["tuning"])
    threads = math.prod(map(int, bound[1].split(","))) if bound else None
    return Function(header["name"], header["kind"] == "entry", parameters, results, threads, text)


def _variables(declaration: str) -> list[Variable]:
    """From, say, `.global .align 4 .b8 table[8] = {1, 2}`."""
    found = _DECLARATION.match(declaration)
    words = re.findall(r"\w+", found[1]) if found else []
    spaces = [word for word in words if word in ("global", "const", "shared", "local", "param")]
    types = [word for word in words if word in TYPE_BITS]
    if not (found and spaces and types):
        raise _syntax_error(declaration)
    itemsize = TYPE_BITS[types[0]] // 8
    unit = itemsize * (4 if "v4" in words else 2 if "v2" in words else 1)
    is_aligned = "align" in words and "ptr" not in words  # After .ptr it is the pointee's.
    alignment = integer(words[words.index("align") + 1]) if is_aligned else unit
    names, _, values = found[2].partition("=")
    initializer = tuple(re.findall(r"[^\s,{}]+", values.replace(" ", "")))
    variables = []
    for each in names.split(","):
        name, *lengths = re.split(r"\s*\[", each.strip())
        count = math.prod(integer(n.strip(" ]") or str(len(initializer))) for n in lengths)
        details = ("extern" in words, initializer, types[0], bool(lengths))
        variables.append(Variable(name, spaces[0], unit * count, alignment, itemsize, *details))
    return variables


def _parse_body(text: str) -> Body:
    body = Body()
    statements = body.statements
    scopes: list[tuple[int, str, dict[str, str]]] = []  # First statement, suffix and new names.
    scope_count = 0
    location = None
    locations: dict[tuple[int, ...], Location] = {}

    def declared(name: str) -> str:
        return scopes[-1][2].setdefault(name, name + scopes[-1][1]) if scopes else name

    for mark, loc, label, directive, negated, guard, name, rest, junk in _IN_BODY.findall(text):
        if name:
            opcode, modifiers = _split_name(name)
            statements.append(
                Statement(
                    opcode, modifiers, _operands(rest), guard or None, negated == "!", location
                )
            )
        elif loc:
            own, _, caller = loc.partition("inlined_at")
            file, line, column = place = tuple(map(int, own.partition(",")[0].split()))
            site = tuple(map(int, caller.split()))
            outer = (locations.get(site) or Location(site[0], site[1], site[2])) if site else None
            location = locations[place] = Location(file, line, column, outer)
        elif label:
            statements.append(Label(declared(label)))
        elif mark == "{":
            scope_count += 1
            scopes.append((len(statements), f"#{scope_count}", {}))
        elif mark == "}":
            first, _, names = scopes.pop()
            if names:
                statements[first:] = [_renamed(each, names) for each in statements[first:]]
        elif directive.startswith(".reg"):
            body.registers.update((declared(each), bits) for each, bits in _registers(directive))
        elif directive.startswith(".branchtargets") and isinstance(statements[-1], Label):
            body.branch_targets[statements[-1].name] = tuple(re.findall(r"[\w$]+", directive)[1:])
        elif directive and not directive.startswith((".pragma", ".call")):
            for each in _variables(directive):
                body.variables[declared(each.name)] = each._replace(name=declared(each.name))
        elif junk:
            raise _syntax_error(junk)
    return body


@lru_cache(maxsize=4096)
def _split_name(name: str) -> tuple[str, tuple[str, ...]]:
    opcode, *modifiers = name.split(".")
    return opcode, tuple(modifiers)


def _registers(declaration: str) -> list[tuple[str, int]]:
    found = re.match(r"\.reg\s*\.(\w+)\s*([^.]*)$", declaration)
    if not found or found[1] not in TYPE_BITS:
        raise _syntax_error(declaration)
    names = []
    for stem, count in re.findall(r"([\w$%]+)\s*(?:<\s*(\d+)\s*>)?", found[2]):
        names += [f"{stem}{number}" for number in range(int(count))] if count else [stem]
    bits = TYPE_BITS[found[1]]
    return [(name, bits) for name in names]


def _operands(text: str) -> tuple[Operand, ...]:
    return tuple(map(_operand, _OPERAND.findall("".join(text.split()))))


def _operand(text: str) -> Operand:
    if text[0] == "[":
        found = _SUM.fullmatch(text, 1, len(text) - 1)
        if not found:
            return text  # A texture's, say: its instruction is refused by name.
        terms = re.findall(r"-?\w+", found[2])
        return Address(found[1], sum(map(integer, terms)))
    if text[0] in "{(":
        return tuple(filter(None, text[1:-1].split(",")))
    return tuple(text.split("|")) if "|" in text else text


def _renamed(statement: Statement | Label, names: Mapping[str, str]) -> Statement | Label:
    if isinstance(statement, Label):
        return statement

    def name(old: str) -> str:
        return "!" + name(old[1:]) if old[0] == "!" else names.get(old, old)

    def operand(old: Operand) -> Operand:
        if isinstance(old, Address):
            return Address(name(old.base), old.offset)
        return name(old) if isinstance(old, str) else tuple(map(name, old))

    operands, guard = tuple(map(operand, statement.operands)), statement.guard
    return statement._replace(operands=operands, guard=guard and name(guard))
