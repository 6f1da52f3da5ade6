"""PyTorch's choice among its attention kernels. trepl has one, so choosing changes nothing."""

import enum
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["SDPBackend", "sdpa_kernel"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
__path__: list[str] = []  # So that `flex_attention`, a stand-in, can be imported from it.


class SDPBackend(enum.Enum):
    """The names of PyTorch's kernels."""

    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


@contextmanager
def sdpa_kernel(
    backends: SDPBackend | Sequence[SDPBackend], set_priority: bool = False
) -> Iterator[None]:
    """A block in which attention runs as it always does."""
    yield
