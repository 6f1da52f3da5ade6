"""Errors on their way from Python to Lua, and back."""

import json
import re

from trepl.core.errors import TensorError
from trepl.session.streams import InputError

INTERRUPTED = "interrupted!"

_ENGINE_DIMENSION = re.compile(r"\b(dim is|(?:along|outside|at|in) dimension) (\d+)\b")
_ENGINE_POSITION = re.compile(r"(?<=element )\[[\d, ]+\]")


class _Report(BaseException):
    """Its text is the message and then the Lua frames, which is all that a frontend shows."""

    def _render_traceback_(self) -> list[str]:
        return str(self).split("\n")


class LuaError(_Report, Exception):
    """An error that Lua did not catch."""


class LuaInterrupt(_Report, KeyboardInterrupt):
    """Ctrl-C stopped Lua."""


class ArgError(Exception):
    """A call broke one of Torch7's conventions. The text already counts from 1."""


def to_one_based(text: str) -> str:
    """The engine's words, with the dimensions and positions that Lua would give."""
    text = _ENGINE_DIMENSION.sub(lambda dim: f"{dim[1]} {int(dim[2]) + 1}", text)
    return _ENGINE_POSITION.sub(lambda at: str([each + 1 for each in json.loads(at[0])]), text)


def message_for_lua(error: BaseException, function: str) -> str:
    """`function: rule broken: arguments at fault`, with Lua's name and Lua's dimensions."""
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, TensorError):
        reason = to_one_based(error._reason)
    elif isinstance(error, OSError) and error.filename:
        reason = f"{error.filename}: {error.strerror}"
    elif isinstance(error, ModuleNotFoundError):
        reason = f"this needs Python's module {error.name}: pip install 'trepl-torch[lua]'"
    elif isinstance(error, ArgError | InputError):
        reason = str(error)
    else:
        reason = f"{type(error).__name__}: {error}"
    return f"{function}: {reason}"
