"""What ipykernel would fail to put in a message. The client would wait for ever for its reply."""

from contextlib import suppress
from typing import Any

from trepl.display.plain_report import message_of, name_of
from trepl.jupyter.patches import Method


def sendable(error: BaseException) -> BaseException:
    """The error, or one with its name and message if IPython could not examine it."""
    with suppress(BaseException):
        if error and str(error) is not None and error.__class__.__name__ == name_of(error):
            return error
    stand_in: BaseException = type(name_of(error), (Exception,), {})(message_of(error))
    return stand_in


def pack_any_text(pack: Method, content: object) -> Any:
    """UTF-8 has no lone surrogates, so they go as escapes."""
    try:
        return pack(content)
    except UnicodeEncodeError:
        return pack(_escaped(content))


def _escaped(value: object) -> object:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_escaped(key): _escaped(item) for key, item in value.items()}
    return [_escaped(item) for item in value] if isinstance(value, list | tuple) else value
