"""Running a statement that has an `await`, on an event loop that lasts as long as the session."""

import asyncio
import contextvars
import warnings
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

_kept: asyncio.AbstractEventLoop | None = None


def run_coroutine(coroutine: Coroutine[Any, Any, object]) -> object:
    """Ctrl-C cancels it, so that its `finally` clauses run. Other tasks stay on the loop."""
    loop, context = _session_loop(), contextvars.copy_context()
    task = loop.create_task(_outcome(coroutine), context=context)
    interrupted = False
    try:
        loop.run_until_complete(task)
    except KeyboardInterrupt:
        interrupted = True
    if interrupted:
        task.cancel()
        loop.run_until_complete(task)
    for variable, setting in context.items():  # What a statement sets outlasts it, as in any other.
        variable.set(setting)
    value, error = task.result()
    if interrupted and isinstance(error, asyncio.CancelledError):
        error = KeyboardInterrupt().with_traceback(error.__traceback__)
    try:
        if error is not None:
            raise error
        return value
    finally:
        del error, task  # A cycle through this frame would keep the failed frames' tensors alive.


async def _outcome(coroutine: Coroutine[Any, Any, object]) -> tuple[object, BaseException | None]:
    """An error comes as a value, so that its traceback gets none of the loop's frames."""
    try:
        return await coroutine, None
    except BaseException as error:
        return None, error


def _session_loop() -> asyncio.AbstractEventLoop:
    """The loop that the user has set, or else the last one: `asyncio.run` leaves none set."""
    global _kept
    with suppress(RuntimeError), warnings.catch_warnings(action="ignore"):
        if not (current := asyncio.get_event_loop()).is_closed():
            _kept = current
    if _kept is None or _kept.is_closed():
        _kept = asyncio.new_event_loop()
    asyncio.set_event_loop(_kept)
    return _kept
