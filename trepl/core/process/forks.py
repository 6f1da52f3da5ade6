"""Fork safety: in the child, only the forking thread survives."""

import os
import threading
from collections.abc import Callable


def after_fork_in_child(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def lock() -> "threading.RLock":
    """A lock that is reset in a forked child, like those of `logging`."""
    made = threading.RLock()
    after_fork_in_child(lambda: made._at_fork_reinit())  # type: ignore[attr-defined]
    return made
