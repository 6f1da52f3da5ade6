"""Launching a C kernel on the thread pool."""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from math import prod
from typing import Any

from trepl.core import dtypes
from trepl.core.dtypes import dtype
from trepl.core.strides import Loop
from trepl.cpu.threads import Threads

# Elements. Tasks are cut by sizes alone, so that no result depends on the number of threads.
TASK_SIZE = 1 << 14

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From <malloc.h>.


@cache
def _function(name: str, compute: dtype, definitions: str, *headers: str) -> Any:
    from trepl.cpu.compiled import compiler  # Slow to import, and small tensors never need it.

    library = compiler.kernel(name, compute, definitions, headers)
    return library and library["run" if name == "pool" else name]


def _tune_malloc() -> None:
    """By default glibc gives a training step's temporaries back, and they page-fault in anew."""
    import platform

    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


@cache
def _pool() -> Any:
    _tune_malloc()
    run = _function("pool", dtypes.int64, "")
    if run:
        run.argtypes = ctypes.c_void_p, *[ctypes.c_char_p] * 2, *[ctypes.c_int64] * 2
        run.restype = None
    return run


class Launch:
    """kernels/`name`.c, with all that depends only on shapes. A call supplies the addresses.

    The kernel runs once for each of `tasks`. Its `plan` is `numbers` and then `loops`, packed.
    """

    def __init__(
        self,
        name: str,
        compute: dtype,
        definitions: Sequence[str],
        tasks: int,
        numbers: Sequence[int],
        *loops: Loop,
        headers: Sequence[str] = (),
    ) -> None:
        self._run = _pool()
        task = self._run and _function(name, compute, "\n".join(definitions), *headers)
        self._task = task and ctypes.cast(task, ctypes.c_void_p).value
        self._tasks = tasks
        words = list(numbers)
        for sizes, strides in loops:
            words += sum(strides, (len(sizes), prod(sizes), len(strides), *sizes))
        self._plan = struct.pack(f"{len(words)}q", *words)

    def __call__(self, *addresses: int) -> bool:
        if not self._task:
            return False
        data = struct.pack(f"{len(addresses)}P", *addresses)
        self._run(self._task, data, self._plan, self._tasks, Threads.count)
        return True
