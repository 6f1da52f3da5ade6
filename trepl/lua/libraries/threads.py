"""The workers of `threads`. Each is a thread with a Lua state of its own.

Lua runs without the GIL, as do the engine's kernels and Pillow. Jobs and results cross as
messages that packages/threads/messages.lua makes, and never as Lua values.
"""

import atexit
import ctypes
import sys
import threading
import time
import weakref
from collections import deque
from functools import partial
from typing import Any

from trepl.lua.bridge import to_string
from trepl.lua.errors import ArgError
from trepl.lua.libraries.locks import interruptibly
from trepl.lua.runtime import Runtime

ANY_WORKER = 0
_SECONDS_TO_STOP = 1.0

_running: dict[threading.Thread, "Pool"] = {}


@atexit.register
def _stop_workers() -> None:
    """Python would end them by unwinding their stacks, which crashes in compiled Lua."""
    report = sys.unraisablehook  # The request to stop may arrive within a finaliser.
    sys.unraisablehook = lambda error: error.exc_type is SystemExit or report(error)
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while _running and time.monotonic() < deadline:
        for worker, pool in _running.copy().items():
            pool.close()
            ident, stop = ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, stop)
            worker.join(_SECONDS_TO_STOP / 100)
            if not worker.is_alive():
                _running.pop(worker, None)


class Pool:
    """As in Torch7, each queue holds one entry for each worker. That bounds the prefetching."""

    def __init__(self, size: int, serializer: str) -> None:
        self._size, self._is_open = size, True
        self._changed = threading.Condition()
        self._jobs: list[deque[tuple[int, Any]]] = [deque() for _ in range(size + 1)]
        self._results: deque[tuple[Any, ...]] = deque()
        self._failure: Exception | None = None
        self._workers = [
            threading.Thread(target=self._work, args=(index, serializer), daemon=True)
            for index in range(1, size + 1)
        ]
        for worker in self._workers:
            _running[worker] = self
            worker.start()

    def _work(self, index: int, serializer: str) -> None:
        try:
            runtime = Runtime()
            runtime.require("threads.worker")(self, index, to_string(serializer))
            runtime.close()
        except Exception as error:  # Not a job's error, which Lua reports.
            with self._changed:
                self._failure = error
                self._changed.notify_all()
        del _running[threading.current_thread()]

    def accepts(self, worker: int) -> bool:
        return len(self._jobs[worker]) < self._size

    def submit(self, worker: int, ticket: int, job: Any) -> None:
        with self._changed:
            self._jobs[worker].append((ticket, job))
            self._changed.notify_all()

    def next_job(self, worker: int) -> tuple[int, Any] | None:
        """None once the pool is closed and no job is left."""
        own, common = self._jobs[worker], self._jobs[ANY_WORKER]
        with self._changed:
            self._changed.wait_for(lambda: own or common or not self._is_open)
            return (own or common).popleft() if own or common else None

    def report(self, *result: Any) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._results) < self._size or not self._is_open)
            self._results.append(result)
            self._changed.notify_all()

    def next_result(self) -> tuple[Any, ...]:
        with self._changed:
            interruptibly(partial(self._changed.wait_for, lambda: self._results or self._failure))
            if self._failure:
                raise ArgError(f"a worker has stopped: {self._failure}")
            self._changed.notify_all()
            return self._results.popleft()

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()

    def join(self) -> None:
        for worker in self._workers:
            worker.join()


class _Owner:
    """Lua holds this for as long as it holds the pool."""


def _new(size: int, serializer: str) -> tuple[Pool, _Owner]:
    pool, owner = Pool(size, serializer), _Owner()
    weakref.finalize(owner, pool.close).atexit = False
    return pool, owner


FUNCTIONS = {"new": _new} | {
    name: method for name, method in vars(Pool).items() if not name.startswith("_")
}
