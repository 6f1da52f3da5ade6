"""Thread-safe lazy initialisation."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import TypeVar

from trepl.core.process import forks

Key = TypeVar("Key")
Value = TypeVar("Value")

_importing = forks.lock()


def interned(make: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """A cache for values whose identity matters: `functools.cache` may give each thread its own."""
    made: dict[Key, Value] = {}
    return lambda key: made[key] if key in made else made.setdefault(key, make(key))


def import_module(name: str) -> ModuleType:
    """Under a lock: threads that import a package's modules at once see it half initialised.

    So that this cannot deadlock, no module of ours may call this while it is being imported.
    """
    with _importing:
        return importlib.import_module(name)
