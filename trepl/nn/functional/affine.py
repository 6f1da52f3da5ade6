"""Affine maps and look-up tables."""

from __future__ import annotations

from trepl.core import dtypes
from trepl.engine import checks, primitives
from trepl.engine.aliasing import record
from trepl.engine.ops.arithmetic import ADD
from trepl.engine.ops.products import contracted, swapped
from trepl.engine.ops.selections import along_line, checked, read
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor, wrap


@unlisted(out=True)
@in_float32
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias."""
    checks.same_type(input=input, weight=weight, bias=bias)
    checks.require_rank((1, 2), weight=weight)
    if input._view.shape[-1:] != weight._view.shape[-1:]:
        raise checks.size_mismatch("the last sizes must match", input=input, weight=weight)
    checks.require_kind(checks.NUMBERS, input=input)
    own, rows = weight._view, input.ndim - 1
    shape = input._view.shape[:-1] + own.shape[:-1]
    if bias is not None and not checks.stretches_to(bias._view.shape, shape):
        raise checks.size_mismatch(weight=weight, bias=bias)
    out = primitives.allocate(shape, own.dtype, own.storage.backend)
    primitives.contract(out, input._view, own.restride(own.shape[::-1], own.strides[::-1]), 0, rows)
    if bias is not None:
        primitives.map_into(out, ADD.formula, dtypes.arithmetic_type(own.dtype), (out, bias._view))
    units = weight.ndim - 1
    gradients = (
        lambda grad, weight: contracted(grad, weight, 0, rows, 1),
        lambda grad, input: contracted(swapped(grad, 0, rows), input, 0, units, 1),
        lambda grad: grad,
    )
    return record("linear", wrap(out), (input, weight, bias), gradients, input=input, weight=weight)


@unlisted()
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` that input names. `max_norm` first shrinks those rows, in place."""
    checks.require(not sparse, "sparse tensors are not supported", sparse=sparse)
    checks.require_rank(2, weight=weight)
    count = len(weight)
    if padding_idx is not None:
        valid = -count <= padding_idx < count
        checks.require(valid, "padding_idx is out of range", padding_idx=padding_idx, weight=weight)
    ids = checked(input, weight, 0, name="weight")
    if max_norm is not None:
        used, table = ids.unique(), weight.detach()
        norms = table[used].norm(norm_type, 1, keepdim=True)
        if (norms > max_norm).any():
            table[used] *= (max_norm / (norms + 1e-7)).where(norms > max_norm, 1)
    rows = read("embedding", weight, along_line(weight, 0, ids))
    if not rows.requires_grad or (padding_idx is None and not scale_grad_by_freq):
        return rows
    shares = rows.new_ones(ids.shape)
    if scale_grad_by_freq:
        shares /= ids.flatten().bincount()[ids]
    padding = ids == (-1 if padding_idx is None else padding_idx % count)

    def gradient(grad: Tensor, shares: Tensor, padding: Tensor) -> Tensor:
        return (grad * shares.unsqueeze(-1)).masked_fill(padding.unsqueeze(-1), 0)

    return record("embedding", rows.detach(), (rows,), (gradient,), shares=shares, padding=padding)


@unlisted()
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension of zeros, with a one at each class. -1 counts the classes."""
    checks.require_kind(checks.INTEGERS, tensor=tensor)
    if num_classes == -1:
        checks.require_size(tensor.numel(), "there are no classes to count", tensor=tensor)
        num_classes = max(int(tensor.max()), 0) + 1
    result = tensor.new_zeros((*tensor.shape, num_classes), dtype=dtypes.int64)
    return result.scatter_(-1, tensor.long().unsqueeze(-1), 1)
