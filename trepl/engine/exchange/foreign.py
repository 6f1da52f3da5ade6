"""Adopting real PyTorch's tensors, which installed libraries such as torchvision hand back.

PyTorch is never imported: if one of its tensors exists, it is loaded already. Operations come here
only once they have failed, so ordinary calls pay nothing.
"""

import operator
import sys
from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.core.devices import device
from trepl.core.errors import TensorTypeError
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import size_text

_COMMON_TYPES = (list, Tensor, float, int, tuple)
_MAX_DEPTH = 3  # Of lists in an argument. There must be a limit, since a list may hold itself.


def _pytorch_class(name: str) -> Any:
    """What `isinstance` takes; it matches nothing while PyTorch is not loaded."""
    return getattr(sys.modules.get("torch"), name, ())


def is_foreign(value: object) -> bool:
    """Whether this is a tensor of real PyTorch's."""
    return isinstance(value, _pytorch_class("Tensor")) and not isinstance(value, Tensor)


def adopt(value: Any) -> Any:
    """Our tensor on the memory of one of PyTorch's. Anything else comes back as it is."""
    if not is_foreign(value):
        return value
    from trepl.engine.exchange import dlpack

    described = f"it is PyTorch's {value.dtype} tensor of size {size_text(value.shape)}"
    if value.requires_grad:
        rule = "no gradient can flow back into real PyTorch; detach() it, or run `trepl --pytorch`"
        raise TensorTypeError(f"{rule}: {described}, which requires grad")
    try:
        return dlpack.consume(value.resolve_neg()).tensor()
    except (BufferError, ValueError) as error:  # Sparse, quantised, or on the meta device.
        raise TensorTypeError(f"the tensor cannot be shared ({error}): {described}") from None


def adopt_array(value: Any) -> Any:
    """`adopt`, which also takes whatever has `__cuda_array_interface__`."""
    if isinstance(value, _COMMON_TYPES):
        return value
    if is_foreign(value):
        return adopt(value)
    if not hasattr(value, "__cuda_array_interface__"):
        return value
    from trepl.engine.exchange import cuda_array

    return cuda_array.consume(value).tensor()


def _adopted(value: Any, depth: int) -> Any:
    if isinstance(value, list | tuple) and depth:
        items = [_adopted(item, depth - 1) for item in value]
        if all(map(operator.is_, items, value)):
            return value
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, _pytorch_class("dtype")) and not isinstance(value, dtypes.dtype):
        return dtypes.BY_NAME.get(str(value).removeprefix("torch."), value)
    if isinstance(value, _pytorch_class("device")) and not isinstance(value, device):
        return device(str(value))
    return adopt(value)


def adopted_arguments(
    args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]] | None:
    """A call's arguments with PyTorch's tensors, dtypes and devices made ours; None if none are."""
    if "torch" not in sys.modules:
        return None
    given = [*args, *kwargs.values()]
    ours = [_adopted(value, _MAX_DEPTH) for value in given]
    if all(map(operator.is_, ours, given)):
        return None
    return ours[: len(args)], dict(zip(kwargs, ours[len(args) :], strict=True))
