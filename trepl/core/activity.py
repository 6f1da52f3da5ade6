"""Counters that the timing line and the profiler read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Activity(threading.local):
    """This thread's counters. A timer reads them before and after."""

    compile_seconds = 0.0
    emulated_calls = 0


activity = Activity()


@contextmanager
def compiling() -> Iterator[None]:
    start, before = perf_counter(), activity.compile_seconds
    try:
        yield
    finally:  # Any block within this one is part of it.
        activity.compile_seconds = before + perf_counter() - start
