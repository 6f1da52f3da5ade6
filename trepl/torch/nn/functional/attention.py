"""Scaled dot-product attention, and multi-head attention on top of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, SUM
from trepl.core.codegen.reduce_map import ReduceMap, Reduction
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import cat
from trepl.engine.ops.pointwise.where import WHERE
from trepl.engine.ops.reductions.softmax import softmax_gradient
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.rules.precision import widened
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import size_text
from trepl.torch.nn.functional.dropout import dropout
from trepl.torch.nn.functional.linear import linear
from trepl.torch.nn.functional.padding import padded

# A row that is masked entirely gives zeros, not NaN.
_MASKED_SOFTMAX = ReduceMap(
    "attention",
    "x scale mask",
    row_max=Reduction(
        MAXIMUM,
        lambda x, scale, mask: x * scale + mask,
        lambda row_max: np.where(row_max == -math.inf, 0, row_max),
    ),
    inv_sum=Reduction(
        SUM,
        lambda x, scale, mask, row_max: np.exp(x * scale + mask - row_max),
        lambda inv_sum: np.where(inv_sum == 0, 0, 1 / inv_sum),
    ),
    result=lambda x, scale, mask, row_max, inv_sum: np.exp(x * scale + mask - row_max) * inv_sum,
)


def _attention_bias(scores: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor | None:
    """The mask and the causal mask, as one tensor to add to the scores."""
    if mask is not None:
        checks.require_kind((*checks.BOOLS, *FLOATS), attn_mask=mask)
        checks.same_device(query=scores, attn_mask=mask)
        if not checks.broadcasts_to(mask._view.shape, scores._view.shape):
            raise checks.size_mismatch(scores=scores, attn_mask=mask)
        if mask.dtype is dtypes.bool:
            mask = WHERE(mask, 0.0, -math.inf)
    if not is_causal:
        return mask
    future = scores.new_full(scores.shape[-2:], -math.inf).triu_(1)
    return future if mask is None else mask + future


def _masked_softmax(scores: Tensor, scale: float, mask: Tensor | None) -> Tensor:
    inputs = scores._view, scale, 0.0 if mask is None else mask._view
    weights, _ = primitives.reduce_map(_MASKED_SOFTMAX, (scores.ndim - 1,), scores.dtype, *inputs)
    gradients = (
        lambda grad, result: softmax_gradient(grad, result, result.ndim - 1, scale),
        lambda grad, result: softmax_gradient(grad, result, result.ndim - 1),
    )
    return record("softmax", wrap(weights), (scores, mask), gradients)


@unlisted()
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
    """softmax(query @ key.mT * scale + mask) @ value. A boolean mask is true where allowed."""
    checks.same_type(query=query, key=key, value=value)
    checks.require_kind(FLOATS, query=query)
    checks.require_min_rank(3 if enable_gqa else 2, query=query, key=key, value=value)
    if query.size(-1) != key.size(-1) or key.size(-2) != value.size(-2):
        raise checks.size_mismatch(query=query, key=key, value=value)
    if enable_gqa:
        if any(not each.size(-3) or query.size(-3) % each.size(-3) for each in (key, value)):
            raise checks.size_mismatch("the heads must divide", query=query, key=key, value=value)
        key, value = (
            each.repeat_interleave(query.size(-3) // each.size(-3), -3) for each in (key, value)
        )
    scale = max(query.size(-1), 1) ** -0.5 if scale is None else float(scale)
    scores = widened(query) @ widened(key).mT
    weights = _masked_softmax(scores, scale, _attention_bias(scores, attn_mask, is_causal))
    return (dropout(weights, dropout_p) @ widened(value)).to(query.dtype)


def _additive_mask(like: Tensor, sizes: Sequence[tuple[int, ...]], **named: Tensor) -> Tensor:
    """A mask as numbers to add to the scores. A boolean one is true where masked out."""
    (mask,) = named.values()
    checks.require_kind((*checks.BOOLS, *FLOATS), **named)
    checks.same_device(query=like, **named)
    if mask.shape not in sizes:
        raise checks.size_mismatch(f"expected size {' or '.join(map(size_text, sizes))}", **named)
    if mask.dtype is dtypes.bool:
        return like.new_zeros(mask.shape).masked_fill_(mask, -math.inf)
    return mask.to(like.dtype)


def _merge_masks(
    queries: Tensor,
    source_length: int,
    batched: bool,
    attn_mask: Tensor | None,
    key_padding_mask: Tensor | None,
) -> Tensor | None:
    batch, heads, length, _ = queries.shape
    mask = None
    if attn_mask is not None:
        sizes = [(length, source_length), (batch * heads, length, source_length)]
        mask = _additive_mask(queries, sizes, attn_mask=attn_mask)
        mask = mask.unflatten(0, (batch, heads)) if mask.ndim == 3 else mask
    if key_padding_mask is not None:
        size = (batch, source_length) if batched else (source_length,)
        padding = _additive_mask(queries, [size], key_padding_mask=key_padding_mask)
        padding = padding.reshape(batch, 1, 1, source_length)
        mask = padding if mask is None else mask + padding
    return mask


def _in_projection(
    inputs: dict[str, Tensor], weight: Tensor | Sequence[Tensor], bias: Tensor | None
) -> Sequence[Tensor]:
    query, key, value = inputs.values()
    if isinstance(weight, Tensor) and query is key is value:
        return linear(query, weight, bias).chunk(3, -1)
    weights = weight.chunk(3) if isinstance(weight, Tensor) else weight
    for (name, input), part in zip(inputs.items(), weights, strict=True):
        if input.size(-1) != part.size(-1):
            raise checks.size_mismatch(f"expected {part.size(-1)} features", **{name: input})
    biases = [None] * 3 if bias is None else bias.chunk(3)
    return [linear(*each) for each in zip(inputs.values(), weights, biases, strict=True)]


@unlisted()
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `nn.MultiheadAttention` computes, on (length, batch, features) or (length, features)."""
    inputs = {"query": query, "key": key, "value": value}
    checks.require_rank((2, 3), query=query)
    if (
        key.shape[:-1] != value.shape[:-1]
        or key.ndim != query.ndim
        or key.shape[1:-1] != query.shape[1:-1]
    ):
        raise checks.size_mismatch(
            "the batches, and the lengths of key and value, must match", **inputs
        )
    if query.size(-1) != embed_dim_to_check:
        raise checks.size_mismatch(f"expected {embed_dim_to_check} features", query=query)
    rule = "is_causal describes attn_mask, which must be given"
    checks.require(attn_mask is not None or not is_causal, rule, attn_mask=attn_mask)
    batched, batch = query.ndim == 3, math.prod(query.shape[1:-1])

    def split_heads(rows: Tensor) -> Tensor:
        heads = rows.reshape(len(rows), batch, num_heads, embed_dim_to_check // num_heads)
        return heads.permute(1, 2, 0, 3)

    separate_weights = q_proj_weight, k_proj_weight, v_proj_weight
    weight: Any = separate_weights if use_separate_proj_weight else in_proj_weight
    queries, keys, values = map(split_heads, _in_projection(inputs, weight, in_proj_bias))
    keys = keys if static_k is None else static_k.unflatten(0, (batch, num_heads))
    values = values if static_v is None else static_v.unflatten(0, (batch, num_heads))
    mask = _merge_masks(queries, keys.size(2), batched, attn_mask, key_padding_mask)
    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    if add_zero_attn:
        extras.append((keys.new_zeros((1, 1, embed_dim_to_check)),) * 2)
    for extra_key, extra_value in extras:
        keys = cat([keys, split_heads(extra_key.expand(1, batch, -1))], 2)
        values = cat([values, split_heads(extra_value.expand(1, batch, -1))], 2)
        mask = None if mask is None else padded(mask, {-1: (0, 1)})

    weights, dropout_p = None, dropout_p if training else 0.0
    if need_weights:
        scores = (queries * queries.size(-1) ** -0.5) @ keys.mT
        weights = dropout((scores if mask is None else scores + mask).softmax(-1), dropout_p)
        attended = weights @ values
        weights = weights.mean(1) if average_attn_weights else weights
        weights = weights if batched else weights.squeeze(0)
    else:
        # PyTorch ignores attn_mask here if is_causal, so programs pass any mask. We apply both.
        causal = is_causal and key_padding_mask is None and queries.size(2) == keys.size(2)
        attended = scaled_dot_product_attention(queries, keys, values, mask, dropout_p, causal)
    merged = attended.permute(2, 0, 1, 3).reshape(query.shape)
    return linear(merged, out_proj_weight, out_proj_bias), weights
