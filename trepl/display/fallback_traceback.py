"""Reporting an exception whose own methods fail, or that has left the interpreter broken."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import TracebackType

from trepl.display.user_frames import Origin, origin_of

_MAX_CHAIN_LENGTH = 100_000


def format_with_fallback(report: Callable[[], str], error: BaseException) -> str:
    """Try `report()`, then Python's traceback, then one that trusts none of the error's methods.

    Those methods are the user's code, and may raise anything, even SystemExit.
    """
    for attempt in (report, partial(_standard_traceback, error)):
        with suppress(BaseException):
            if _is_chain_finite(error):
                return attempt()
    frames = ""
    with suppress(BaseException):
        if lines := traceback.format_tb(_without_frontend_frames(error)):
            frames = "".join(["Traceback (most recent call last):\n", *lines])
    return f"{frames}{safe_name(error)}: {safe_message(error)}".removesuffix(": ") + "\n"


def safe_name(error: BaseException) -> str:
    name: str = vars(type)["__name__"].__get__(type(error))  # Bypasses any metaclass.
    return name


def safe_message(error: BaseException) -> str:
    try:
        return str.__str__(str(error))  # A subclass of str becomes a plain one.
    except BaseException:
        return "<exception str() failed>"


def safe_traceback(error: BaseException) -> TracebackType | None:
    """`error.__traceback__`, bypassing any override of attribute access."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def _standard_traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, _without_frontend_frames(error)))


def _without_frontend_frames(error: BaseException) -> TracebackType | None:
    entry = safe_traceback(error)
    while entry and origin_of(entry.tb_frame) is Origin.FRONTEND:
        entry = entry.tb_next
    return entry


def _is_chain_finite(error: BaseException) -> bool:
    """Whether `traceback` would finish: a property can invent causes without end."""
    pending, seen = [error], {}
    for _ in range(_MAX_CHAIN_LENGTH):
        if not pending:
            return True
        link = pending.pop()
        seen[id(link)] = link
        for earlier in (link.__cause__, link.__context__):
            if earlier is not None and id(earlier) not in seen:
                pending.append(earlier)
        if isinstance(link, BaseExceptionGroup):
            pending += link.exceptions
    return False
