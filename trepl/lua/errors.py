"""Errors on their way from Python to Lua, and back."""

import re

from trepl.core.errors import TensorError
from trepl.session.streams import InputError

_ENGINE_DIMENSION = re.compile(r"\b(dim is|(?:along|outside|at|in) dimension) (\d+)\b")


class LuaError(Exception):
    """An error that Lua did not catch. Its text is the message, then the Lua frames."""


class LuaInterrupt(KeyboardInterrupt):
    """Ctrl-C stopped Lua. Its text is that of a `LuaError`."""


class Refusal(Exception):
    """A call broke one of Torch7's conventions. The text already counts from 1."""


def message_for_lua(error: BaseException, function: str) -> str:
    """`function: rule broken: arguments at fault`, with Lua's name and Lua's dimensions."""
    if isinstance(error, KeyboardInterrupt):
        return "interrupted!"
    if isinstance(error, TensorError):
        reason = _ENGINE_DIMENSION.sub(lambda dim: f"{dim[1]} {int(dim[2]) + 1}", error._reason)
    elif isinstance(error, OSError) and error.filename:
        reason = f"{error.filename}: {error.strerror}"
    elif isinstance(error, Refusal | InputError):
        reason = str(error)
    else:
        reason = f"{type(error).__name__}: {error}"
    return f"{function}: {reason}"
