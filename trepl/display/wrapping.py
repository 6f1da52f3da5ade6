"""Wrapping text, which a terminal or a notebook would otherwise break in the middle of a word."""

import re
from collections.abc import Iterator
from itertools import pairwise

from trepl.core.columns import display_width
from trepl.display.colour import without_colour

# A string is one word: a break inside it would show another value.
_WORD = re.compile(r"""(?:(?<!\w)(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|\S)+\s*""")
_ENDS_CLAUSE = (": ", "; ", ", ")
_FILE_LOCATION = re.compile(r'[ |]*File "')
_CARETS = re.compile(r"[ |]*[~^]+")
_MAX_LINE_LENGTH = 10_000  # Nobody reads a longer line, and breaking it would take time.


def wrap_lines(text: str, width: int) -> str:
    """Break long lines between clauses, so that a type stays by its size, or else between words.

    A file location stays whole, so that it can be clicked, and so does underlined source.
    """
    lines = []
    for line, below in pairwise([*text.split("\n"), ""]):
        too_long = width < 2 * len(line) and len(line) < _MAX_LINE_LENGTH and _columns(line) > width
        if too_long and not (_FILE_LOCATION.match(line) or any(map(_is_underline, (line, below)))):
            lines += _break_line(line, width)
        else:
            lines.append(line)
    return "\n".join(lines)


def _is_underline(line: str) -> bool:
    return _CARETS.fullmatch(without_colour(line)) is not None


def _columns(text: str) -> int:
    return display_width(without_colour(text).rstrip())


def _break_line(line: str, width: int) -> list[str]:
    margin = line[: len(line) - len(line.lstrip())]
    hanging = margin + "  "
    lines = [margin]
    for piece in _pieces(line, width - len(hanging)):
        if lines[-1].strip() and _columns(lines[-1] + piece) > width:
            lines.append(hanging)
        lines[-1] += piece
    return [each.rstrip() for each in lines]


def _pieces(line: str, width: int) -> Iterator[str]:
    """Each clause, or its words if it has no room on a line of its own."""
    words: list[str] = []
    for word in _WORD.finditer(line):
        words.append(word[0])
        if word[0].endswith(_ENDS_CLAUSE) or word.end() == len(line):
            clause = "".join(words)
            yield from [clause] if _columns(clause) <= width else words
            words = []
