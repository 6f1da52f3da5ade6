"""What the cursor is in the middle of."""

import keyword
import re
from dataclasses import dataclass
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<string>(?P<quote>'''|\"\"\"|'|")(?P<content>(?:\\.?|(?!(?P=quote))[^\\])*+)(?P<end>(?P=quote))?)
    | (?P<comment>\#[^\n]*) | (?P<word>\w+) | .
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass
class _Level:
    """The text inside one open bracket. The numbers are positions."""

    bracket: str
    owner: str
    argument_start: int
    chain_start: int
    commas: int = 0


class Call(NamedTuple):
    callee: str
    position: int
    argument: str
    """What has been typed of the argument at that position."""


class Cursor(NamedTuple):
    chain: str = ""
    """The names, attributes, items and calls that end here, such as `layers[0].wei`."""
    string: str | None = None
    """What has been typed of an open string."""
    indexed: str = ""
    """The chain whose `[` is the innermost open bracket."""
    call: Call | None = None


def read_cursor(text: str) -> Cursor:
    levels = [_Level("", "", 0, 0)]
    string = None
    for token in _TOKEN.finditer(text):
        level, piece = levels[-1], token[0]
        if token["string"]:
            string = None if token["end"] else token["content"]
        elif token["comment"] and token.end() == len(text):
            return Cursor()
        elif piece in ("(", "[", "{"):
            owner = text[level.chain_start : token.start()]
            levels.append(_Level(piece, owner, token.end(), token.end()))
        elif piece in (")", "]", "}") and len(levels) > 1:
            levels.pop()
        elif not (token["word"] or piece == "."):
            level.chain_start = token.end()
            if piece == ",":
                level.commas += 1
                level.argument_start = token.end()

    calls = [
        Call(level.owner, level.commas, text[level.argument_start :].lstrip())
        for level in levels
        if level.bracket == "(" and level.owner and not keyword.iskeyword(level.owner)
    ]
    level = levels[-1]
    indexed = level.owner if level.bracket == "[" else ""
    return Cursor(text[level.chain_start :], string, indexed, calls[-1] if calls else None)
