"""Functions of two vectors, and of bags of them."""

from __future__ import annotations

from trepl.engine import checks
from trepl.engine.functions import searchsorted
from trepl.engine.ops.rearranging import positions
from trepl.engine.precision import in_float32, widened
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.affine import embedding, linear


@unlisted()
@in_float32
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input1 @ weight[k] @ input2 + bias[k], for each output k."""
    checks.same_type(input1=input1, input2=input2, weight=weight, bias=bias)
    checks.require_rank(3, weight=weight)
    if (
        input1.shape[:-1] != input2.shape[:-1]
        or input1.shape[-1:] + input2.shape[-1:] != weight.shape[1:]
    ):
        raise checks.size_mismatch(input1=input1, input2=input2, weight=weight)
    return linear(
        (input1.unsqueeze(-1) * input2.unsqueeze(-2)).flatten(-2), weight.flatten(1), bias
    )


@unlisted()
@in_float32
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The p-norm of x1 - x2 + eps along the last dimension."""
    checks.common_shape(x1=x1, x2=x2)
    return (x1 - x2 + eps).norm(p, -1, keepdim=keepdim)


def _bags(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and the number of bags. Indices past the last bag get that number."""
    checks.require_rank((1, 2), input=input)
    rule = "expected a matrix of indices, or a vector with offsets"
    checks.require((offsets is None) == (input.ndim == 2), rule, input=input, offsets=offsets)
    if offsets is None:
        return positions(len(input), input).repeat_interleave(input.size(1)), len(input)
    checks.require_rank(1, offsets=offsets)
    checks.require_kind(checks.INTEGERS, offsets=offsets)
    starts = offsets.long().to(input.device)
    ordered = (
        len(starts) and starts[0] == 0 and starts[-1] <= len(input) and (starts.diff() >= 0).all()
    )
    checks.require(
        ordered, "offsets must rise from 0, within the input", input=input, offsets=offsets
    )
    bags = searchsorted(starts, positions(len(input), input), right=True) - 1
    return bags, len(starts) - include_last_offset


@unlisted()
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of each bag: a row of input, or a stretch between offsets."""
    checks.one_of(("sum", "mean", "max"), mode=mode)
    bags, count = _bags(input, offsets, include_last_offset)
    ids = input.flatten()
    rows = widened(
        embedding(ids, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
    )
    if per_sample_weights is not None:
        checks.require(mode == "sum", "per_sample_weights needs mode 'sum'", mode=mode)
        if per_sample_weights.shape != input.shape:
            raise checks.size_mismatch(input=input, per_sample_weights=per_sample_weights)
        rows = rows * per_sample_weights.reshape(-1, 1)
    if padding_idx is not None:
        bags = bags.masked_fill(ids == padding_idx % len(weight), count)
    places, empty_bags = (
        bags.to(rows.device).unsqueeze(1).expand_as(rows),
        rows.new_zeros((count + 1, rows.size(1))),
    )
    joined = empty_bags.scatter_reduce(
        0, places, rows, "amax" if mode == "max" else mode, include_self=False
    )
    return joined[:count].to(weight.dtype)
