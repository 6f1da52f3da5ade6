"""`Tensor` and what it is made of: sizes, devices, generators and primitives."""

from trepl.engine.tensor.tensor import Tensor, wrap

__all__ = ["Tensor", "wrap"]
