"""The state that checks.h keeps through the runs of one launch."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator
from ctypes import POINTER, c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from functools import cache
from itertools import count
from typing import Any

from trepl.core.process import host_memory
from trepl.gpu.emulator import library

NO_LIMIT = 2**64 - 1


class Party(ctypes.Structure):
    _fields_ = (("block", c_uint64), ("thread", c_uint32), ("site", c_uint32), ("writes", c_bool))


class Race(ctypes.Structure):
    _fields_ = (("address", c_uint64), ("bytes", c_uint32), ("parties", Party * 2))


class UnsetRead(ctypes.Structure):
    _fields_ = (
        ("address", c_uint64),
        ("bytes", c_uint32),
        ("source_lane", c_uint32),
        ("reader", Party),
    )


class AreaOutcome(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("data", "size", "digest")),
        *((name, c_bool) for name in ("is_written", "has_flag_race")),
    )


class Checks(ctypes.Structure):
    """Only its first members."""

    _fields_ = (
        *(("roles", c_char_p), ("finds_races", c_bool), ("tracks_all_loads", c_bool)),
        *(("fill", c_uint32), ("filled", c_uint64), ("max_branches", c_uint64)),
        ("max_cell_bytes", c_uint64),
        *(("branches", c_uint64), ("unset_reads", c_uint64), ("last_filled", UnsetRead)),
        *(("race", Race), ("has_atomics", c_bool)),
    )


class Shadows:
    """Leaving it undoes a run that has not been ended."""

    def __init__(self, roles: bytes, ranges: Iterable[tuple[int, int]]) -> None:
        """`ranges` are the host's addresses and sizes of regions that may overlap."""
        self._library = _library()
        self.hooks = ctypes.addressof(ctypes.c_char.in_dll(self._library, "checks_hooks"))
        self.address: int = self._library.checks_new()
        if not self.address:
            raise MemoryError
        self.checks = Checks.from_address(self.address)
        self.checks.roles, self.checks.max_cell_bytes = roles, _max_cell_bytes()
        if not all(self._library.checks_add_area(self.address, *each) for each in merged(ranges)):
            self.__exit__()
            raise MemoryError

    def __enter__(self) -> Shadows:
        return self

    def __exit__(self, *exception: object) -> None:
        self._library.checks_free(self.address)

    def ignore_padding(self, origin: int, used: bytes) -> None:
        """`used` is as in `dwarf.Parameter`, and must outlive this."""
        self._library.checks_set_layout(self.address, origin, used, len(used))

    def areas(self, compares: bool) -> Iterator[AreaOutcome]:
        for number in count():
            if not self._library.checks_outcome(
                self.address, number, compares, area := AreaOutcome()
            ):
                return
            yield area

    def end_run(self, undoes: bool) -> None:
        self._library.checks_end_run(self.address, undoes)


def merged(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Starts and sizes, in order, with those that overlap made one."""
    found: list[tuple[int, int]] = []
    for start, size in sorted(ranges):
        if found and start < sum(found[-1]):
            found[-1] = found[-1][0], max(found[-1][1], start + size - found[-1][0])
        elif size:
            found.append((start, size))
    return found


@cache
def _max_cell_bytes() -> int:
    return int(min(host_memory.total_bytes() // 4, NO_LIMIT))


@cache
def _library() -> ctypes.CDLL:
    signatures: dict[str, tuple[Any, ...]] = {
        "new": (c_void_p,),
        "free": (None, c_void_p),
        "add_area": (c_bool, c_void_p, c_uint64, c_uint64),
        "set_layout": (None, c_void_p, c_uint64, c_char_p, c_uint64),
        "outcome": (c_bool, c_void_p, c_uint64, c_bool, POINTER(AreaOutcome)),
        "end_run": (None, c_void_p, c_bool),
    }
    for name, (result, *parameters) in signatures.items():
        function = getattr(library.load(), f"checks_{name}")
        function.restype, function.argtypes = result, parameters
    return library.load()
