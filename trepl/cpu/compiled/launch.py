"""A kernel with all that can be worked out from shapes, ready to run on the pool of threads."""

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


@cache
def _function(name: str, compute: dtype, definitions: str, *headers: str) -> Any:
    from trepl.cpu.compiled import compiler  # Slow to import, and small tensors never need it.

    library = compiler.kernel(name, compute, definitions, headers)
    return library and library["run" if name == "pool" else name]


@cache
def _pool() -> Any:
    from trepl.cpu.malloc import keep_freed_memory

    keep_freed_memory()
    run = _function("pool", dtypes.int64, "")
    if run:
        run.argtypes = ctypes.c_void_p, *[ctypes.c_char_p] * 2, *[ctypes.c_int64] * 2
        run.restype = None
    return run


class Launch:
    """The task of kernels/`name`.c, to run `tasks` times on a plan of numbers and loops."""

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
