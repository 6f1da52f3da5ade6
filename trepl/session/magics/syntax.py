"""How a magic is written, and where a cell ends.

A cell is its `%%name` line and all that follows, empty lines too, up to a line of just `%%`, the
next cell or the end of the input. In a transcript, the input is the statement's `>> ` lines.
"""

import re
from typing import NamedTuple

CELL_END = "%%"

_CALL = re.compile(r"\s*(%%?\w*)[ \t]*(.*)\n?((?s:.*))")
_CELL_START = re.compile(r"\s*%%\w")
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|//.*|/\*(?s:.*?)\*/')


class Call(NamedTuple):
    name: str
    line: str
    cell: str | None


def parse_call(source: str) -> Call | None:
    call = _CALL.fullmatch(source)
    if not call:
        return None
    name, line, rest = call.groups()
    if name.startswith("%%"):
        return Call(name, line, rest)
    return Call(name, f"{line}\n{rest}" if rest else line, None)


def starts_cell(source: str) -> bool:
    return _CELL_START.match(source) is not None


def end_of_cell(lines: list[str], start: int) -> int:
    """The index of the line after the cell that begins at `start`."""
    end = start + 1
    for index in range(end, len(lines)):
        if lines[index].strip() == CELL_END:
            return index + 1
        if starts_cell(lines[index]):
            break
        if lines[index].strip():
            end = index + 1
    return end


def cell_body(cell: str) -> str:
    """The lines after the first, each with its line end, less the closing `%%`."""
    body = cell.rstrip()
    before, _, last = body.rpartition("\n")
    body = before if last.strip() == CELL_END else body
    return body + "\n" if body else ""


def is_unfinished_cell(source: str) -> bool:
    """At the keyboard an empty line ends a cell too, once it has a body and no brace is open."""
    _, _, body = source.lstrip().partition("\n")
    last = body.rpartition("\n")[2].strip()
    if last or not body.strip():
        return last != CELL_END
    code = _STRING_OR_COMMENT.sub("", body)
    return code.count("{") > code.count("}")
