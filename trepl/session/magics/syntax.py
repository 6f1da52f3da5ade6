"""How a magic is written, and where a cell ends.

A cell is its `%%name` line and all that follows, empty lines too, up to a line of just `%%`, the
next cell or the end of the input. In a transcript, the input is the statement's `>> ` lines.
C is easy to tell from Python, so `%%cuda` also ends at an empty line that Python follows.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

CELL_END = "%%"

_CALL = re.compile(r"\s*(%%?\w*)[ \t]*(.*)\n?((?s:.*))")
_COMMAND = re.compile(r"\s*!(.*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\s*[^\W\d]\w* *= *(!|%\w).*")
_QUESTION = re.compile(r"\s*(\?{0,2})([\w*][\w.*]*(?:\[[^][()]*\][\w.]*)*|%%?\w+|)(\?{0,2})\s*")
_CELL_START = re.compile(r"\s*%%\w+(?!\S)")
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|//.*|/\*(?s:.*?)\*/')
# Outside braces, no line of C starts like this.
_ONLY_PYTHON = re.compile(
    r"""\w+(,\ *\w+)*\ *=[^;]*$ | \w+[.[][^;]*$ | print\( | [%!]\w | (import|from|def)\ .
    | (class|for|with|if)\ .*:$ | \#\ ++(?!define|include|if|el|endif|pragma|undef|error)""",
    re.VERBOSE,
)


class Call(NamedTuple):
    name: str
    line: str
    cell: str | None


def parse_call(source: str) -> Call | None:
    """The magic that a statement calls. `!command`, `x = !command` and `name?` are magics too."""
    if command := _COMMAND.fullmatch(source):
        return Call("!", command[1], None)
    if _ASSIGNMENT.fullmatch(source.rstrip()):
        return Call("=", source, None)
    if "?" in source and (question := _QUESTION.fullmatch(source)):
        return Call(max(question[1], question[3]), question[2], None)
    call = _CALL.fullmatch(source)
    if not call:
        return None
    name, line, rest = call.groups()
    if name.startswith("%%"):
        return Call(name, line, rest)
    return Call(name, f"{line}\n{rest}" if rest else line, None)


def starts_cell(source: str) -> bool:
    return _CELL_START.match(source) is not None


def is_open_cell(source: str) -> bool:
    """Whether this is a cell without a closing `%%`."""
    return starts_cell(source) and source.rstrip().rpartition("\n")[2].strip() != CELL_END


def end_of_magic(lines: list[str], start: int) -> int | None:
    """The index of the line after the magic at `start`.

    None leaves it to the language: the line is code, or a `%name` whose statement may go on.
    """
    if not starts_cell(lines[start]):
        call = parse_call(lines[start])
        return start + 1 if call and not call.name.startswith("%") else None
    end = start + 1
    is_c = lines[start].split()[0] == "%%cuda"
    for index in range(end, len(lines)):
        if lines[index].strip() == CELL_END:
            return index + 1
        if starts_cell(lines[index]):
            break
        after_c = is_c and start + 1 < end < index and _ONLY_PYTHON.match(lines[index])
        if after_c and not _has_open_brace("\n".join(lines[start:end])):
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


def is_unfinished(source: str, is_unfinished_code: Callable[[str], bool]) -> bool:
    """Whether someone who typed this, magics and all, and pressed Enter has more to type."""
    call = parse_call(source)
    if call is None:
        return is_unfinished_code(source)
    if call.cell is None:
        return call.name.startswith("%") and is_unfinished_code(call.line)
    return _is_unfinished_cell(source)


def _is_unfinished_cell(source: str) -> bool:
    """At the keyboard an empty line ends a cell too, once it has a body and no brace is open."""
    _, _, body = source.lstrip().partition("\n")
    last = body.rpartition("\n")[2].strip()
    if last or not body.strip():
        return last != CELL_END
    return _has_open_brace(body)


def _has_open_brace(code: str) -> bool:
    """Whether a brace or a C comment has yet to be closed."""
    code = _STRING_OR_COMMENT.sub("", code)
    return code.count("{") > code.count("}") or "/*" in code
