"""PyTorch's tensors as the modes' operands."""

import math
from typing import Any

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.debug import elements
from trepl.engine.tensor.describe import describe_pytorch_tensor

torch = loaded_pytorch()  # The name `torch` may be trepl's.

NUMPY_LACKS = {getattr(torch, each._name, None) for each in dtypes.ML_DTYPES}
_SUMMED = (torch.float32, torch.float64)
_LARGEST_SAVED = 2**16

_functorch = torch._C._functorch
_dense_keys: set[int] = set()  # Sets of dispatch keys, which decide it in a tenth of the time.


def is_dense(tensor: Any) -> bool:
    """Whether it has strided elements of its own. Others, such as a DTensor, are passed over."""
    return (
        type(tensor).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        and tensor.layout is torch.strided
        and not (tensor.is_meta or tensor.is_nested or tensor.is_quantized)
        and not tensor._is_zerotensor()
    )


@elements.as_operand.register(torch.Tensor)
def _as_operand(tensor: Any) -> Any:
    keys = torch._C._dispatch_keys(tensor).raw_repr()
    if keys in _dense_keys:
        return tensor
    if not _functorch.is_functorch_wrapped_tensor(tensor) and is_dense(tensor):
        _dense_keys.add(keys)
    while _functorch.is_functorch_wrapped_tensor(tensor):  # As under `vmap`.
        tensor = _functorch.get_unwrapped(tensor)
    return tensor if is_dense(tensor) else None


elements.storage_of.register(torch.Tensor, torch._C._storage_address)
elements.describe_operand.register(torch.Tensor, describe_pytorch_tensor)
elements.device_of.register(torch.Tensor, lambda tensor: (str(tensor.device), False))


@elements.dtype_of.register(torch.Tensor)
def _dtype_of(tensor: Any) -> dtypes.dtype | None:
    return dtypes.BY_NAME.get(str(tensor.dtype).removeprefix("torch."))


@elements.host_values.register(torch.Tensor)
def _host_values(tensor: Any) -> Array:
    tensor = tensor.detach().cpu()
    if tensor.dtype is torch.complex32:
        tensor = tensor.cfloat()
    array: Array = (tensor.float() if tensor.dtype in NUMPY_LACKS else tensor).numpy(force=True)
    return array


@elements.has_non_finite.register(torch.Tensor)
def _has_non_finite(tensor: Any) -> bool:
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.conj() if tensor.is_conj() else tensor)
    # A sum is the quickest pass over memory, but it may overflow.
    if tensor.dtype in _SUMMED and math.isfinite(tensor.sum().item()):
        return False
    if not (tensor.is_floating_point() and tensor.numel() and _dtype_of(tensor)):
        return False
    ends = (tensor.float() if tensor.itemsize == 1 else tensor).aminmax()
    return not all(math.isfinite(end.item()) for end in ends)


@elements.saved_values.register(torch.Tensor)
def _saved_values(tensor: Any) -> Any:
    """A copy of each large tensor would more than double the time of an optimiser's step."""
    if tensor.numel() > _LARGEST_SAVED and not _has_non_finite(tensor):
        return elements.FINITE
    return tensor.clone()
