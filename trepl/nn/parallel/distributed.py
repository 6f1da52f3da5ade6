"""Where programs also import `DistributedDataParallel` from."""

from trepl.nn.parallel import DistributedDataParallel

__all__ = ["DistributedDataParallel"]
