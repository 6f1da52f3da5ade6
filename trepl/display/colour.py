"""ANSI colours. Only the sixteen named ones are used, so they follow the terminal's theme."""

import os
import re
from typing import TextIO

SYNTAX_STYLES = {
    "Comment": "ansibrightblack",
    "Comment.Preproc": "ansiyellow",
    "Keyword": "ansimagenta",
    "Literal.Number": "ansicyan",
    "Literal.String": "ansigreen",
    "Name.Builtin": "ansiblue",
    "Name.Class": "bold",
    "Name.Decorator": "ansiyellow",
    "Name.Function": "bold",
    "Operator.Word": "ansimagenta",
}
"""By Pygments' name for a token."""


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def columns_of(stream: TextIO) -> int | None:
    """The width of a terminal. None for any other stream."""
    try:
        return os.get_terminal_size(stream.fileno()).columns or None
    except (OSError, ValueError):
        return None


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[mK]", "", text)


def highlighted(python: str) -> str:
    """Source code, in the colours that it has at the prompt."""
    from pygments import highlight
    from pygments.formatters.terminal256 import Terminal256Formatter
    from pygments.lexers.python import PythonLexer
    from pygments.style import Style
    from pygments.token import string_to_tokentype

    styles = {string_to_tokentype(token): style for token, style in SYNTAX_STYLES.items()}
    formatter = Terminal256Formatter(style=type("PromptStyle", (Style,), {"styles": styles}))
    return highlight(python, PythonLexer(), formatter)


def dim(text: str) -> str:
    return f"\x1b[90m{text}\x1b[0m"


def bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m"


def red(text: str) -> str:
    return f"\x1b[31m{text}\x1b[0m"


def green(text: str) -> str:
    return f"\x1b[32m{text}\x1b[0m"


def cyan(text: str) -> str:
    return f"\x1b[36m{text}\x1b[0m"
