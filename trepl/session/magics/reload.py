"""`%autoreload`, `%aimport` and `%load_ext`, on IPython's autoreload extension."""

import importlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from types import ModuleType, SimpleNamespace
from typing import Any

from trepl.session.language import Language
from trepl.session.magics import UsageError


def load_ext(session: Language, line: str) -> None:
    """Accept `%load_ext autoreload`, as IPython needs it. Other extensions need a notebook."""
    if line == "autoreload":
        _extension(session)
    elif line != "trepl":
        raise UsageError(f"%load_ext: only autoreload loads outside a notebook: got {line!r}")


def autoreload(session: Language, line: str) -> None:
    """Reload the modules whose files have changed, and update their functions and objects.

    Modes:
        2, all: before each statement.
        3, complete: likewise, and new names of a module become variables.
        1, explicit: before each statement, but only the modules that %aimport names.
        0, off: never.
        nothing, now: once, now.
        -p: after a mode, say which modules are reloaded.
    """
    from IPython.core.error import UsageError as IPythonUsageError

    try:
        _extension(session).autoreload(line)
    except (IPythonUsageError, ValueError):
        raise UsageError(f"%autoreload: takes 0, 1, 2, 3 or nothing: got {line!r}") from None


def aimport(session: Language, line: str) -> None:
    """Import modules, and mark them for `%autoreload 1`. `-NAME` is never reloaded."""
    _extension(session).aimport(line)


def reload_in_place(module: ModuleType) -> None:
    """Existing functions, classes and instances get the new code too."""
    from IPython.extensions.autoreload import superreload

    # Python takes cached code for current if the source has the same size and second.
    with suppress(OSError):
        os.remove(vars(module).get("__cached__") or "")
    superreload(module, importlib.reload)  # type: ignore[no-untyped-call]


@cache
def _extension(session: Language) -> Any:
    if session.name != "python":
        raise UsageError("%autoreload: only Python's modules can be reloaded")
    from IPython.extensions.autoreload import AutoreloadMagics

    shell = SimpleNamespace(user_ns=session.namespace, push=session.namespace.update)
    extension = AutoreloadMagics(shell)  # type: ignore[no-untyped-call]
    session.before_statement.append(partial(_quietly, extension._reloader.check))
    session.after_statement.append(partial(_quietly, extension.post_execute_hook))
    return extension


def _quietly(hook: Callable[[], object]) -> None:
    """It reports a failed reload itself. An odd entry in `sys.modules` must stop no statement."""
    with suppress(Exception):
        hook()
