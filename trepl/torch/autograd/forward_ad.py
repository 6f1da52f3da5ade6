"""Libraries ask whether a tensor has a tangent. None has: trepl lacks the forward mode."""

from typing import NamedTuple

from trepl.engine.tensor import Tensor
from trepl.engine.tensor.unsupported import module_getattr

__all__ = ["UnpackedDualTensor", "unpack_dual"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


class UnpackedDualTensor(NamedTuple):
    """A tensor's values and its tangent."""

    primal: Tensor
    tangent: Tensor | None


def unpack_dual(tensor: Tensor) -> UnpackedDualTensor:
    """The tensor, and None."""
    return UnpackedDualTensor(tensor, None)
