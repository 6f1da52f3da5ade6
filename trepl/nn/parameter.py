"""The tensors that a module learns."""

from __future__ import annotations

from trepl.core.errors import TensorTypeError
from trepl.engine.describe import culprits
from trepl.engine.tensor import Tensor


class Parameter(Tensor):
    """A tensor that a module lists among its `parameters()` when it is made an attribute."""

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Parameter:
        if not isinstance(data, Tensor | None):
            raise TensorTypeError(f"expected a tensor: {culprits(data=data)}", "Parameter")
        parameter = object.__new__(cls)
        parameter._view = (Tensor() if data is None else data)._view
        parameter.requires_grad_(requires_grad)
        return parameter
