"""`Tensor` and what every layer above needs: sizes, back ends, settings and primitives."""

from trepl.engine.tensor.tensor import Tensor, wrap

__all__ = ["Tensor", "wrap"]
