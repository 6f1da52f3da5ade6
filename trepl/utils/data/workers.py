"""The threads that load batches ahead of the training loop."""

from __future__ import annotations

import copy
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from trepl.engine.generators import Generator, thread_default
from trepl.utils.data.dataset import Dataset

_Job = tuple[Future[Any], Callable[[Any], Any]]  # The function takes the worker's data set.
_this_thread = threading.local()


@dataclass(frozen=True)
class WorkerInfo:
    """Which of how many workers this is, with its seed and its shallow copy of the data set."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


def get_worker_info() -> WorkerInfo | None:
    """In a DataLoader's worker, its `WorkerInfo`; elsewhere None."""
    return getattr(_this_thread, "info", None)


def _serve(
    info: WorkerInfo,
    prepare: Callable[[int], object] | None,
    jobs: SimpleQueue[_Job | None],
    closed: threading.Event,
) -> None:
    _this_thread.info = info
    thread_default.generator = Generator().manual_seed(info.seed)
    while (job := jobs.get()) and not closed.is_set():
        future, work = job
        try:
            if prepare:
                prepare(info.id)
                prepare = None
            future.set_result(work(info.dataset))
        except BaseException as error:
            error.add_note(f"This happened in DataLoader worker {info.id}.")
            future.set_exception(error)
        del job, future, work  # Or the last batch would live as long as the thread.


def _close(queues: list[SimpleQueue[_Job | None]], closed: threading.Event) -> None:
    closed.set()
    for jobs in queues:
        jobs.put(None)


class Workers:
    """Threads with a queue each, so that which worker's random numbers a batch gets is fixed.

    They end once nothing refers to this object. They are daemons, unlike an executor's threads,
    so that a data set that waits for ever cannot keep the program from ending.
    """

    def __init__(
        self, count: int, dataset: Any, seed: int, prepare: Callable[[int], object] | None
    ) -> None:
        self._queues: list[SimpleQueue[_Job | None]] = [SimpleQueue() for _ in range(count)]
        closed = threading.Event()
        self._close = weakref.finalize(self, _close, self._queues, closed)
        self._threads = []
        for number, jobs in enumerate(self._queues):
            own = copy.copy(dataset) if isinstance(dataset, Dataset) else dataset
            arguments = WorkerInfo(number, count, seed + number, own), prepare, jobs, closed
            name = f"DataLoader worker {number}"
            self._threads.append(threading.Thread(None, _serve, name, arguments, daemon=True))
            self._threads[-1].start()

    def __len__(self) -> int:
        return len(self._queues)

    def submit(self, number: int, work: Callable[[Any], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._queues[number].put((future, work))
        return future

    def join(self) -> None:
        self._close()
        for thread in self._threads:
            thread.join()
