"""From a request for a batch to the batch, in the main process or in a worker."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from trepl.torch.utils.data._utils.collate import default_collate
from trepl.torch.utils.data.dataset import IterableDataset, Subset, TensorDataset, get_samples


class _End(Enum):
    END = "the end of an IterableDataset"


END = _End.END


@dataclass
class Fetcher:
    """Makes batches of one data set. Each epoch takes a copy, with its own iterator."""

    dataset: Any
    collate: Callable[[Any], Any]
    batched: bool
    batch_size: int | None
    drop_last: bool
    _stream: Iterator[Any] | None = None

    def __call__(self, request: Any) -> Any:
        """The batch at those indices; of an IterableDataset, the next batch or `END`."""
        dataset = self.dataset
        if isinstance(dataset, IterableDataset):
            samples = self._next_samples()
            if samples is END:
                return END
        elif not self.batched:
            samples = dataset[request]
        elif self.collate is default_collate and (rows := _gather_rows(dataset, request)):
            return rows
        else:
            samples = get_samples(dataset, request)
        return self.collate(samples)

    def _next_samples(self) -> Any:
        if self._stream is None:
            self._stream = itertools.chain(self.dataset)  # Once ended, it stays so.
        if self.batch_size is None:
            return next(self._stream, END)
        samples = list(itertools.islice(self._stream, self.batch_size))
        return samples if len(samples) >= (self.batch_size if self.drop_last else 1) else END


def _gather_rows(dataset: Any, indices: Any) -> list[Any] | None:
    """A TensorDataset's batch by one gather for each tensor, not one view for each sample."""
    if type(indices) is not list:
        return None
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
    if type(dataset) is not TensorDataset or set(map(type, indices)) != {int}:
        return None
    return [tensor[indices].contiguous() for tensor in dataset.tensors]
