"""DLPack under PyTorch's older names."""

from typing import Any

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.protocols.numpy_dlpack import from_dlpack
from trepl.engine.tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


@unlisted()
def to_dlpack(tensor: Tensor) -> Any:
    """A capsule of the tensor's memory, which another library can consume once."""
    return tensor.detach().__dlpack__()
