"""The Driver protocol on the host's memory. It runs no CUDA C."""

from __future__ import annotations

import ctypes
import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from trepl.core.activity import activity
from trepl.core.process.low_memory import require_memory
from trepl.gpu.driver import HostEvent
from trepl.gpu.nvrtc import cannot_run

_ALIGNMENT = 256


class HostDriver:
    name = "trepl's emulated GPU, without CUDA"
    capability = (8, 0)
    processors = 1
    emulated = True
    is_out_of_service = False
    set_in_use = None

    def __init__(self, obstacle: str) -> None:
        self._obstacle = obstacle
        self._capacity = _machine_bytes() // 2
        self._blocks: dict[int, NDArray[np.uint8]] = {}
        self._allocated = 0

    def memory_info(self) -> tuple[int, int]:
        return self._capacity - self._allocated, self._capacity

    def allocate(self, nbytes: int) -> int | None:
        if self._allocated + nbytes > self._capacity:
            return None
        must_touch = require_memory(nbytes)
        try:
            padded = np.empty(nbytes + _ALIGNMENT, np.uint8)
        except MemoryError:
            return None
        block = padded[-padded.ctypes.data % _ALIGNMENT :][:nbytes]
        if must_touch:
            block.fill(0)
        self._blocks[block.ctypes.data] = block
        self._allocated += nbytes
        return block.ctypes.data

    def free(self, address: int) -> None:
        self._allocated -= self._blocks.pop(address).nbytes

    def write(self, address: int, data: NDArray[Any]) -> None:
        activity.emulated_calls += 1
        ctypes.memmove(address, data.ctypes.data, data.nbytes)

    def read(self, data: NDArray[Any], address: int) -> None:
        activity.emulated_calls += 1
        ctypes.memmove(data.ctypes.data, address, data.nbytes)

    def clear(self, address: int, nbytes: int) -> None:
        ctypes.memset(address, 0, nbytes)

    def load(self, *source: object) -> NoReturn:
        raise cannot_run(self._obstacle)

    load_program = load

    def synchronize(self) -> None:
        pass

    def wait_for_all_streams(self) -> None:
        pass

    def record_event(self) -> HostEvent:
        return HostEvent()

    def cublas(self) -> None:
        return None


def _machine_bytes() -> int:
    if not hasattr(os, "sysconf"):  # Windows refuses what does not fit, so a nominal size serves.
        return 1 << 38
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
