"""Tuning glibc's malloc to keep freed memory for the next tensor."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From <malloc.h>.
_MOST_KEPT, _LARGEST_KEPT = 256 << 20, 32 << 20


def keep_freed_memory() -> None:
    """By default a training step's temporaries go back to the system, and fault in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT)
        mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
