"""Affine maps, look-up tables and attention."""

from __future__ import annotations

import math

from trepl.core import dtypes
from trepl.engine import checks
from trepl.engine.aliasing import record
from trepl.engine.ops.selections import along_line, checked, read
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.dropping import dropout


@unlisted(out=True)
@in_float32
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias."""
    checks.same_type(input=input, weight=weight, bias=bias)
    checks.require_rank((1, 2), weight=weight)
    if input._view.shape[-1:] != weight._view.shape[-1:]:
        raise checks.size_mismatch("the last sizes must match", input=input, weight=weight)
    result = input @ weight.t()
    if bias is None:
        return result
    if not checks.stretches_to(bias._view.shape, result._view.shape):
        raise checks.size_mismatch(weight=weight, bias=bias)
    return result + bias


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
    ids = checked(input, weight, 0)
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


@unlisted()
@in_float32
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """softmax(query @ key.mT * scale + mask) @ value. A boolean mask is true where one may look."""
    checks.same_type(query=query, key=key, value=value)
    checks.require_kind(checks.FLOATS, query=query)
    checks.require_min_rank(3 if enable_gqa else 2, query=query, key=key, value=value)
    if query.size(-1) != key.size(-1) or key.size(-2) != value.size(-2):
        raise checks.size_mismatch(query=query, key=key, value=value)
    if enable_gqa:
        if any(not each.size(-3) or query.size(-3) % each.size(-3) for each in (key, value)):
            raise checks.size_mismatch("the heads must divide", query=query, key=key, value=value)
        key, value = (
            each.repeat_interleave(query.size(-3) // each.size(-3), -3) for each in (key, value)
        )
    scores = query @ key.mT * (max(query.size(-1), 1) ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores.where(
            scores.new_ones(scores.shape[-2:], dtype=dtypes.bool).tril(), -math.inf
        )
    if attn_mask is not None:
        checks.require_kind((*checks.BOOLS, *checks.FLOATS), attn_mask=attn_mask)
        if not checks.stretches_to(attn_mask._view.shape, scores._view.shape):
            raise checks.size_mismatch(scores=scores, attn_mask=attn_mask)
        masks = attn_mask.dtype is dtypes.bool
        scores = scores.where(attn_mask, -math.inf) if masks else scores + attn_mask
        # A query that may look at nothing gives zeros.
        blind = scores.isneginf().all(-1, keepdim=True)
        weights = scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0)
    else:
        weights = scores.softmax(-1)
    return dropout(weights, dropout_p).to(value.dtype) @ value
