"""Hooks that tell the profiler of the user's own kernels, which go through no primitive."""

from collections.abc import Callable
from typing import NamedTuple


class Traffic(NamedTuple):
    """A launch's accesses to global memory. An atomic is a load and a store."""

    loads: int
    stores: int
    loaded_bytes: int
    stored_bytes: int


class KernelRun(NamedTuple):
    name: str
    seconds: float
    traffic: Traffic | None  # Only the emulator can count.


# While there is one, a launch waits for the device before and after, and then calls each.
observers: list[Callable[[KernelRun], None]] = []
