"""Fitting text to the screen, which would itself break a line in the middle of a word."""

import re
from collections.abc import Iterator
from itertools import pairwise

from trepl.display.colour import without_colour

# A string is one word: a break inside it would show another value.
_WORD = re.compile(r"""(?:(?<!\w)(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|\S)+\s*""")
_ENDS_CLAUSE = (": ", "; ", ", ")
_PLACE = re.compile(r'[ |]*File "')
_UNDERLINE = re.compile(r"[ |]*[~^]+")
_LONGEST = 10_000  # Nobody reads a longer line, and breaking it would take time.


def fit(text: str, width: int) -> str:
    """Break long lines between clauses, so that a type stays by its size, or else between words.

    A place in a file stays whole, to be clicked, and so does source that is underlined.
    """
    lines = []
    for line, below in pairwise([*text.split("\n"), ""]):
        too_long = width < len(line) < _LONGEST and _columns(line) > width
        if too_long and not (_PLACE.match(line) or any(map(_is_underline, (line, below)))):
            lines += _broken(line, width)
        else:
            lines.append(line)
    return "\n".join(lines)


def _is_underline(line: str) -> bool:
    return _UNDERLINE.fullmatch(without_colour(line)) is not None


def _columns(text: str) -> int:
    return len(without_colour(text).rstrip())


def _broken(line: str, width: int) -> list[str]:
    margin = line[: len(line) - len(line.lstrip())]
    further = margin + "  "
    lines = [margin]
    for piece in _pieces(line, width - len(further)):
        if lines[-1].strip() and _columns(lines[-1] + piece) > width:
            lines.append(further)
        lines[-1] += piece
    return [each.rstrip() for each in lines]


def _pieces(line: str, room: int) -> Iterator[str]:
    """Each clause, or its words if it has no room on a line of its own."""
    words: list[str] = []
    for word in _WORD.finditer(line):
        words.append(word[0])
        if word[0].endswith(_ENDS_CLAUSE) or word.end() == len(line):
            clause = "".join(words)
            yield from [clause] if _columns(clause) <= room else words
            words = []
