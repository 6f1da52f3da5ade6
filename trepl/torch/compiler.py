"""`torch.compile` and its companions, which leave a program as it is."""

import functools
import sys
from typing import Any

from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "allow_in_graph",
    "compile",
    "disable",
    "is_compiling",
    "is_dynamo_compiling",
    "is_exporting",
    "reset",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


@functools.cache
def _notify_once() -> None:
    print("trepl: torch.compile returns its argument, which runs as written", file=sys.stderr)


def disable(fn: Any = None, *options: object, **named_options: object) -> Any:
    """Its argument; without one, a decorator that does nothing."""
    return disable if fn is None else fn


def compile(model: Any = None, **options: object) -> Any:
    """Its argument, with a notice the first time. It also serves as a decorator."""
    _notify_once()
    return disable(model)


def is_compiling() -> bool:
    """False: nothing is ever traced."""
    return False


def reset() -> None:
    """There is nothing to forget."""


allow_in_graph = disable
is_dynamo_compiling = is_exporting = is_compiling
