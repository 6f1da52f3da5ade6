"""Reversible monkey-patches, for a shell that is already running."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

Method = Callable[..., Any]


class Patches(ExitStack):
    """Closing it undoes the changes."""

    def wrap(self, owner: object, name: str, wrapper: Method) -> None:
        """Put `wrapper` in a method's place. It gets the method as its first argument."""
        original = getattr(owner, name)
        setattr(owner, name, partial(wrapper, original))
        self.callback(setattr, owner, name, original)
