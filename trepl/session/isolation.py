"""Protecting the frontend from a statement that rebinds built-ins, limits recursion or forks."""

import builtins
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from types import ModuleType
from typing import Any, NoReturn

from trepl.session.streams import flush_standard_streams

_BUILTINS = vars(builtins)
_NAMES = [name for name in _BUILTINS if name[0] != "_"] + ["__build_class__"]
_DELETED = object()
_DEFAULT_RECURSION_LIMIT = 1000


class UserOverrides:
    """The built-ins that statements have rebound, and a recursion limit that they have lowered.

    The frontend and its libraries need the originals, so the overrides apply only within `with`.
    """

    def __init__(self) -> None:
        self._rebound: dict[str, object] = {}
        self._low_limit: int | None = None
        self._originals: dict[str, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self.thread: int | None = None
        """The thread that has applied them."""

    def __enter__(self) -> None:
        self._originals = {name: _BUILTINS.get(name) for name in (*_NAMES, "__import__")}
        self._modules = sys.modules.copy()
        self.thread = get_ident()
        if self._low_limit:
            with suppress(RecursionError):  # The frontend is deeper now than it was then.
                sys.setrecursionlimit(self._low_limit)
        for name, value in self._rebound.items():
            if value is _DELETED:
                _BUILTINS.pop(name, None)
            else:
                _BUILTINS[name] = value

    def __exit__(self, *_: object) -> None:
        """On entry no built-in can be trusted, and the stack may have no room for a call."""
        self.thread = None
        limit = sys.getrecursionlimit()
        self._low_limit = limit if limit < _DEFAULT_RECURSION_LIMIT else None
        if self._low_limit:
            sys.setrecursionlimit(_DEFAULT_RECURSION_LIMIT)
        self._rebound = {}
        for name in _NAMES:
            if _BUILTINS.get(name) is not self._originals[name]:
                self._rebound[name] = _BUILTINS.get(name, _DELETED)
                _BUILTINS[name] = self._originals[name]
        if "sys" not in sys.modules:  # After `clear()`, which leaves nothing importable.
            sys.modules.update(self._modules)
        try:
            __import__("sys")  # A hook that works stays, for the threads that import meanwhile.
        except Exception:  # IPython could run no further statement, not even a fix.
            _BUILTINS["__import__"] = self._originals["__import__"]

    def call_without(self, action: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call frontend code in the middle of a statement, with the overrides lifted."""
        if self.thread != get_ident():
            return action(*args, **kwargs)
        self.__exit__()
        try:
            return action(*args, **kwargs)
        finally:
            self.__enter__()


def exit_forked_child(
    error: BaseException | None, report: Callable[[BaseException], str]
) -> NoReturn:
    """Exit a child that outlives its statement, or two processes would share one frontend."""
    status = int(error is not None)
    try:
        if isinstance(error, SystemExit):
            if isinstance(error.code, int | None):
                status = (error.code or 0) % 256
            else:
                print(error.code, file=sys.stderr)
        elif error is not None:
            sys.stderr.write(report(error))
    finally:
        flush_standard_streams()
        os._exit(status)
