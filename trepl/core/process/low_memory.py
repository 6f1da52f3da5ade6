"""When memory is short: dropping a session's cached results, and raising before the OOM killer."""

import gc
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from trepl.core.errors import OutOfMemoryError
from trepl.core.units import bytes_text

P = ParamSpec("P")
R = TypeVar("R")

CHECK_THRESHOLD = 1 << 18  # Bytes. Smaller requests are not checked.
_LARGE = 1 << 26  # Above it, reading the free memory costs little beside the allocation.
_RESERVE = 1 << 26  # For the session to report the error, and to go on.
_MAX_ALLOWANCE = 1 << 30

_allowance: float = _LARGE  # What smaller requests may take in all before the next reading.

# Each drops the results or the traceback that it keeps, and says whether it had any.
release_hooks: list[Callable[[], bool]] = []


def release_memory() -> None:
    """Free what no variable of the user's refers to. A back end calls it before its last retry."""
    dropped = [drop() for drop in release_hooks]
    gc.collect()  # A traceback is a cycle, and the collector cannot see how much a cycle holds.
    if any(dropped):
        notice = "trepl: memory is short, so the last results and traceback were let go"
        print(notice, file=sys.stderr)


def require_memory(nbytes: int) -> bool:
    """Raise unless the host has this much free. Pages fail at their first write, too late to raise.

    True if the request is so large that the caller must touch its pages now, or the next check
    would count them as free.
    """
    global _allowance
    if nbytes < CHECK_THRESHOLD:
        return False
    if nbytes <= _allowance and nbytes <= _LARGE:
        _allowance -= nbytes
        return False
    from trepl.core.process import host_memory

    room = host_memory.available_bytes() - _RESERVE
    if room < nbytes < host_memory.total_bytes():  # Drop nothing for a request that cannot fit.
        release_memory()
        room = host_memory.available_bytes() - _RESERVE
    if room < nbytes:
        _allowance = 0
        raise out_of_memory(nbytes, f", {bytes_text(int(max(room, 0)))} free")
    _allowance = min((room - nbytes) / 4, _MAX_ALLOWANCE)
    return nbytes > room / 8


def out_of_memory(nbytes: int, detail: str = "") -> OutOfMemoryError:
    return OutOfMemoryError(f"out of memory on cpu: {bytes_text(nbytes)} needed{detail}")


def retry_on_oom(action: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call `action`, and after a MemoryError free memory and call it again."""
    try:
        return action(*args, **kwargs)
    except MemoryError:
        release_memory()
    return action(*args, **kwargs)
