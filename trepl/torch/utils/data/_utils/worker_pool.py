"""A DataLoader's worker processes, as the main process sees them."""

from __future__ import annotations

import contextlib
import itertools
import math
import multiprocessing
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from multiprocessing import util
from multiprocessing.connection import Connection, wait
from multiprocessing.context import BaseContext
from multiprocessing.process import BaseProcess
from typing import Any

from trepl.core.errors import TensorError
from trepl.core.process import forks
from trepl.core.process.interrupts import deliver_pending, uninterrupted
from trepl.torch.multiprocessing import children
from trepl.torch.utils.data._utils import transport, worker
from trepl.torch.utils.data._utils.fetch import Fetcher

_POLL = 1.0  # Seconds. A worker's own children may hold its pipes open after it has died.
_SHORT_GRACE = 0.5

# A worker stops when its pipe closes, so no fork may keep a copy of our end.
_parent_ends: weakref.WeakSet[Connection] = weakref.WeakSet()
_starting = forks.lock()


def _close_parent_ends() -> None:
    for pipe in list(_parent_ends):
        pipe.close()


forks.after_fork_in_child(_close_parent_ends)


def default_context() -> BaseContext:
    """On Linux a fork, which needs no `__main__` guard, unless the program has chosen otherwise."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    python_default = multiprocessing.get_all_start_methods()[0]
    if sys.platform == "linux" and chosen in (None, python_default):
        return multiprocessing.get_context("fork")
    return multiprocessing.get_context(chosen or python_default)


@dataclass(eq=False)
class Task:
    """A batch that a worker has been asked for."""

    worker: int
    received: Any = None  # For `transport.unpack`, once it has come.


@dataclass
class _Worker:
    process: BaseProcess
    requests: Connection
    results: Connection
    tasks: deque[Task] = field(default_factory=deque)  # Those that it has yet to answer.


class WorkerPool:
    """Each has a queue of its own, so that each batch's worker, and its seed, is deterministic.

    They stop once nothing refers to this object.
    """

    def __init__(
        self,
        context: BaseContext,
        count: int,
        seed: int,
        fetcher: Fetcher,
        worker_init_fn: Callable[[int], object] | None,
    ) -> None:
        self._workers: list[_Worker] = []
        self._epochs: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self._epoch_numbers = itertools.count()
        self._stop_reason = ""
        self._lock = threading.RLock()  # Threads may each have an epoch open.
        self._finalise = util.Finalize(self, _stop, [self._workers, worker.GRACE], exitpriority=10)
        work = transport.Snapshot((fetcher, worker_init_fn))
        try:
            for number in range(count):
                self._start(context, (number, count, seed, work))
        except BaseException:
            self.abort("they could not start")
            deliver_pending()  # The cause may be a Ctrl-C that has ended the fork server.
            raise

    @uninterrupted
    def _start(self, context: Any, arguments: tuple[Any, ...]) -> None:
        with _starting:
            (requests, child_requests), (results, child_results) = context.Pipe(), context.Pipe()
            _parent_ends.update((requests, results))
            with child_requests, child_results:
                process = context.Process(
                    target=worker.run,
                    args=(*arguments, child_requests, child_results),
                    name=f"DataLoader worker {len(self._workers)}",
                    daemon=True,
                )
                children.start(process)
        self._workers.append(_Worker(process, requests, results))

    def __len__(self) -> int:
        return len(self._workers)

    @property
    def is_usable(self) -> bool:
        """Not if they were stopped, by us or by Ctrl-C, nor in a fork of the main process."""
        return not any(
            each.requests.closed or each.process.exitcode == worker.INTERRUPTED
            for each in self._workers
        )

    def open_epoch(self, iterator: object) -> int:
        """A number for the epoch, which the workers remember while `iterator` lives."""
        with self._lock:
            number = next(self._epoch_numbers)
            self._epochs[number] = iterator
        return number

    def submit(self, number: int, epoch: int, indices: Any) -> Task:
        task = Task(number)
        with self._lock:
            message = transport.Message(worker.Request(epoch, list(self._epochs), indices))
            self._workers[number].tasks.append(task)
            with contextlib.suppress(OSError):  # `first_ready` will say what went wrong.
                message.send(self._workers[number].requests)
        return task

    def first_ready(self, tasks: Sequence[Task], timeout: float) -> Task:
        deadline = time.monotonic() + (timeout or math.inf)
        with self._lock:
            while not (ready := next((each for each in tasks if each.received), None)):
                left = max(deadline - time.monotonic(), 0)
                if not self._wait_for({each.worker for each in tasks}, left) and not left:
                    rule = f"worker {tasks[0].worker} timed out: timeout is {timeout} seconds"
                    raise TensorError(rule, "DataLoader")
        return ready

    def _wait_for(self, numbers: set[int], seconds: float) -> bool:
        """Take in what those workers have sent, and say whether there was anything."""
        if self._workers[0].results.closed:
            reason = self._stop_reason or "they belong to the parent process"
            raise TensorError(f"the workers have stopped: {reason}", "DataLoader")
        pipes = {self._workers[number].results: number for number in numbers}
        answered = wait(list(pipes), min(seconds, _POLL))
        for pipe in pipes.keys() & answered:
            self._receive(pipes[pipe])
        if not answered:
            self._check_alive()
        return bool(answered)

    def _receive(self, number: int) -> None:
        sender = self._workers[number]
        with contextlib.suppress(EOFError, OSError):
            sender.tasks[0].received = transport.receive(sender.results)
            sender.tasks.popleft()
            return
        sender.process.join(worker.GRACE)
        self._check_alive()
        raise self._fatal(f"the pipe from worker {number} broke; too many files may be open")

    def _check_alive(self) -> None:
        for number, each in enumerate(self._workers):
            code = each.process.exitcode
            if code == worker.INTERRUPTED:
                raise self._fatal("Ctrl-C stopped the workers; start the epoch again")
            if code is not None:
                name = f"worker {number} (pid {each.process.pid})"
                raise self._fatal(f"{name} {children.describe_exit(code)}")

    def _fatal(self, reason: str) -> TensorError:
        self.abort(reason)
        return TensorError(reason, "DataLoader")

    def stop(self) -> None:
        self._finalise()

    def abort(self, reason: str) -> None:
        """Stop them without waiting for their batches."""
        self._stop_reason = reason
        _stop(self._workers, _SHORT_GRACE)


def _stop(workers: list[_Worker], grace: float) -> None:
    for each in workers:
        each.requests.close()
        each.results.close()
    children.join_or_kill([each.process for each in workers], grace)
