"""A caching allocator, because the driver is slow to allocate, and synchronises to free."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from trepl.core.errors import OutOfMemoryError
from trepl.core.process import forks, low_memory
from trepl.core.process.interrupts import uninterrupted
from trepl.core.strides import ceil_div
from trepl.core.units import bytes_text
from trepl.gpu.block_cache import block_cache
from trepl.gpu.driver import Driver

Result = TypeVar("Result")

_SMALLEST_BLOCK = 512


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
        self._cache = block_cache(block_size, self._reserve, driver.set_in_use, self._lock)
        self.allocate = self._cache
        self.reserved = self.peak_reserved = 0

    @property
    def allocated(self) -> int:
        return self._cache.allocated

    @property
    def peak_allocated(self) -> int:
        return self._cache.peak

    @uninterrupted
    def empty_cache(self) -> None:
        """Give the cached blocks back to the driver."""
        with self._lock:
            free_blocks = self._cache.free_blocks
            # Taken before the wait: a block that is dropped during it may have work queued.
            taken = [
                (size, address)
                for size, addresses in free_blocks.copy().items()
                for address in _pop_all(addresses)
                if size
            ]
            try:
                if taken:
                    self._driver.synchronize()
                while taken:
                    size, address = taken.pop()
                    self.reserved -= size
                    self._driver.free(address)
            finally:
                for size, address in taken:
                    free_blocks[size].append(address)

    def retry_on_oom(self, action: Callable[..., Result], *arguments: object) -> Result:
        """Call `action`, and if it runs out of device memory, empty the cache and call it again."""
        try:
            return action(*arguments)
        except OutOfMemoryError:
            self.empty_cache()
            return action(*arguments)

    def reset_peaks(self) -> None:
        with self._lock:
            self._cache.reset_peak()
            self.peak_reserved = self.reserved

    @uninterrupted
    def _reserve(self, size: int, nbytes: int) -> int:
        if not size:
            return 0
        with self._lock:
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
                    f" {bytes_text(self.allocated)} in tensors"
                )
            self.reserved += size
            self.peak_reserved = max(self.peak_reserved, self.reserved)
        return address


def _pop_all(addresses: list[int]) -> Iterator[int]:
    with suppress(IndexError):  # Another thread may take the last one after any test for it.
        while True:
            yield addresses.pop()
