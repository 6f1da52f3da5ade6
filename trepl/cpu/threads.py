"""How many threads the compiled kernels use."""

import os

from trepl import native


def _usable_cores() -> int:
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdecimal() and int(requested):
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    return _count


def set_thread_count(count: int) -> None:
    global _count
    _count = count
    if native.is_available:
        native.extension.set_threads(count)


_count: int
set_thread_count(_usable_cores())
