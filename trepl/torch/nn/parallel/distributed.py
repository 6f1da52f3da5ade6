"""Where programs also import `DistributedDataParallel` from."""

from trepl.torch.nn.parallel import DistributedDataParallel

__all__ = ["DistributedDataParallel"]
