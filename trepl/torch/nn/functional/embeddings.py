"""Embedding look-ups and one-hot encoding."""

from __future__ import annotations

from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import searchsorted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.selection import checked_index, read_selection, slices_along
from trepl.engine.rules import checks
from trepl.engine.rules.precision import widened
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.loss import check_classes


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
    """The rows of `weight` at the indices. `max_norm` first renormalises them, in place."""
    checks.require(not sparse, "sparse tensors are not supported", sparse=sparse)
    checks.require_rank(2, weight=weight)
    count = len(weight)
    if padding_idx is not None:
        valid = -count <= padding_idx < count
        checks.require(valid, "padding_idx is out of range", padding_idx=padding_idx, weight=weight)
    ids = checked_index(input, weight, 0, name="weight")
    if max_norm is not None and not weight.is_meta:
        used, table = ids.unique(), weight.detach()
        norms = table[used].norm(norm_type, 1, keepdim=True)
        if (norms > max_norm).any():
            table[used] *= (max_norm / (norms + 1e-7)).where(norms > max_norm, 1)
    rows = read_selection("embedding", weight, slices_along(weight, 0, ids))
    if not rows.requires_grad or (padding_idx is None and not scale_grad_by_freq):
        return rows
    shares = rows.new_ones(ids.shape)
    if scale_grad_by_freq and not ids.is_meta:
        shares /= ids.flatten().bincount()[ids]
    padding = ids == (-1 if padding_idx is None else padding_idx % count)

    def gradient(grad: Tensor, shares: Tensor, padding: Tensor) -> Tensor:
        return (grad * shares.unsqueeze(-1)).masked_fill(padding.unsqueeze(-1), 0)

    return record("embedding", rows.detach(), (rows,), (gradient,), shares=shares, padding=padding)


def _bags(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and the number of bags. Indices past the last bag get that number."""
    checks.require_rank((1, 2), input=input)
    rule = "expected a matrix of indices, or a vector with offsets"
    checks.require((offsets is None) == (input.ndim == 2), rule, input=input, offsets=offsets)
    if offsets is None:
        return arange_like(len(input), input).repeat_interleave(input.size(1)), len(input)
    checks.require_rank(1, offsets=offsets)
    checks.require_kind(checks.INTEGERS, offsets=offsets)
    starts = offsets.long().to(input.device)
    ordered = len(starts) and checks.all_true(
        (starts[0] == 0) & (starts[-1] <= len(input)) & (starts.diff() >= 0).all()
    )
    checks.require(
        ordered, "offsets must rise from 0, within the input", input=input, offsets=offsets
    )
    bags = searchsorted(starts, arange_like(len(input), input), right=True) - 1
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
    """The "sum", "mean" or "max" of each bag: a row of input, or a range between offsets."""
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
    index = bags.to(rows.device).unsqueeze(1).expand_as(rows)
    empty_bags = rows.new_zeros((count + 1, rows.size(1)))
    reduced = empty_bags.scatter_reduce(
        0, index, rows, "amax" if mode == "max" else mode, include_self=False
    )
    return reduced[:count].to(weight.dtype)


@unlisted()
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension of zeros, with a one at each class. -1 infers their number."""
    checks.require_kind(checks.INTEGERS, tensor=tensor)
    if num_classes == -1:
        checks.require_size(tensor.numel(), "there are no classes to count", tensor=tensor)
        num_classes = max(int(tensor.max()), 0) + 1
    checks.require(num_classes >= 0, "expected a count, or -1", num_classes=num_classes)
    classes = tensor.long()
    check_classes(classes, num_classes, "class", tensor=tensor)
    result = classes.new_zeros((*tensor.shape, num_classes))
    return result.scatter_(-1, classes.unsqueeze(-1), 1)
