"""The parameters of the call that is being typed."""

import inspect
import re
from typing import Any

from trepl.display.lookup import UNKNOWN
from trepl.session.assistance.cursor import Call, read_cursor
from trepl.session.assistance.guessing import Names, function_of, guess
from trepl.session.language import Hint

_KEYWORD = re.compile(r"(\w+) *=(?!=)")
_DOCUMENTED = re.compile(r"\s*[\w.]+(\(.*?\))(?: *->.*)?$", re.MULTILINE)


def hint(before_cursor: str, names: Names) -> Hint | None:
    call = read_cursor(before_cursor).call
    parameters = parameters_of(guess(call.callee, names)) if call else None
    if call is None or parameters is None:
        return None
    return Hint(call.callee.rpartition(".")[2], parameters, _current(call, parameters))


def parameters_of(callee: object) -> list[str] | None:
    """Each as in a `def`, without its annotation. A bare `*` counts as one."""
    function: Any = function_of(callee)
    if function is UNKNOWN:
        return None
    try:
        signature = inspect.signature(function)
        return _listed(signature)
    except Exception:  # Functions written in C, as PyTorch's are, may tell it in their first line.
        return _documented(function.__doc__)


def _listed(signature: inspect.Signature) -> list[str]:
    texts: list[str] = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(t[0] == "*" for t in texts):
            texts.append("*")
        text = str(parameter.replace(annotation=parameter.empty))
        texts.append(text if len(text) < 60 and text.isprintable() else f"{parameter.name}=...")
    return texts


def _documented(docstring: object) -> list[str] | None:
    first_line = _DOCUMENTED.match(docstring) if isinstance(docstring, str) else None
    if not first_line:
        return None
    return [part.strip() for part in re.split(r",(?![^(]*\))", first_line[1][1:-1]) if part.strip()]


def _current(call: Call, parameters: list[str]) -> int | None:
    names = [text.partition("=")[0] for text in parameters]
    if keyword := _KEYWORD.match(call.argument):
        wanted = (
            index for index, name in enumerate(names) if name == keyword[1] or name[:2] == "**"
        )
        return next(wanted, None)
    for index, name in enumerate(names):
        if name == "*" or name.startswith("**"):
            break
        if index == call.position or name.startswith("*"):
            return index
    return None
