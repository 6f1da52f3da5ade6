"""Data sets, and ways to join and split them."""

from __future__ import annotations

import itertools
import math
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from trepl.core.errors import TensorIndexError, errors_from
from trepl.engine.generators import Generator
from trepl.engine.rules import checks
from trepl.torch.utils.data.sampler import permutation

T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """A map-style data set. Subclass it with `__getitem__` and `__len__`."""

    def __getitem__(self, index: Any) -> T_co:
        raise NotImplementedError(f"{type(self).__name__} needs a `__getitem__` method")

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[T_co], Iterable[T_co]):
    """An iterable-style data set. Subclass it with `__iter__`; shard it by `get_worker_info`."""

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ChainDataset([self, other])


def get_samples(dataset: Any, indices: Iterable[Any]) -> Any:
    """A data set with `__getitems__` fetches a batch at once."""
    several = getattr(dataset, "__getitems__", None)
    return several(indices) if several else [dataset[index] for index in indices]


class TensorDataset(Dataset[tuple[Any, ...]]):
    """Each sample is a tuple of the tensors' rows."""

    def __init__(self, *tensors: Any) -> None:
        self.tensors = tensors
        with errors_from("TensorDataset"):
            named = checks.tensor_list(self.tensors)
            checks.require_min_rank(1, **named)
            if len(set(map(len, self.tensors))) > 1:
                raise checks.size_mismatch("the first sizes differ", **named)

    def __getitem__(self, index: Any) -> tuple[Any, ...]:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[Any]):
    """Each sample is a tuple of the data sets' samples, or a dict if they are given by name."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.datasets = args or kwargs
        lengths = [len(each) for each in (*args, *kwargs.values())]
        with errors_from("StackDataset"):
            rule = "expected data sets by position or by name"
            checks.require(bool(args) != bool(kwargs), rule, args=args, kwargs=kwargs)
            checks.require_size(len(set(lengths)) == 1, "the lengths differ", lengths=lengths)
        self._length = lengths[0]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple(dataset[index] for dataset in self.datasets)

    def __len__(self) -> int:
        return self._length


class ConcatDataset(Dataset[T_co]):
    """One data set after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        valid = self.datasets and not any(
            isinstance(each, IterableDataset) for each in self.datasets
        )
        with errors_from("ConcatDataset"):
            rule = "expected data sets with an index; ChainDataset joins streams"
            checks.require(valid, rule, datasets=self.datasets)
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: Any) -> T_co:
        count = len(self)
        if not -count <= idx < count:
            raise TensorIndexError(f"index {idx} is out of range for {count}", "ConcatDataset")
        idx = idx % count
        part = bisect_right(self.cumulative_sizes, idx)
        sample: T_co = self.datasets[part][idx - (part and self.cumulative_sizes[part - 1])]
        return sample

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[T_co]):
    """One IterableDataset after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[T_co]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class Subset(Dataset[T_co]):
    """The samples of a data set at those indices."""

    def __init__(self, dataset: Any, indices: Sequence[Any]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, list):
            return self.dataset[[self.indices[each] for each in idx]]
        return self.dataset[self.indices[idx]]

    def __getitems__(self, indices: list[int]) -> Any:
        if type(self).__getitem__ is not Subset.__getitem__:
            return [self[index] for index in indices]
        return get_samples(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)


def random_split(
    dataset: Any, lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Any]]:
    """Subsets that share no sample, of those lengths, or of those fractions if they sum to 1."""
    total, counts = len(dataset), list(lengths)
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(total * share) for share in lengths]
        for spare in range(total - int(sum(counts))):
            counts[spare % len(counts)] += 1
        if 0 in counts:
            warnings.warn(f"random_split: a subset is empty: lengths are {counts}", stacklevel=2)
    with errors_from("random_split"):
        valid = sum(counts) == total and all(count >= 0 for count in counts)
        rule = f"expected lengths that sum to {total}, or fractions that sum to 1"
        checks.require(valid, rule, lengths=lengths)
        ends = itertools.accumulate(checks.integers(counts, "lengths"), initial=0)
    order = permutation(total, generator)
    return [Subset(dataset, order[start:end]) for start, end in itertools.pairwise(ends)]
