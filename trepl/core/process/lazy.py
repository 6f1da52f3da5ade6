"""Thread-safe lazy initialisation."""

import ast
import functools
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


@functools.cache
def deferred_imports(file: str) -> dict[str, str]:
    """Each name that a file imports under its `if TYPE_CHECKING`, and its source module."""
    with open(file, "rb") as source:
        (block,) = [node for node in ast.parse(source.read()).body if isinstance(node, ast.If)]
    imports = [node for node in block.body if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in imports for alias in node.names}
