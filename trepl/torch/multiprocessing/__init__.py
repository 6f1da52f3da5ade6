"""Python's `multiprocessing` under PyTorch's name, and `spawn`. Both share CPU tensors."""

import multiprocessing as _multiprocessing
from multiprocessing import *  # noqa: F403

from trepl.core.errors import errors_from as _errors_from
from trepl.engine.rules import checks as _checks
from trepl.engine.tensor.unsupported import module_getattr as _module_getattr
from trepl.torch.multiprocessing.spawn import (
    ProcessContext,
    ProcessExitedException,
    ProcessRaisedException,
    spawn,
    start_processes,
)

_STRATEGIES = ("file_descriptor", "file_system")
_strategy = _STRATEGIES[0]


def get_all_sharing_strategies() -> set[str]:
    """The names that `set_sharing_strategy` takes."""
    return set(_STRATEGIES)


def get_sharing_strategy() -> str:
    """The name last given to `set_sharing_strategy`."""
    return _strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Only remembered: memory is always shared by descriptor, whose limit rises as it must."""
    global _strategy
    with _errors_from("set_sharing_strategy"):
        rule = f"expected one of {', '.join(_STRATEGIES)}"
        _checks.require(new_strategy in _STRATEGIES, rule, new_strategy=new_strategy)
    _strategy = new_strategy


__all__ = [
    "ProcessContext",
    "ProcessExitedException",
    "ProcessRaisedException",
    "get_all_sharing_strategies",
    "get_sharing_strategy",
    "set_sharing_strategy",
    "spawn",
    "start_processes",
]
__dir__ = __all__.copy().copy  # Python's own names vary with its version.
__all__ += _multiprocessing.__all__
__getattr__ = _module_getattr(__name__)
