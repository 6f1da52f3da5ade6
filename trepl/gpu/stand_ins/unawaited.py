"""Catches a host that uses managed or pinned memory before it has waited for the GPU to write it.

The stand-ins finish all work at once, which would hide that mistake. So such memory is closed to
the host until it synchronises. A touch then crashes, and the crash's handler asks `fault_at`.
"""

import ctypes
import mmap
from collections.abc import Iterable
from ctypes import c_size_t
from typing import NamedTuple

from trepl.gpu.stand_ins.memory import Allocation, Kind, Memory

_libc = ctypes.CDLL(None)
_WORD = 4


class _Entry(NamedTuple):
    allocation: Allocation
    writer: str
    before: bytes


class Unawaited:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._entries: dict[int, _Entry] = {}

    def expect_writes(self, addresses: Iterable[int], writer: str) -> None:
        for found in filter(None, map(self._memory.find, addresses)):
            if found.kind in (Kind.MANAGED, Kind.PINNED) and found.start not in self._entries:
                before = bytes((ctypes.c_char * found.nbytes).from_address(found.start))
                self._entries[found.start] = _Entry(found, writer, before)

    def forget(self) -> None:
        """Only while the memory is open."""
        self._entries.clear()

    def set_open(self, is_open: bool) -> None:
        access = mmap.PROT_READ | mmap.PROT_WRITE if is_open else 0
        for start, entry in self._entries.items():
            _libc.mprotect(c_size_t(start), c_size_t(entry.allocation.nbytes), access)

    def fault_at(self, allocation: Allocation, address: int) -> str:
        """Opens the allocation. The host may use the parts of it that the GPU did not change."""
        self.set_open(True)
        entry = self._entries.pop(allocation.start, None)
        self.set_open(False)
        at = address - allocation.start
        old = entry.before[at : at + _WORD] if entry else b""
        if not entry or ctypes.string_at(address, len(old)) == old:
            return ""
        return (
            f"touches {allocation.place_of(address)} before it has waited for {entry.writer},"
            " which writes there: call cudaDeviceSynchronize() first"
        )
