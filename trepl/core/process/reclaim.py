"""When memory is short: letting go of what a front keeps unasked, and then refusing in time."""

import gc
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from trepl.core.errors import OutOfMemoryError
from trepl.core.units import bytes_text

P = ParamSpec("P")
R = TypeVar("R")

CHECK_THRESHOLD = 1 << 18  # Bytes. Less is always granted.
_LARGE = 1 << 26  # Above it, a look at the free memory costs next to nothing.
_RESERVE = 1 << 26  # For the session to report the error, and to go on.
_LARGEST_ALLOWANCE = 1 << 30

_allowance: float = _LARGE  # What lesser claims may take in all before the next look.

# Each drops the results or the traceback that it keeps, and says whether it had any.
release_hooks: list[Callable[[], bool]] = []


def release_memory() -> None:
    """Free all that the user has no name for. A back end calls it before its last try."""
    dropped = [drop() for drop in release_hooks]
    gc.collect()  # A traceback is a cycle, and the collector cannot see how much a cycle holds.
    if any(dropped):
        notice = "trepl: memory is short, so the last results and traceback were let go"
        print(notice, file=sys.stderr)


def require_memory(nbytes: int) -> bool:
    """Host memory runs out when it is first written to, too late for any error. So look ahead.

    True for so large a share that it must be written to at once, or the next look would be wrong.
    """
    global _allowance
    if nbytes < CHECK_THRESHOLD:
        return False
    if nbytes <= _allowance and nbytes <= _LARGE:
        _allowance -= nbytes
        return False
    from trepl.core.process import host_memory

    room = host_memory.available_bytes() - _RESERVE
    if room < nbytes < host_memory.total_bytes():  # A hopeless request must cost nothing.
        release_memory()
        room = host_memory.available_bytes() - _RESERVE
    if room < nbytes:
        _allowance = 0
        raise out_of_memory(nbytes, f", {bytes_text(int(max(room, 0)))} free")
    _allowance = min((room - nbytes) / 4, _LARGEST_ALLOWANCE)
    return nbytes > room / 8


def out_of_memory(nbytes: int, detail: str = "") -> OutOfMemoryError:
    return OutOfMemoryError(f"out of memory on cpu: {bytes_text(nbytes)} needed{detail}")


def retry_on_oom(action: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call something that takes host memory, and that does no harm if it is started again."""
    try:
        return action(*args, **kwargs)
    except MemoryError:
        release_memory()
    return action(*args, **kwargs)
