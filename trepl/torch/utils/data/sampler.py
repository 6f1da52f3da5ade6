"""The orders in which a DataLoader takes samples. From one seed they are PyTorch's."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from trepl.core import dtypes
from trepl.core.errors import errors_from
from trepl.engine.functions import as_tensor, empty, multinomial, randint, randperm
from trepl.engine.generators import Generator
from trepl.engine.rules import checks

T_co = TypeVar("T_co", covariant=True)

_DRAW_CHUNK = 32  # As in PyTorch, so that a shared generator advances as it does there.


def random_seed(generator: Generator | None) -> int:
    seed = empty((), dtype=dtypes.int64, device=_device_of(generator))
    return int(seed.random_(generator=generator))


def permutation(count: int, generator: Generator | None) -> list[int]:
    order: list[int] = randperm(count, generator=generator, device=_device_of(generator)).tolist()
    return order


def _device_of(generator: Generator | None) -> Any:
    return getattr(generator, "device", "cpu")


def require_count(owner: object, /, least: int = 1, **argument: Any) -> None:
    ((name, count),) = argument.items()
    with errors_from(type(owner).__name__):
        checks.require(
            checks.integer(count, name) >= least, f"expected {least} or more", **argument
        )


class Sampler(Generic[T_co]):
    """Subclass it with an `__iter__` that gives indices, and usually a `__len__`."""

    def __init__(self, data_source: object = None) -> None:
        """Older subclasses pass their data set, which goes unused."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} needs an `__iter__` method")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Any) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Every index in a new order each time, or `num_samples` of them."""

    def __init__(
        self,
        data_source: Any,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator
        with errors_from("RandomSampler"):
            checks.require_flags(replacement=replacement)
            checks.require(len(data_source), "the data set is empty", data_source=data_source)
        require_count(self, num_samples=self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        count = len(self.data_source)
        generator = self.generator or Generator().manual_seed(random_seed(None))
        size = _DRAW_CHUNK if self.replacement else count
        # The last round may give nothing, but it moves the generator on as PyTorch's does.
        for left in range(self.num_samples, -1, -size):
            if self.replacement:
                shape = (min(left, size),)
                draws = randint(count, shape, generator=generator, device=generator.device)
                yield from draws.tolist()
            else:
                yield from permutation(count, generator)[:left]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in a new order each time."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for position in permutation(len(self), self.generator):
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, with probabilities in proportion to their `weights`."""

    def __init__(
        self,
        weights: Any,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        require_count(self, num_samples=num_samples)
        with errors_from("WeightedRandomSampler"):
            self.weights = as_tensor(weights, dtype=dtypes.float64)
            checks.require_rank(1, weights=self.weights)
        self.num_samples, self.replacement, self.generator = num_samples, replacement, generator

    def __iter__(self) -> Iterator[int]:
        yield from multinomial(
            self.weights, self.num_samples, self.replacement, generator=self.generator
        ).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[Any]]):
    """Another sampler's indices in lists of `batch_size`. The last may be shorter, or dropped."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        require_count(self, batch_size=batch_size)
        with errors_from("BatchSampler"):
            checks.require_flags(drop_last=drop_last)
        self.sampler: Any = sampler
        self.batch_size, self.drop_last = batch_size, drop_last

    def __iter__(self) -> Iterator[list[Any]]:
        indices = iter(self.sampler)
        while batch := list(itertools.islice(indices, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield batch

    def __len__(self) -> int:
        full, rest = divmod(len(self.sampler), self.batch_size)
        return full + bool(rest and not self.drop_last)
