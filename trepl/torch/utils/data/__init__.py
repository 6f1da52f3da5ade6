"""Data sets, samplers and the DataLoader."""

from typing import TYPE_CHECKING

from trepl.core.reference import Reference as _Reference
from trepl.engine.tensor.unsupported import module_getattr as _module_getattr
from trepl.torch.utils.data._utils.collate import (
    default_collate as default_collate,
    default_convert as default_convert,
)
from trepl.torch.utils.data._utils.worker import get_worker_info as get_worker_info
from trepl.torch.utils.data.dataloader import DataLoader as DataLoader
from trepl.torch.utils.data.dataset import (
    ChainDataset as ChainDataset,
    ConcatDataset as ConcatDataset,
    Dataset as Dataset,
    IterableDataset as IterableDataset,
    StackDataset as StackDataset,
    Subset as Subset,
    TensorDataset as TensorDataset,
    random_split as random_split,
)
from trepl.torch.utils.data.distributed import DistributedSampler as DistributedSampler
from trepl.torch.utils.data.sampler import (
    BatchSampler as BatchSampler,
    RandomSampler as RandomSampler,
    Sampler as Sampler,
    SequentialSampler as SequentialSampler,
    SubsetRandomSampler as SubsetRandomSampler,
    WeightedRandomSampler as WeightedRandomSampler,
)

if not TYPE_CHECKING:  # Type checkers read `x as x`, and cannot read a computed list.
    __all__ = [name for name, each in vars().items() if callable(each) and name[0] != "_"]
    __dir__ = __all__.copy
__getattr__ = _module_getattr(__name__)

_Reference("data").document([DataLoader])
