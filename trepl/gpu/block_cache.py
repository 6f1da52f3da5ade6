"""Lending blocks of device memory, and taking them back as their buffers are dropped."""

import weakref
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from trepl import native
from trepl.core.process.interrupts import uninterrupted


class Buffer(Protocol):
    """A block of device memory, which returns to the cache when this object is dropped.

    Work runs in order, so it may be dropped as soon as the last kernel that uses it is queued.
    """

    @property
    def address(self) -> int: ...


class BlockCache(Protocol):
    def __call__(self, nbytes: int, /) -> Buffer: ...

    @property
    def free_blocks(self) -> dict[int, list[int]]:
        """The addresses of each size. Any thread may pop or append one at any moment."""

    @property
    def allocated(self) -> int: ...

    @property
    def peak(self) -> int: ...

    def reset_peak(self) -> None: ...


def block_cache(
    block_size: Callable[[int], int],
    reserve: Callable[[int, int], int],
    set_in_use: Callable[[int, int], None] | None,
    lock: AbstractContextManager[object],
) -> BlockCache:
    """`reserve(size, nbytes)` gives a new block's address. `set_in_use` is a driver's."""
    if native.is_available and not set_in_use:
        return native.extension.BlockCache(block_size, reserve)
    return _ReportingCache(block_size, reserve, set_in_use or (lambda address, nbytes: None), lock)


class _Buffer:
    __slots__ = ("__weakref__", "address")

    def __init__(self, address: int) -> None:
        self.address = address


class _ReportingCache:
    """The extension's `BlockCache` in Python, where it can tell a driver of every loan."""

    def __init__(
        self,
        block_size: Callable[[int], int],
        reserve: Callable[[int, int], int],
        set_in_use: Callable[[int, int], None],
        lock: AbstractContextManager[object],
    ) -> None:
        self._block_size, self._reserve, self._set_in_use = block_size, reserve, set_in_use
        self._lock = lock
        self._free_blocks: dict[int, list[int]] = {}
        self._live: dict[weakref.ref[_Buffer], tuple[int, int]] = {}
        # A buffer may die in any thread, in the middle of anything. All that happens then is an
        # append, in C: no lock, no CUDA call, and no Python frame to swallow a Ctrl-C.
        self._dropped: deque[weakref.ref[_Buffer]] = deque()
        self._allocated = self.peak = 0

    @uninterrupted
    def __call__(self, nbytes: int, /) -> Buffer:
        size = self._block_size(nbytes)
        with self._lock:
            free_list = self.free_blocks.setdefault(size, [])
            buffer = _Buffer(free_list.pop() if free_list else self._reserve(size, nbytes))
            if size:
                self._live[weakref.ref(buffer, self._dropped.append)] = buffer.address, size
                self._allocated += size
                self.peak = max(self.peak, self._allocated)
                self._set_in_use(buffer.address, nbytes)
        return buffer

    @property
    def free_blocks(self) -> dict[int, list[int]]:
        self._collect_dropped()
        return self._free_blocks

    @property
    def allocated(self) -> int:
        self._collect_dropped()
        return self._allocated

    def reset_peak(self) -> None:
        with self._lock:
            self.peak = self.allocated

    @uninterrupted
    def _collect_dropped(self) -> None:
        with self._lock:
            while self._dropped:
                address, size = self._live.pop(self._dropped.popleft())
                self._allocated -= size
                self._set_in_use(address, 0)
                self._free_blocks[size].append(address)
