"""Attention."""

from __future__ import annotations

import math

import numpy as np

from trepl.core import dtypes
from trepl.core.formula import MAXIMUM, SUM
from trepl.core.sweep import Sweep, Total
from trepl.engine import checks, primitives
from trepl.engine.aliasing import record
from trepl.engine.ops.choosing import WHERE
from trepl.engine.ops.softmax import softmax_gradient
from trepl.engine.precision import widened
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor, wrap
from trepl.nn.functional.dropping import dropout

# A query that may look at nothing gives zeros.
_WEIGHTS = Sweep(
    "attention",
    "x scale mask",
    top=Total(
        MAXIMUM,
        lambda x, scale, mask: x * scale + mask,
        lambda top: np.where(top == -math.inf, 0, top),
    ),
    share=Total(
        SUM,
        lambda x, scale, mask, top: np.exp(x * scale + mask - top),
        lambda share: np.where(share == 0, 0, 1 / share),
    ),
    result=lambda x, scale, mask, top, share: np.exp(x * scale + mask - top) * share,
)


def _added_mask(scores: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor | None:
    """What to add to the scores."""
    if mask is not None:
        checks.require_kind((*checks.BOOLS, *checks.FLOATS), attn_mask=mask)
        checks.same_device(query=scores, attn_mask=mask)
        if not checks.stretches_to(mask._view.shape, scores._view.shape):
            raise checks.size_mismatch(scores=scores, attn_mask=mask)
        if mask.dtype is dtypes.bool:
            mask = WHERE(mask, 0.0, -math.inf)
    if not is_causal:
        return mask
    future = scores.new_full(scores.shape[-2:], -math.inf).triu_(1)
    return future if mask is None else mask + future


def _weights(scores: Tensor, scale: float, mask: Tensor | None) -> Tensor:
    inputs = scores._view, scale, 0.0 if mask is None else mask._view
    weights = wrap(primitives.sweep(_WEIGHTS, (scores.ndim - 1,), scores.dtype, *inputs)[0])
    gradients = (
        lambda grad, result: softmax_gradient(grad, result, result.ndim - 1, scale),
        lambda grad, result: softmax_gradient(grad, result, result.ndim - 1),
    )
    return record("softmax", weights, (scores, mask), gradients)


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
    scale = max(query.size(-1), 1) ** -0.5 if scale is None else float(scale)
    scores = widened(query) @ widened(key).mT
    weights = _weights(scores, scale, _added_mask(scores, attn_mask, is_causal))
    return (dropout(weights, dropout_p) @ widened(value)).to(query.dtype)
