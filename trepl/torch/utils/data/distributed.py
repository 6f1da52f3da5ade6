"""Sharding a data set among several processes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from trepl.core.errors import TensorError, errors_from
from trepl.engine.generators import Generator
from trepl.engine.rules import checks
from trepl.torch.utils.data.sampler import Sampler, permutation

__all__ = ["DistributedSampler"]


class DistributedSampler(Sampler[int]):
    """Shard number `rank` of `num_replicas`. With no process group to ask, both must be given."""

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None or rank is None:
            rule = "trepl has no distributed training: give num_replicas and rank"
            raise TensorError(rule, "DistributedSampler")
        with errors_from("DistributedSampler"):
            valid = 0 <= rank < num_replicas
            checks.require(valid, "rank is out of range", rank=rank, num_replicas=num_replicas)
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = (len(dataset) + (0 if drop_last else num_replicas - 1)) // num_replicas
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has its own order."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        count, generator = len(self.dataset), Generator().manual_seed(self.seed + self.epoch)
        order = itertools.cycle(permutation(count, generator) if self.shuffle else range(count))
        return itertools.islice(order, self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples
