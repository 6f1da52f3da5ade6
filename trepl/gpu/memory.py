"""A caching allocator, because the driver is slow to allocate, and synchronises to free."""

import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from trepl.core.errors import OutOfMemoryError
from trepl.core.process import forks, low_memory
from trepl.core.process.interrupts import uninterrupted
from trepl.core.strides import ceil_div
from trepl.core.units import bytes_text
from trepl.gpu.driver import Driver

Result = TypeVar("Result")

_SMALLEST_BLOCK = 512


class Buffer:
    """A block of device memory, which returns to the cache when this object is dropped.

    Work runs in order, so it may be dropped as soon as the last kernel that uses it is queued.
    """

    __slots__ = ("__weakref__", "address")

    def __init__(self, address: int) -> None:
        self.address = address


NO_BUFFER = Buffer(0)


@lru_cache(maxsize=4096)
def block_size(nbytes: int) -> int:
    """Sizes go up in steps of at most an eighth, so that tensors of like size share blocks."""
    step = max(_SMALLEST_BLOCK, 1 << nbytes.bit_length() >> 4)
    return ceil_div(nbytes, step) * step


class Memory:
    """One device's allocator. The figures are bytes of whole blocks."""

    def __init__(self, driver: Driver, device_name: str) -> None:
        self._driver = driver
        self._device_name = device_name
        self._lock = forks.lock()
        self._free_blocks: defaultdict[int, list[int]] = defaultdict(list)
        self._live: dict[weakref.ref[Buffer], tuple[int, int]] = {}
        # A buffer may die in any thread, in the middle of anything. All that happens then is an
        # append, in C: no lock, no CUDA call, and no Python frame to swallow a Ctrl-C.
        self._dropped: deque[weakref.ref[Buffer]] = deque()
        self._allocated = 0
        self.reserved = self.peak_allocated = self.peak_reserved = 0

    @property
    def allocated(self) -> int:
        with self._lock:
            self._collect_dropped()
            return self._allocated

    @uninterrupted
    def allocate(self, nbytes: int) -> Buffer:
        if not nbytes:
            return NO_BUFFER
        size = block_size(nbytes)
        with self._lock:
            self._collect_dropped()
            free_blocks = self._free_blocks.get(size)
            address = free_blocks.pop() if free_blocks else self._reserve(size, nbytes)
            buffer = Buffer(address)
            self._live[weakref.ref(buffer, self._dropped.append)] = address, size
            self._allocated += size
            if self._allocated > self.peak_allocated:
                self.peak_allocated = self._allocated
            self._driver.set_in_use(address, nbytes)
        return buffer

    @uninterrupted
    def empty_cache(self) -> None:
        """Give the cached blocks back to the driver."""
        with self._lock:
            self._collect_dropped()
            if any(self._free_blocks.values()):
                self._driver.synchronize()
            for size, addresses in self._free_blocks.items():
                while addresses:
                    self.reserved -= size
                    self._driver.free(addresses.pop())

    def retry_on_oom(self, action: Callable[..., Result], *arguments: object) -> Result:
        """Call `action`, and if it runs out of device memory, empty the cache and call it again."""
        try:
            return action(*arguments)
        except OutOfMemoryError:
            self.empty_cache()
            return action(*arguments)

    def reset_peaks(self) -> None:
        with self._lock:
            self.peak_allocated, self.peak_reserved = self.allocated, self.reserved

    @uninterrupted
    def _collect_dropped(self) -> None:
        while self._dropped:
            address, size = self._live.pop(self._dropped.popleft())
            self._allocated -= size
            self._driver.set_in_use(address, 0)
            self._free_blocks[size].append(address)

    def _reserve(self, size: int, nbytes: int) -> int:
        address = self.retry_on_oom(self._driver.allocate, size)
        if address is None:
            self.empty_cache()
            address = self._driver.allocate(size)
        if address is None and size <= self._driver.memory_info()[1]:
            low_memory.release_memory()
            self.empty_cache()
            address = self._driver.allocate(size)
        if address is None:
            free, total = self._driver.memory_info()
            raise OutOfMemoryError(
                f"out of memory on {self._device_name}: {bytes_text(nbytes)} needed,"
                f" {bytes_text(free)} free of {bytes_text(total)},"
                f" {bytes_text(self._allocated)} in tensors"
            )
        self.reserved += size
        self.peak_reserved = max(self.peak_reserved, self.reserved)
        return address
