"""Our tensor on the memory of another library's, for `as_tensor` and its kin."""

from typing import Any

from trepl.core.errors import TensorTypeError
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import size_text

_COMMON_TYPES = (list, Tensor, float, int, tuple)


def from_pytorch(tensor: Any) -> Tensor:
    from trepl.engine.exchange import dlpack

    described = f"it is PyTorch's {tensor.dtype} tensor of size {size_text(tensor.shape)}"
    if tensor.requires_grad:
        rule = "no gradient can flow back into real PyTorch; detach() it, or run `trepl --pytorch`"
        raise TensorTypeError(f"{rule}: {described}, which requires grad")
    try:
        return dlpack.consume(tensor.resolve_neg()).tensor()
    except (BufferError, ValueError) as error:  # Sparse, quantised, or on the meta device.
        raise TensorTypeError(f"the tensor cannot be shared ({error}): {described}") from None


def share_if_possible(value: Any) -> Any:
    """Ours for PyTorch's tensor, or for what has `__cuda_array_interface__`. Else the value."""
    if isinstance(value, _COMMON_TYPES):
        return value
    if is_pytorch_tensor(value):
        return from_pytorch(value)
    if not hasattr(value, "__cuda_array_interface__"):
        return value
    from trepl.engine.exchange import cuda_array

    return cuda_array.consume(value).tensor()
