"""Data sets, samplers and the DataLoader."""

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.utils.data._utils.collate import default_collate, default_convert
from trepl.torch.utils.data._utils.worker import get_worker_info
from trepl.torch.utils.data.dataloader import DataLoader
from trepl.torch.utils.data.dataset import (
    ChainDataset,
    ConcatDataset,
    Dataset,
    IterableDataset,
    StackDataset,
    Subset,
    TensorDataset,
    random_split,
)
from trepl.torch.utils.data.distributed import DistributedSampler
from trepl.torch.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)

__all__ = [
    "BatchSampler",
    "ChainDataset",
    "ConcatDataset",
    "DataLoader",
    "Dataset",
    "DistributedSampler",
    "IterableDataset",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "StackDataset",
    "Subset",
    "SubsetRandomSampler",
    "TensorDataset",
    "WeightedRandomSampler",
    "default_collate",
    "default_convert",
    "get_worker_info",
    "random_split",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
