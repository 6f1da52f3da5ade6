"""Batches from a data set."""

from __future__ import annotations

import itertools
import multiprocessing
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.context import BaseContext
from typing import Any, Generic, TypeVar

from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.engine.generators import Generator
from trepl.engine.rules import checks
from trepl.torch.utils.data._utils import transport
from trepl.torch.utils.data._utils.collate import default_collate, default_convert
from trepl.torch.utils.data._utils.fetch import END, Fetcher
from trepl.torch.utils.data._utils.worker import ExceptionWrapper, get_worker_info
from trepl.torch.utils.data._utils.worker_pool import Task, WorkerPool, default_context
from trepl.torch.utils.data.dataset import IterableDataset
from trepl.torch.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    SequentialSampler,
    random_seed,
    require_count,
)

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)

_READ_ONLY = (
    "batch_sampler",
    "batch_size",
    "dataset",
    "drop_last",
    "persistent_workers",
    "sampler",
)


class DataLoader(Generic[T_co]):
    """Iterates over a data set in batches, which `num_workers` processes may load ahead.

    Each worker has its own copy of the data set, and its own seeds. `pin_memory` is a hint for
    speed, which trepl does not take.
    """

    _workers: WorkerPool | None = None  # Set with `persistent_workers`.
    __initialized = False  # PyTorch's name, which subclasses clear in order to wrap the sampler.

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: BaseContext | str | None = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        require_count(self, 0, num_workers=num_workers)
        if num_workers:
            prefetch_factor = 2 if prefetch_factor is None else prefetch_factor
            require_count(self, prefetch_factor=prefetch_factor)
        with errors_from("DataLoader"):
            checks.require(timeout >= 0, "timeout cannot be negative", timeout=timeout)
            orders = {
                "shuffle": shuffle or None,
                "sampler": sampler,
                "batch_sampler": batch_sampler,
            }
            given = {name: order for name, order in orders.items() if order is not None}
            checks.require(len(given) < 2, "only one of these can choose the order", **given)
            if (pytorch := loaded_pytorch()) and isinstance(
                dataset, pytorch.utils.data.IterableDataset
            ):
                rule = "trepl and PyTorch do not mix; subclass trepl's IterableDataset"
                raise TensorTypeError(f"{rule}: dataset is PyTorch's {type(dataset).__name__}")
            if isinstance(dataset, IterableDataset):
                checks.require(not given, "an IterableDataset chooses its own order", **given)
                sampler = dataset
            elif shuffle:
                sampler = RandomSampler(dataset, generator=generator)
            elif sampler is None:
                sampler = SequentialSampler(dataset)
            sizes = {"batch_size": batch_size, "drop_last": drop_last}
            if batch_sampler is not None:
                rule = "batch_sampler chooses the batches' sizes"
                checks.require(batch_size == 1 and not drop_last, rule, **sizes)
                batch_size = None
            elif batch_size is None:
                checks.require(not drop_last, "there are no batches to drop", **sizes)
            else:
                batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler: Any = sampler
        self.batch_sampler: Any = batch_sampler
        self.generator = generator
        default: Callable[[Any], Any] = (
            default_convert if batch_sampler is None else default_collate
        )
        self.collate_fn = default if collate_fn is None else collate_fn
        self.num_workers, self.prefetch_factor, self.timeout = num_workers, prefetch_factor, timeout
        self.worker_init_fn, self.persistent_workers = worker_init_fn, persistent_workers
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self.multiprocessing_context = _context(multiprocessing_context)
        self.in_order = in_order
        self.__initialized = True

    def __setattr__(self, name: str, value: object) -> None:
        if name in _READ_ONLY and self.__initialized:
            raise ValueError(f"DataLoader: {name} cannot change: make another DataLoader")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_workers": None}

    @property
    def _index_sampler(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        return len(self._index_sampler)

    def __iter__(self) -> Iterator[Any]:
        iterable_style = isinstance(self.dataset, IterableDataset)
        requests = itertools.repeat(None) if iterable_style else iter(self._index_sampler)
        workers = self._workers
        if workers is None or not workers.is_usable:
            seed = random_seed(self.generator)  # Even without workers, as in PyTorch.
            batched = self.batch_sampler is not None
            fetch = Fetcher(self.dataset, self.collate_fn, batched, self.batch_size, self.drop_last)
            if not self.num_workers:
                return _SingleProcessDataLoaderIter(self, requests, fetch)
            context = _context(self.multiprocessing_context) or default_context()
            workers = WorkerPool(context, self.num_workers, seed, fetch, self.worker_init_fn)
            self._workers = workers if self.persistent_workers else None
        return _MultiProcessingDataLoaderIter(self, requests, workers)


def _context(given: object) -> BaseContext | None:
    if given is None or isinstance(given, BaseContext):
        return given
    methods = multiprocessing.get_all_start_methods()
    with errors_from("DataLoader"):
        rule = f"expected a context, or one of {', '.join(methods)}"
        checks.require(given in methods, rule, multiprocessing_context=given)
    return multiprocessing.get_context(str(given))


class _BaseDataLoaderIter:
    """One pass over a loader. After an error in the data set it goes on with the next batch."""

    def __init__(self, loader: DataLoader[Any], requests: Iterator[Any]) -> None:
        self._loader, self._requests = loader, requests

    def __iter__(self) -> Any:
        return self

    def __len__(self) -> int:
        return len(self._loader)


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    """Loaded on demand."""

    def __init__(self, loader: DataLoader[Any], requests: Iterator[Any], fetch: Fetcher) -> None:
        super().__init__(loader, requests)
        self._fetch = fetch

    def __next__(self) -> Any:
        batch = self._fetch(next(self._requests))
        if batch is END:
            raise StopIteration
        return batch


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    """Loaded ahead, by the workers in turn."""

    def __init__(
        self, loader: DataLoader[Any], requests: Iterator[Any], workers: WorkerPool
    ) -> None:
        super().__init__(loader, requests)
        self._workers, self._epoch = workers, workers.open_epoch(self)
        self._tasks: list[Task] = []
        try:
            for turn in range(len(workers) * (loader.prefetch_factor or 2)):
                self._submit(turn % len(workers))
        except BaseException:
            workers.abort("the epoch could not start")
            raise

    def _submit(self, worker: int) -> None:
        if (request := next(self._requests, END)) is not END:
            self._tasks.append(self._workers.submit(worker, self._epoch, request))

    def __next__(self) -> Any:
        try:
            return self._next()
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                self._workers.abort("Ctrl-C stopped them; start the epoch again")
            # A session keeps the last traceback, and our frames in it would keep the workers.
            for frame, _ in list(traceback.walk_tb(error.__traceback__))[1:]:
                if str(frame.f_globals.get("__name__")).startswith("trepl.utils.data."):
                    frame.clear()
            del self
            raise

    def _next(self) -> Any:
        loader = self._loader
        while self._tasks:
            awaited = self._tasks[:1] if loader.in_order else self._tasks
            task = self._workers.first_ready(awaited, loader.timeout)
            self._tasks.remove(task)
            batch = transport.unpack(task.received)
            if batch is not END:
                self._submit(task.worker)
                if isinstance(batch, ExceptionWrapper):
                    raise batch.error(task.worker)
                return batch
        if self._workers is not loader._workers:
            self._workers.stop()
        raise StopIteration
