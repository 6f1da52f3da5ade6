"""The handle that every `register_*_hook` returns."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from trepl.engine.autograd import undo_log
from trepl.engine.rules import checks


class RemovableHandle:
    """Undoes the registration of a hook, by `remove()` or at the end of a `with` block."""

    __module__ = "trepl.utils.hooks"

    _ids = itertools.count()

    def __init__(
        self, hooks: dict[int, Any], hook: Callable[..., Any], prepend: bool = False
    ) -> None:
        checks.require(callable(hook), "expected a function", hook=hook)
        undo_log.save_dicts(hooks)
        self._hooks = hooks
        # Unpickled hooks keep their ids, so skip those in use.
        self.id = next(each for each in self._ids if each not in hooks)
        earlier = list(hooks) if prepend else []
        hooks[self.id] = hook
        for key in earlier:
            hooks[key] = hooks.pop(key)

    def remove(self) -> None:
        undo_log.save_dicts(self._hooks)
        self._hooks.pop(self.id, None)

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
