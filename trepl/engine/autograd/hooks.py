"""The handle that every `register_*_hook` returns."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any

from trepl.engine.autograd import undo_log
from trepl.engine.rules import checks


class RemovableHandle:
    """Undoes the registration of a hook, by `remove()` or at the end of a `with` block."""

    __module__ = "trepl.utils.hooks"

    _ids = itertools.count()
    _extra: Sequence[dict[int, Any]] = ()

    def __init__(
        self,
        hooks: dict[int, Any],
        hook: Callable[..., Any] | EllipsisType = ...,
        prepend: bool = False,
        *,
        extra_dict: dict[int, Any] | list[dict[int, Any]] | None = None,
    ) -> None:
        """Without `hook`, the caller stores one under `id`, which leaves `extra_dict` with it."""
        checks.require(hook is ... or callable(hook), "expected a function", hook=hook)
        self._hooks = hooks
        self._extra = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or ()
        undo_log.save_dicts(hooks, *self._extra)
        # Unpickled hooks keep their ids, so skip those in use.
        self.id = next(each for each in self._ids if each not in hooks)
        earlier = list(hooks) if prepend else []
        if hook is not ...:
            hooks[self.id] = hook
        for key in earlier:
            hooks[key] = hooks.pop(key)

    def remove(self) -> None:
        undo_log.save_dicts(self._hooks, *self._extra)
        for table in (self._hooks, *self._extra):
            table.pop(self.id, None)

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
