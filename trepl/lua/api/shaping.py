"""New tensors made of the elements of others."""

import trepl as torch
from trepl.core.strides import Shape
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.lua.api.signatures import Function, define
from trepl.lua.api.types import described, shape_of, type_of
from trepl.lua.errors import ArgError


def _cat(tensors: list[Tensor], axis: int) -> Tensor:
    """Empty tensors are left out, and missing last dimensions have size 1. Axis -1 is the last."""
    if axis < 1 and axis != -1:
        raise ArgError(f"dimension {axis} is out of range")
    parts = [each for each in tensors if shape_of(each)]
    if not parts:
        return type_of(tensors[0]).empty()
    rank = max(axis, *(each.ndim for each in parts))
    padded = [each.reshape(*each.shape, *[1] * (rank - each.ndim)) for each in parts]
    dim = (rank if axis == -1 else axis) - 1
    if len({each.shape[:dim] + each.shape[dim + 1 :] for each in padded}) > 1:
        rule = f"inconsistent tensor size: only dimension {dim + 1} may differ"
        raise ArgError(f"{rule}: got ({', '.join(map(described, tensors))})")
    return torch.cat(padded, dim)


def _reshape(tensor: Tensor, shape: Shape) -> Tensor:
    """Always a copy."""
    return wrap(wrap(primitives.cloned(tensor._view)).view(shape)._view)


_FORMS: dict[str, dict[str, Function]] = {
    "cat": {
        "[res] tensor tensor2 [axis=-1]": lambda one, other, axis: _cat([one, other], axis),
        "[res] tensors [axis=-1]": _cat,
    },
    "reshape": {"[res] tensor sizes": _reshape},
    "repeatTensor": {"[res] tensor sizes": Tensor.repeat},
    "diag": {"[res] tensor [k=0]": torch.diag},
    "tril": {"[res] mat [k=0]": torch.tril},
    "triu": {"[res] mat [k=0]": torch.triu},
    "nonzero": {"[indices] tensor": torch.nonzero},
}
for _name, _forms in _FORMS.items():
    define(_name, _forms)
