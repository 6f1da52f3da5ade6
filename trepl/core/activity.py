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
    start = perf_counter()
    try:
        yield
    finally:
        activity.compile_seconds += perf_counter() - start
