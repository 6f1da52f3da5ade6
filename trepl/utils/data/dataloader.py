"""Batches from a data set."""

from __future__ import annotations

import functools
import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from trepl.core.errors import TensorError, blaming
from trepl.core.nesting import with_leaves
from trepl.engine import checks
from trepl.engine.exchange.foreign import adopt
from trepl.engine.generators import Generator
from trepl.utils.data._utils.collate import default_collate, default_convert
from trepl.utils.data.dataset import (
    Subset,
    TensorDataset,
    is_pytorchs_stream,
    is_stream,
    samples_at,
)
from trepl.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    SequentialSampler,
    drawn_seed,
    require_count,
)
from trepl.utils.data.workers import Workers, get_worker_info

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)

_END: Any = object()
_FIXED = ("batch_sampler", "batch_size", "dataset", "drop_last", "persistent_workers", "sampler")


class DataLoader(Generic[T_co]):
    """Iterates over a data set in batches, which `num_workers` threads may load ahead.

    Batches always come in order. `pin_memory`, `multiprocessing_context` and `in_order` are
    accepted and change nothing.
    """

    _workers: Workers | None = None  # Those that persist.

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
        multiprocessing_context: object = None,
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
        with blaming("DataLoader"):
            checks.require(timeout >= 0, "timeout cannot be negative", timeout=timeout)
            orders = {
                "shuffle": shuffle or None,
                "sampler": sampler,
                "batch_sampler": batch_sampler,
            }
            given = {name: order for name, order in orders.items() if order is not None}
            checks.require(len(given) < 2, "only one of these can choose the order", **given)
            if is_stream(dataset):
                checks.require(not given, "an IterableDataset chooses its own order", **given)
                sampler = dataset
            elif sampler is None:
                sampler = (
                    RandomSampler(dataset, generator=generator)
                    if shuffle
                    else SequentialSampler(dataset)
                )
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
        usual: Callable[[Any], Any] = default_convert if batch_sampler is None else default_collate
        self.collate_fn = usual if collate_fn is None else collate_fn
        self.num_workers, self.prefetch_factor, self.timeout = num_workers, prefetch_factor, timeout
        self.worker_init_fn, self.persistent_workers = worker_init_fn, persistent_workers
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self.multiprocessing_context, self.in_order = multiprocessing_context, in_order

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED and "in_order" in vars(self):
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
        streams = is_stream(self.dataset)
        requests = itertools.repeat(None) if streams else iter(self._index_sampler)
        workers = self._workers
        if workers is None:
            seed = drawn_seed(self.generator)  # Even without workers, as in PyTorch.
            if not self.num_workers:
                return _Batches(self, requests)
            # PyTorch's streams cannot see our `get_worker_info`: each worker would give it all.
            count = 1 if is_pytorchs_stream(self.dataset) else self.num_workers
            workers = Workers(count, self.dataset, seed, self.worker_init_fn)
            self._workers = workers if self.persistent_workers else None
        return _PrefetchedBatches(self, requests, workers)


class _Fetcher:
    """Makes one thread's batches for one epoch. It must not keep the loader's workers alive."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._collate, self._batched = loader.collate_fn, loader.batch_sampler is not None
        self._batch_size, self._drop_last = loader.batch_size, loader.drop_last
        self._streams = is_stream(loader.dataset)
        self._stream: Iterator[Any] | None = None

    def __call__(self, request: Any, dataset: Any) -> Any:
        if self._streams:
            samples = self._next_of(dataset)
            if samples is _END:
                return _END
        elif not self._batched:
            samples = dataset[request]
        elif self._collate is default_collate and (rows := _rows_at_once(dataset, request)):
            return rows
        else:
            samples = samples_at(dataset, request)
        batch = self._collate(samples)
        return with_leaves(batch, adopt) if "torch" in sys.modules else batch

    def _next_of(self, dataset: Any) -> Any:
        if self._stream is None:
            size = self._batch_size
            self._stream = iter(BatchSampler(dataset, size, self._drop_last) if size else dataset)
        return next(self._stream, _END)


def _rows_at_once(dataset: Any, indices: Any) -> list[Any] | None:
    """A TensorDataset's batch by one gather for each tensor, not one view for each sample."""
    if type(indices) is not list:
        return None
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
    if type(dataset) is not TensorDataset or set(map(type, indices)) != {int}:
        return None
    return [tensor[indices].contiguous() for tensor in dataset.tensors]


class _Batches:
    """One epoch, loaded on demand. After an error it goes on with the next batch."""

    def __init__(self, loader: DataLoader[Any], requests: Iterator[Any]) -> None:
        self._loader, self._requests, self._fetch = loader, requests, _Fetcher(loader)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        batch = self._fetch(next(self._requests), self._loader.dataset)
        if batch is _END:
            raise StopIteration
        return batch


class _PrefetchedBatches(_Batches):
    """One epoch, loaded by the workers in turn."""

    def __init__(self, loader: DataLoader[Any], requests: Iterator[Any], workers: Workers) -> None:
        super().__init__(loader, requests)
        self._workers = workers
        self._fetchers = [_Fetcher(loader) for _ in range(len(workers))]
        self._pending: deque[tuple[int, Future[Any]]] = deque()
        for turn in range(len(workers) * (loader.prefetch_factor or 2)):
            self._ask(turn % len(workers))

    def _ask(self, number: int) -> None:
        if (request := next(self._requests, _END)) is not _END:
            work = functools.partial(self._fetchers[number], request)
            self._pending.append((number, self._workers.submit(number, work)))

    def __next__(self) -> Any:
        while self._pending:
            number, future = self._pending[0]
            if not wait([future], self._loader.timeout or None).done:
                rule = f"worker {number} timed out: timeout is {self._loader.timeout} seconds"
                raise TensorError(rule, "DataLoader")
            self._pending.popleft()
            if future.exception() is not None or future.result() is not _END:
                self._ask(number)
                try:
                    return future.result()
                finally:
                    del future  # Its error's traceback would be a cycle that keeps the workers.
        if not self._loader.persistent_workers:
            self._workers.join()
        raise StopIteration
