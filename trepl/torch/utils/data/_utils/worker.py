"""What runs in a DataLoader's worker process."""

from __future__ import annotations

import contextlib
import copy
import gc
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy.random

from trepl.core.process.interrupts import interruptible
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.core.process.remote_tracebacks import format_traceback
from trepl.cpu.threads import set_thread_count
from trepl.engine.generators import manual_seed
from trepl.torch.utils.data._utils import transport
from trepl.torch.utils.data._utils.fetch import Fetcher

GRACE = 5.0  # Seconds in which a worker that is to stop may finish its batch.
INTERRUPTED = 128 + signal.SIGINT  # The exit code after Ctrl-C.


@dataclass(frozen=True)
class WorkerInfo:
    """Which of how many workers this is, with its seed and its copy of the data set."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


class Request(NamedTuple):
    """Workers that persist may serve several epochs at once, as in `zip(loader, loader)`."""

    epoch: int
    open_epochs: list[int]
    indices: Any


class ExceptionWrapper(NamedTuple):
    """An exception on its way to the main process."""

    pickled: bytes
    summary: str
    report: str

    @classmethod
    def of(cls, error: BaseException) -> ExceptionWrapper:
        report = format_traceback(error, skip_prefix="trepl.utils.data")
        summary = "".join(traceback.format_exception_only(error)).rstrip()
        with contextlib.suppress(Exception):
            return cls(pickle.dumps(error), summary, report)
        return cls(b"", summary, report)

    def error(self, worker: int) -> BaseException:
        """Of the same class, unless that cannot be pickled."""
        error: BaseException = RuntimeError(self.summary)
        with contextlib.suppress(Exception):
            error = pickle.loads(self.pickled)
        error.add_note(f"This happened in DataLoader worker {worker}:\n{self.report}")
        return error


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a DataLoader's worker, its `WorkerInfo`; elsewhere None."""
    return _info


@interruptible  # A fork's stack still holds the frames that started it.
def run(
    number: int,
    count: int,
    base_seed: int,
    work: transport.Snapshot,
    requests: Connection,
    results: Connection,
) -> None:
    """Answer each request in turn, until the main process closes its end or dies."""
    gc.freeze()  # The parent's garbage is the parent's to finalise.
    if hasattr(signal, "siginterrupt"):  # A library may have made waits deaf to Ctrl-C.
        signal.siginterrupt(signal.SIGINT, True)
    try:
        queue = _RequestQueue(requests)
        fetcher: Fetcher | ExceptionWrapper
        try:
            fetcher = _initialize(number, count, base_seed, work)
        except Exception as error:
            fetcher = ExceptionWrapper.of(error)
        epochs: dict[int, Fetcher] = {}
        while (request := queue.get()) is not None:
            _handle(request, fetcher, epochs).send(results)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except ConnectionError:
        pass  # Nobody wants the batch any more.


def _initialize(number: int, count: int, base_seed: int, work: transport.Snapshot) -> Fetcher:
    global _info
    opened: tuple[Fetcher, Callable[[int], object] | None] = work.open()
    fetcher, worker_init_fn = opened
    _info = WorkerInfo(number, count, base_seed + number, fetcher.dataset)
    set_thread_count(1)
    # These seeds are PyTorch's.
    manual_seed(_info.seed)
    random.seed(_info.seed)
    entropy = [number, base_seed % 2**32, base_seed >> 32, 0]
    numpy.random.seed(numpy.random.SeedSequence(entropy).generate_state(4))
    if pytorch := loaded_pytorch():  # A program that has both may draw from either.
        pytorch.default_generator.manual_seed(_info.seed)
        pytorch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    if worker_init_fn is not None:
        worker_init_fn(number)
    return fetcher


def _handle(
    received: transport.Received, fetcher: Fetcher | ExceptionWrapper, epochs: dict[int, Fetcher]
) -> transport.Message:
    if isinstance(fetcher, ExceptionWrapper):
        return transport.Message(fetcher)
    try:
        request: Request = transport.unpack(received)
        for ended in epochs.keys() - request.open_epochs:
            del epochs[ended]
        if request.epoch not in epochs:
            epochs[request.epoch] = copy.copy(fetcher)
        return transport.Message(epochs[request.epoch](request.indices))
    except Exception as error:
        return transport.Message(ExceptionWrapper.of(error))


class _RequestQueue:
    """A thread reads the requests, and so notices the parent's exit even if a data set hangs."""

    def __init__(self, requests: Connection) -> None:
        self._queue: SimpleQueue[transport.Received | None] = SimpleQueue()
        self._closed = False
        threading.Thread(target=self._read, args=[requests], daemon=True).start()

    def get(self) -> transport.Received | None:
        request = self._queue.get()
        return None if self._closed else request

    def _read(self, requests: Connection) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._queue.put(transport.receive(requests))
        self._closed = True
        self._queue.put(None)
        time.sleep(GRACE)
        os._exit(1)
