"""Names, attributes, keyword arguments, keys and paths that could follow what is typed."""

import keyword
import re
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from trepl.display.lookup import UNKNOWN
from trepl.session.assistance.cursor import Cursor, read_cursor
from trepl.session.assistance.guessing import Instance, Names, guess
from trepl.session.assistance.paths import paths_starting_with
from trepl.session.assistance.signatures import parameters_of

_LAST_NAME = re.compile(r"(?:(.+)\.)?(\w*)", re.DOTALL)
_FROM_IMPORT = re.compile(r"(?:.*\n)*\s*from +([\w.]+) +import [\w, ]*")


def complete(before_cursor: str, names: Names) -> tuple[str, list[str]]:
    """The end of the text that is to be replaced, and what could replace it."""
    cursor = read_cursor(before_cursor)
    if cursor.string is not None:
        return cursor.string, _strings(cursor.string, guess(cursor.indexed, names))
    typed = _LAST_NAME.fullmatch(cursor.chain)
    if not typed:
        return "", []
    owner, start = typed.groups()
    if importing := _FROM_IMPORT.fullmatch(before_cursor):
        module = guess(importing[1], {**sys.modules, **names})
        candidates = _attributes(module) if type(module) is ModuleType else []
    elif owner:
        candidates = _attributes(guess(owner, names))
    else:
        candidates = [*_keywords(cursor, names), *([*names, *keyword.kwlist] if start else [])]
    wanted = (name for name in candidates if isinstance(name, str) and name.startswith(start))
    return start, sorted({name for name in wanted if start or not name.startswith("_")})


def _strings(start: str, indexed: Any) -> list[str]:
    if not issubclass(type(indexed), dict):
        return paths_starting_with(start)
    keys = dict.keys(indexed)
    return sorted(key for key in keys if type(key) is str and key.startswith(start))


def _attributes(owner: object) -> Iterable[str]:
    if owner is UNKNOWN:
        return []
    try:
        return dir(owner.of if type(owner) is Instance else owner)
    except Exception:  # A __dir__ that fails has nothing to offer.
        return []


def _keywords(cursor: Cursor, names: Names) -> list[str]:
    if cursor.call is None or cursor.call.argument != cursor.chain:
        return []
    parameters = parameters_of(guess(cursor.call.callee, names)) or []
    return [f"{name}=" for text in parameters if (name := text.partition("=")[0]).isidentifier()]
