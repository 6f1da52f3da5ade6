"""Deferring Ctrl-C while trepl is in a critical section.

Python raises KeyboardInterrupt almost anywhere, even as an `__exit__` begins, which would leave
`no_grad` on for good. So the fronts install a handler that looks at the stack first. Nothing is
wrapped, and the guarded code runs no slower. Guarded are trepl's context managers, its modules
while they load, finalisers, and whatever is marked `uninterrupted`.
"""

import _thread
import signal
import threading
import time
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_LONGEST_DELAY = 5.0  # Seconds. Guarded code that hangs can still be stopped.
_RETRY_SECONDS = 0.001
_GUARDED_NAMES = ("__enter__", "__exit__", "<module>")
_SWALLOWING_NAMES = ("__del__", "_slotnames")  # The second is pickle's, and has a bare `except`.

_is_guarded: dict[CodeType, bool] = {}
_deadline: float | None = None


def uninterrupted(function: F) -> F:
    """Ctrl-C waits for the end of this function."""
    _is_guarded[function.__code__] = True
    return function


def interruptible(function: F) -> F:
    """Ctrl-C stops this function at once, whoever called it."""
    _is_guarded[function.__code__] = False
    return function


def install() -> None:
    """A front calls it before each statement. A handler of the user's own stays."""
    global _deadline
    if threading.current_thread() is threading.main_thread() and hasattr(signal, "pthread_kill"):
        _deadline = None
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _on_ctrl_c)


def deliver_pending() -> None:
    """Give a deferred Ctrl-C time to arrive. For loops that spend nearly all their time guarded."""
    if _deadline is not None:
        time.sleep(100 * _RETRY_SECONDS)


def _on_ctrl_c(number: int, frame: FrameType | None) -> None:
    global _deadline
    if _deadline is None:
        _deadline = time.monotonic() + _LONGEST_DELAY
    if time.monotonic() < _deadline and _must_wait(frame):
        # Unlike `threading`, this takes no lock that the interrupted code may hold.
        _thread.start_new_thread(_retry, (threading.get_ident(),))
        return
    _deadline = None
    raise KeyboardInterrupt


def _retry(main_thread: int) -> None:
    time.sleep(_RETRY_SECONDS)
    signal.pthread_kill(main_thread, signal.SIGINT)


def _must_wait(frame: FrameType | None) -> bool:
    while frame:
        code = frame.f_code
        if code in _is_guarded:
            return _is_guarded[code]
        if code.co_name in _SWALLOWING_NAMES:
            return True
        if code.co_name in _GUARDED_NAMES and _module_of(frame).startswith("trepl."):
            return True
        frame = frame.f_back
    return False


def _module_of(frame: FrameType) -> str:
    """A `contextmanager` belongs to the module of its generator."""
    if frame.f_globals.get("__name__") == "contextlib":
        generator = getattr(frame.f_locals.get("self"), "gen", None)
        frame = getattr(generator, "gi_frame", None) or frame
    return str(frame.f_globals.get("__name__"))
