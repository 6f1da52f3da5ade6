"""`torch.compile`, which leaves a program as it is. Its companions are in core/stand_ins/."""

import functools
import sys
from typing import Any

from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["compile"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


@functools.cache
def _notify_once() -> None:
    print("trepl: torch.compile returns its argument, which runs as written", file=sys.stderr)


def compile(model: Any = None, **options: object) -> Any:
    """Its argument, with a notice the first time. It also serves as a decorator."""
    _notify_once()
    return compile if model is None else model
