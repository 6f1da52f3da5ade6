"""Moves a launch's tensors far from each other, so that no stray index of one reaches another."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from trepl.gpu.programs.program import Extent

REACH = 1 << 36  # Past any 32-bit index of 16-byte elements, even an unsigned -1.
_ALIGNMENT = 256


def _clusters(extents: Sequence[Extent]) -> list[tuple[int, int]]:
    """The starts and ends of the runs of tensors that overlap, which must go on doing so."""
    runs: list[tuple[int, int]] = []
    for start, end in sorted((each.address, each.address + each.nbytes) for each in extents):
        if runs and start < runs[-1][1]:
            runs[-1] = runs[-1][0], max(end, runs[-1][1])
        else:
            runs.append((start, end))
    return runs


_libc = ctypes.CDLL(None)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)
_libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)
_libc.mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def _guarded_memory(nbytes: int, cleanup: ExitStack) -> int:
    """Memory with empty addresses on both sides: fewer of them under `ulimit -v`."""
    for margin in (REACH, 1 << 20):
        size = margin + nbytes + margin
        start: int = _libc.mmap(None, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)
        if start != -1:
            cleanup.callback(_libc.munmap, start, size)
            if not _libc.mprotect(start + margin, nbytes, mmap.PROT_READ | mmap.PROT_WRITE):
                return start + margin
    raise MemoryError(f"the emulator has no room for its working copy of {nbytes} bytes")


@contextmanager
def isolated(extents: Sequence[Extent]) -> Iterator[list[int]]:
    """The address of a copy of each, as well aligned as the original and no better."""
    with ExitStack() as cleanup:
        shifts = {}
        for start, end in _clusters(extents):
            copy = _guarded_memory(end - start + _ALIGNMENT, cleanup) + start % _ALIGNMENT
            ctypes.memmove(copy, start, end - start)
            shifts[start, end] = copy - start
        yield [
            next(
                each.address + shift
                for (start, end), shift in shifts.items()
                if start <= each.address and each.address + each.nbytes <= end
            )
            for each in extents
        ]
