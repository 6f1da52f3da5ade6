"""Hooks that tell the profiler of the user's own kernels, which go through no primitive."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepl.gpu.profiling.counts import KernelProfile

# While there is one, a launch waits for the device before and after, and then calls each with its
# profile and its seconds.
observers: list[Callable[[KernelProfile, float], None]] = []
