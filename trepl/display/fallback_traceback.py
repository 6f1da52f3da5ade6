"""An error's report when the error, or the state it left, defeats the usual one."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import TracebackType

from trepl.display.user_frames import Origin, origin_of

_MOST_LINKS = 100_000


def report_or_plain(report: Callable[[], str], error: BaseException) -> str:
    """The first that works of `report()`, Python's own, and one that trusts nothing of the error.

    Each runs the error's methods, which may raise anything, even SystemExit.
    """
    for attempt in (report, partial(_pythons_report, error)):
        with suppress(BaseException):
            if _has_an_end(error):
                return attempt()
    frames = ""
    with suppress(BaseException):
        if lines := traceback.format_tb(_below_fronts(error)):
            frames = "".join(["Traceback (most recent call last):\n", *lines])
    return f"{frames}{name_of(error)}: {message_of(error)}".removesuffix(": ") + "\n"


def name_of(error: BaseException) -> str:
    name: str = vars(type)["__name__"].__get__(type(error))  # Past any metaclass.
    return name


def message_of(error: BaseException) -> str:
    try:
        return str.__str__(str(error))  # A subclass of str becomes a plain one.
    except BaseException:
        return "<exception str() failed>"


def traceback_of(error: BaseException) -> TracebackType | None:
    """The real one, whatever its class does with attributes."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def _pythons_report(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, _below_fronts(error)))


def _below_fronts(error: BaseException) -> TracebackType | None:
    entry = traceback_of(error)
    while entry and origin_of(entry.tb_frame) is Origin.FRONT:
        entry = entry.tb_next
    return entry


def _has_an_end(error: BaseException) -> bool:
    """`traceback` follows causes that a property makes up, and groups that share their members."""
    pending, seen = [error], {}
    for _ in range(_MOST_LINKS):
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
