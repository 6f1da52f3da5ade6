"""Attention with several heads, from its inputs to its output layer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from trepl.core import dtypes
from trepl.engine import checks
from trepl.engine.checks import FLOATS
from trepl.engine.describe import size_text
from trepl.engine.functions import cat
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.affine import linear
from trepl.nn.functional.attention import scaled_dot_product_attention
from trepl.nn.functional.dropping import dropout
from trepl.nn.functional.padding import padded


def _additive(like: Tensor, sizes: Sequence[tuple[int, ...]], **named: Tensor) -> Tensor:
    """A mask as numbers to add to the scores. A boolean one is true where one may not look."""
    (mask,) = named.values()
    checks.require_kind((*checks.BOOLS, *FLOATS), **named)
    checks.same_device(query=like, **named)
    if mask.shape not in sizes:
        raise checks.size_mismatch(f"expected size {' or '.join(map(size_text, sizes))}", **named)
    if mask.dtype is dtypes.bool:
        return like.new_zeros(mask.shape).masked_fill_(mask, -math.inf)
    return mask.to(like.dtype)


def _joint_mask(
    queries: Tensor,
    count: int,
    batched: bool,
    attn_mask: Tensor | None,
    key_padding_mask: Tensor | None,
) -> Tensor | None:
    batch, heads, length, _ = queries.shape
    mask = None
    if attn_mask is not None:
        mask = _additive(
            queries, [(length, count), (batch * heads, length, count)], attn_mask=attn_mask
        )
        mask = mask.unflatten(0, (batch, heads)) if mask.ndim == 3 else mask
    if key_padding_mask is not None:
        size = (batch, count) if batched else (count,)
        padding = _additive(queries, [size], key_padding_mask=key_padding_mask)
        padding = padding.reshape(batch, 1, 1, count)
        mask = padding if mask is None else mask + padding
    return mask


def _projected(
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
    checks.require(
        attn_mask is not None or not is_causal,
        "is_causal describes attn_mask, which must be given",
        attn_mask=attn_mask,
    )
    batched, batch = query.ndim == 3, math.prod(query.shape[1:-1])

    def by_head(rows: Tensor) -> Tensor:
        heads = rows.reshape(len(rows), batch, num_heads, embed_dim_to_check // num_heads)
        return heads.permute(1, 2, 0, 3)

    weight: Any = (
        (q_proj_weight, k_proj_weight, v_proj_weight)
        if use_separate_proj_weight
        else in_proj_weight
    )
    queries, keys, values = map(by_head, _projected(inputs, weight, in_proj_bias))
    keys = keys if static_k is None else static_k.unflatten(0, (batch, num_heads))
    values = values if static_v is None else static_v.unflatten(0, (batch, num_heads))
    mask = _joint_mask(queries, keys.size(2), batched, attn_mask, key_padding_mask)
    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    if add_zero_attn:
        extras.append((keys.new_zeros((1, 1, embed_dim_to_check)),) * 2)
    for extra_key, extra_value in extras:
        keys = cat([keys, by_head(extra_key.expand(1, batch, -1))], 2)
        values = cat([values, by_head(extra_value.expand(1, batch, -1))], 2)
        mask = None if mask is None else padded(mask, {-1: (0, 1)})

    weights, dropout_p = None, dropout_p if training else 0.0
    if need_weights:
        scores = (queries * queries.size(-1) ** -0.5) @ keys.mT
        weights = dropout((scores if mask is None else scores + mask).softmax(-1), dropout_p)
        mixed = weights @ values
        weights = weights.mean(1) if average_attn_weights else weights
        weights = weights if batched else weights.squeeze(0)
    else:
        # Here PyTorch trusts the hint, so programs pass any mask with it. Ours applies both.
        causal = is_causal and key_padding_mask is None and queries.size(2) == keys.size(2)
        mixed = scaled_dot_product_attention(queries, keys, values, mask, dropout_p, causal)
    joined = mixed.permute(2, 0, 1, 3).reshape(query.shape)
    return linear(joined, out_proj_weight, out_proj_bias), weights
