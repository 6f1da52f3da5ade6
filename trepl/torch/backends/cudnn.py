"""cuDNN's switches. trepl has kernels of its own."""

from contextlib import AbstractContextManager
from types import SimpleNamespace

from trepl.torch.backends.settings import absent, overridden

enabled = allow_tf32 = True
benchmark = deterministic = False
benchmark_limit = 10
fp32_precision = "none"
conv = SimpleNamespace(fp32_precision="tf32")
rnn = SimpleNamespace(fp32_precision="tf32")
is_available = absent


def version() -> None:
    """None, as in a PyTorch without cuDNN."""


def flags(**switches: object) -> AbstractContextManager[None]:
    """Set switches for a `with` block."""
    return overridden(globals(), switches)
