"""Settings that are part of every key, such as `no_grad` and the default dtype."""

import itertools
from collections.abc import Hashable

from trepl import native

_PLACES = 4  # For each thread, and for the process.
_taken = {True: itertools.count(), False: itertools.count()}


class Mode:
    """A setting that definitions read. Whoever changes the setting calls `set`."""

    def __init__(self, default: Hashable, *, per_thread: bool) -> None:
        self._per_thread, self._place = per_thread, next(_taken[per_thread])
        assert self._place < _PLACES
        self._codes, self._unused = {default: 0}, itertools.count(1)

    def set(self, value: Hashable) -> None:
        if native.is_available:
            if (code := self._codes.get(value)) is None:
                code = self._codes.setdefault(value, next(self._unused))
            native.extension.set_mode(self._per_thread, self._place, code)
