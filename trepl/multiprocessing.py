"""Python's `multiprocessing` under PyTorch's name. Tensors travel between processes as copies."""

import multiprocessing as _multiprocessing
from typing import Any, NoReturn

from trepl.distributed import unsupported as _unsupported
from trepl.engine.unsupported import module_getattr as _module_getattr


def spawn(*args: object, **kwargs: object) -> NoReturn:
    """Refused: it launches distributed training."""
    raise _unsupported("torch.multiprocessing.spawn")


def set_sharing_strategy(new_strategy: str) -> None:
    """Changes nothing, since no memory is shared."""


def __getattr__(name: str) -> Any:
    if name in _multiprocessing.__all__:
        return getattr(_multiprocessing, name)
    return _module_getattr(__name__)(name)
