"""Where Python statements begin and end."""

import ast
import re
import tokenize
import warnings
from collections.abc import Iterator

from trepl.session import transcript
from trepl.session.compiling import COMPILE_ERRORS, Syntax, syntax_of
from trepl.session.magics.syntax import end_of_magic

INDENT = 4

_LAYOUT = {tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER}
_OPENS_BLOCK = {"@", "async", "class", "def", "for", "if", "try", "while", "with"}
_COULD_START = re.compile(r"(?!(elif|else|except|finally)\b)[^\s#)\]}]")
_LINE_OPENS_BLOCK = re.compile(r"[^#]*[:([{]\s*(#.*)?")
_LINE_ENDS_BLOCK = re.compile(r"\s*(return|raise|pass|break|continue)\b")


def statements_of(text: str) -> list[str]:
    """The statements of Python source, or of a session that was copied with its prompts."""
    return transcript.prompted_statements(text) or list(_split(text.split("\n")))


def is_unfinished(source: str) -> bool:
    """Whether someone who typed this and pressed Enter has more to type."""
    syntax, last_line = syntax_of(source), source.rpartition("\n")[2]
    return syntax is Syntax.INCOMPLETE or (syntax is Syntax.BLOCK and bool(last_line.strip()))


def indentation_after(line: str) -> str:
    margin = line[: len(line) - len(line.lstrip())]
    if _LINE_OPENS_BLOCK.fullmatch(line):
        return margin + " " * INDENT
    return margin[:-INDENT] if _LINE_ENDS_BLOCK.match(line) else margin


def _split(lines: list[str]) -> Iterator[str]:
    start = 0
    while start < len(lines):
        end = start + 1
        if lines[start].lstrip().startswith("#"):
            yield lines[start]
        elif lines[start].strip():
            end = end_of_magic(lines, start) or _end_of_statement(lines, start)
            yield "\n".join(lines[start:end])
        start = end


def _end_of_statement(lines: list[str], start: int) -> int:
    """The index of the line after a statement. A broken one takes as few lines as it can."""
    end = start + 1
    end_if_broken = None
    is_block = is_decorator = within_line = False
    last_token = ""
    source = (lines[index] + "\n" for index in range(start, len(lines)))
    try:
        for token in tokenize.generate_tokens(source.__next__):
            row, column = start + token.start[0] - 1, token.start[1]
            if token.type == tokenize.NEWLINE:
                within_line = False
                if not (is_block := is_block or last_token == ":"):
                    break
            elif token.type not in _LAYOUT:
                if row > start and column == 0 and _COULD_START.match(lines[row]):
                    if within_line:  # Inside brackets, which may have been left open by mistake.
                        end_if_broken = end_if_broken or end
                    elif not is_decorator:
                        break
                if not within_line:
                    is_block = is_block or token.string in _OPENS_BLOCK
                    is_decorator = token.string == "@"
                within_line, last_token, end = True, token.string, start + token.end[0]
            elif token.type == tokenize.COMMENT and column > 0:
                end = row + 1
    except (tokenize.TokenError, SyntaxError):
        return end_if_broken or _end_by_indentation(lines, end)
    return end_if_broken if end_if_broken and not _parses(lines[start:end]) else end


def _end_by_indentation(lines: list[str], end: int) -> int:
    for index in range(end, len(lines)):
        if _COULD_START.match(lines[index]):
            break
        if lines[index].strip():
            end = index + 1
    return end


def _parses(lines: list[str]) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines))
    except COMPILE_ERRORS:
        return False
    return True
