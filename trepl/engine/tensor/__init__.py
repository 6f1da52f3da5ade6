"""`Tensor` and what every layer above needs: sizes, back ends, settings and primitives."""

from trepl.engine.tensor.tensor import (
    Tensor,
    is_own_attribute,
    make_tensor,
    own_attributes,
    wrap,
)

__all__ = ["Tensor", "is_own_attribute", "make_tensor", "own_attributes", "wrap"]
