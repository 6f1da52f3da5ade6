"""Letting go of what a front keeps for the user's convenience, before an allocation fails."""

import gc
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

LARGE = 1 << 26  # From this many bytes, a look at the free memory costs next to nothing.

# Each drops the results or the traceback that it keeps, and says whether it had any.
holders: list[Callable[[], bool]] = []


def let_go() -> None:
    """Free all that the user has no name for. A back end calls it before its last try."""
    dropped = [drop() for drop in holders]
    gc.collect()  # A traceback is a cycle, and the collector cannot see how much a cycle holds.
    if any(dropped):
        notice = "trepl: memory is short, so the last results and traceback were let go"
        print(notice, file=sys.stderr)


def before_filling(nbytes: int) -> None:
    """Host memory runs out when it is first written to, too late for any error. So look ahead."""
    from trepl.core.host_memory import available_bytes

    if holders and nbytes + LARGE > available_bytes():
        let_go()


def making_room(action: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call something that takes host memory, and that does no harm if it is started again."""
    try:
        return action(*args, **kwargs)
    except MemoryError:
        let_go()
    return action(*args, **kwargs)
