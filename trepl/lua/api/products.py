"""Matrix products and convolutions."""

import functools
from typing import Any

import trepl as torch
from trepl.core import dtypes
from trepl.engine.dispatch.registry import Replay
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory, signatures
from trepl.lua.api.signatures import Function
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError

define = functools.partial(signatures.define, replay=Replay.DEFAULT)

_PRODUCTS: dict[str, tuple[str, Function]] = {
    "mv": ("mat vec", torch.mv),
    "mm": ("mat1 mat2", torch.mm),
    "bmm": ("batch1 batch2", torch.bmm),
    "ger": ("vec1 vec2", torch.outer),
}
for _name, (_factors, _multiply) in _PRODUCTS.items():
    define(_name, {f"[res] {_factors}": _multiply}, updates=True)


def _accumulating(add: Function, dims: tuple[tuple[int, int], ...]) -> Function:
    """`dims` says which sizes of which factor the product has. The engine would broadcast."""

    def run(beta: Any, tensor: Tensor, alpha: Any, *factors: Tensor) -> Any:
        result = add(tensor, *factors, beta=beta, alpha=alpha)
        if tensor.shape != tuple(factors[which].shape[dim] for which, dim in dims):
            raise checks.size_mismatch(tensor=tensor, first=factors[0], second=factors[1])
        return result

    return run


_SUMS = {
    "addmv": ("mat vec", _accumulating(torch.addmv, ((0, 0),))),
    "addmm": ("mat1 mat2", _accumulating(torch.addmm, ((0, 0), (1, 1)))),
    "addr": ("vec1 vec2", _accumulating(torch.addr, ((0, 0), (1, 0)))),
    "addbmm": ("batch1 batch2", _accumulating(torch.addbmm, ((0, 1), (1, 2)))),
    "baddbmm": ("batch1 batch2", _accumulating(torch.baddbmm, ((0, 0), (0, 1), (1, 2)))),
}
for _name, (_factors, _add) in _SUMS.items():
    define(_name, {f"[res] [beta=1] tensor [alpha=1] {_factors}": _add}, method=False)
    # To the method a lone number is alpha, unless the tensor to add to follows it.
    _forms = {
        f"[res] tensor [alpha=1] {_factors}": functools.partial(_add, 1),
        f"[res] beta tensor [alpha=1] {_factors}": _add,
    }
    define(_name, _forms, updates=True, function=False)


def _dot(one: Tensor, other: Tensor) -> Tensor:
    if not one.is_floating_point():
        one, other = one.long(), other.long()
    return torch.dot(one.reshape(-1), memory.reshape_like(one, other).reshape(-1))


def _mul_operator(left: Tensor, right: Tensor) -> Tensor:
    multiply = {(1, 1): _dot, (2, 1): torch.mv, (2, 2): torch.mm}.get((left.ndim, right.ndim))
    if multiply is None:
        rule = "expected two vectors, a matrix and a vector, or two matrices"
        raise ArgError(f"{rule}: got {described(left)} and {described(right)}")
    return multiply(left, right)  # type: ignore[operator, no-any-return]


def _cross(one: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    if one.shape != other.shape:
        raise checks.size_mismatch(tensor=one, other=other)
    return torch.cross(one, other, dim)


def _match(one: Tensor, other: Tensor, gain: Any) -> Tensor:
    rows, columns = one.reshape(len(one), 1, -1), other.reshape(1, len(other), -1)
    checks.require_size(rows.size(2) == columns.size(2), "rows differ", mat1=one, mat2=other)
    return torch.mul((rows - columns).square().sum(2, dtype=one.dtype), gain)


define("dot", {"tensor tensor2": _dot})
define("cross", {"[res] tensor tensor2": _cross, "[res] tensor tensor2 dim": _cross})
define("match", {"[res] mat1 mat2 [value=1]": _match}, updates=True)
_forms = {"tensor value": torch.mul, "value tensor": torch.mul, "tensor tensor2": _mul_operator}
define("__mul__", _forms, function=False)


def _convolve(rank: int, flips: bool, image: Tensor, kernel: Tensor, border: str) -> Tensor:
    """One plane with one kernel, each plane with its own, or all planes with a bank of kernels."""
    planes = (image.ndim - rank, kernel.ndim - rank)
    rule = f"expected a {rank}-D tensor and kernel, or stacks of them"
    checks.require_size(planes in ((0, 0), (1, 1), (1, 2)), rule, tensor=image, kernel=kernel)
    if planes == (1, 1):
        checks.require_size(len(image) == len(kernel), rule, tensor=image, kernel=kernel)
        pairs = zip(image, kernel, strict=True)
        return torch.stack([_convolve(rank, flips, *pair, border) for pair in pairs])
    window = kernel.shape[-rank:]
    weights = kernel.flip(tuple(range(-rank, 0))) if flips else kernel
    weights = weights if planes[0] else weights[None, None]
    exact = image.dtype if image.is_floating_point() else dtypes.float64
    result: Tensor = getattr(torch, f"conv{rank}d")(
        image.reshape(1, -1, *image.shape[-rank:]).to(exact),
        weights.to(exact),
        padding=tuple(size - 1 for size in window) if border == "F" else 0,
    )
    result = result if image.is_floating_point() else result.long().to(image.dtype)
    return result[0] if planes[0] else result[0, 0]


for _rank in (2, 3):
    for _name, _flips in (("conv", True), ("xcorr", False)):
        _run = functools.partial(_convolve, _rank, _flips)
        define(f"{_name}{_rank}", {"[res] tensor kernel [border='V']": _run})
