"""PyTorch's wrappers for several GPUs. Programs can import them, but not use them."""

from collections.abc import Callable
from typing import Any, NoReturn

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules.module import Module

__all__ = [
    "DataParallel",
    "DistributedDataParallel",
    "data_parallel",
    "gather",
    "parallel_apply",
    "replicate",
    "scatter",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


def _unsupported(name: str) -> NoReturn:
    raise NotImplementedError(
        f"torch.nn.{name} is not supported: trepl runs a model on one device; use the model itself"
    )


def _unsupported_function(name: str) -> Callable[..., NoReturn]:
    def function(*args: Any, **kwargs: Any) -> NoReturn:
        """Not supported."""
        _unsupported(f"parallel.{name}")

    function.__name__ = function.__qualname__ = name
    return function


class DataParallel(Module):
    """Not supported."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _unsupported("DataParallel")


class DistributedDataParallel(Module):
    """Not supported."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _unsupported("parallel.DistributedDataParallel")


class SyncBatchNorm(Module):
    """Not supported."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _unsupported("SyncBatchNorm")

    @classmethod
    def convert_sync_batchnorm(cls, *args: Any, **kwargs: Any) -> NoReturn:
        _unsupported("SyncBatchNorm")


data_parallel, gather, parallel_apply, replicate, scatter = map(
    _unsupported_function, ("data_parallel", "gather", "parallel_apply", "replicate", "scatter")
)
