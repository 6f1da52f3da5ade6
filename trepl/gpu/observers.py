"""Hooks that tell the profiler of the user's own kernels, which go through no primitive."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from trepl.core.activity import activity

if TYPE_CHECKING:
    from trepl.gpu.profiling.counts import KernelProfile

# While there is one, a launch waits for the device before and after, and then calls each with its
# profile and its seconds.
observers: list[Callable[[KernelProfile, float], None]] = []


def clock() -> float:
    """Seconds, less those that this thread has spent compiling."""
    return perf_counter() - activity.compile_seconds


def report(profile: KernelProfile, start: float) -> None:
    seconds = clock() - start
    for observe in list(observers):
        observe(profile, seconds)
