"""Indices in a type that cannot hold them all. A float32 rounds 2^24 + 1 to 2^24."""

from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api.types import described, type_of
from trepl.lua.errors import Refusal

_SIGNIFICANT_BITS = {dtypes.bfloat16: 8, dtypes.float16: 11, dtypes.float32: 24, dtypes.float64: 53}


def _last_exact(dtype: dtypes.dtype) -> int:
    """The type holds every whole number up to this one."""
    if dtype.is_floating_point:
        return 1 << _SIGNIFICANT_BITS[dtype]
    return dtypes.integer_range(dtype)[1]


def as_long(index: Tensor, size: int) -> Tensor:
    """Indices among `size` places, unless rounding may have moved one to another place."""
    limit = _last_exact(index.dtype)
    if index.is_floating_point() and size > limit and (index >= limit).any():
        raise Refusal(
            f"index {described(index[index >= limit][0].item())} may have been rounded, since a "
            f"{type_of(index).name} skips whole numbers after {limit}; keep indices in a "
            "LongTensor from the start, and move them with :cudaLong(), not :cuda()"
        )
    return index.long()


def require_room(result: Tensor, size: int) -> None:
    """`result` is about to get indices from 1 to `size`."""
    if size > (limit := _last_exact(result.dtype)):
        rule = f"a {type_of(result).name} holds indices only up to {limit}, not {size}"
        raise Refusal(f"{rule}; give a torch.LongTensor as the result")
