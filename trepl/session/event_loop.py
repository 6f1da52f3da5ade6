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
    errors: list[BaseException] = []
    task = loop.create_task(_catching(coroutine, errors), context=context)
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
    if not errors:
        return task.result()
    # No variable holds the error: a cycle with its traceback would keep the frames' tensors alive.
    if interrupted and isinstance(errors[0], asyncio.CancelledError):
        raise KeyboardInterrupt().with_traceback(errors.pop().__traceback__)
    raise errors.pop()


async def _catching(coroutine: Coroutine[Any, Any, object], errors: list[BaseException]) -> object:
    """An error is set aside, so that its traceback gets none of the loop's frames."""
    try:
        return await coroutine
    except BaseException as error:
        errors.append(error)
        return None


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
