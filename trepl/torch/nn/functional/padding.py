"""Padding."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core.backend import Scalar
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.selection import read_selection, slices_along
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, limits

_Pads = dict[int, tuple[int, int]]


def padded(input: Tensor, pads: _Pads, value: Scalar = 0) -> Tensor:
    """A copy with `value` before and after, in each dimension named. A negative pad crops."""
    shape = list(input.shape)
    for dim, (before, after) in pads.items():
        shape[dim] += before + after
        start, kept = max(-before, 0), input.size(dim) + min(before, 0) + min(after, 0)
        checks.require_size(
            kept >= 0, "more is cropped than there is", input=input, pad=(before, after)
        )
        input = input.narrow(dim, start, kept) if kept < input.size(dim) else input
    result = inner = input.new_full(shape, value)
    for dim, (before, _) in pads.items():
        inner = inner.narrow(dim, max(before, 0), input.size(dim))
    inner.copy_(input)
    return result


def _source_indices(mode: str, input: Tensor, dim: int, before: int, after: int) -> Tensor:
    """Where each position of the padded dimension comes from."""
    size = input.shape[dim]
    limit = {"reflect": size - 1, "circular": size}.get(mode, limits.MAX_INT64)
    fits = size > 0 and max(before, after) <= limit and size + before + after > 0
    checks.require_size(
        fits, f"the padding does not fit mode {mode!r}", input=input, pad=(before, after)
    )
    indices = arange_like(size + before + after, input) - before
    if mode == "replicate":
        return indices.clamp(0, size - 1)
    if mode == "reflect":
        return size - 1 - (size - 1 - indices.abs()).abs()
    start, stop = max(-before, 0), size + min(after, 0)
    checks.require_size(start < stop, "nothing is left to wrap", input=input, pad=(before, after))
    return (indices - start) % (stop - start) + start


@unlisted()
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: Scalar | None = None
) -> Tensor:
    """Pad by the sizes in `pad`: (before, after) pairs, from the last dimension back.

    `mode` is "constant", "reflect", "replicate" or "circular".
    """
    checks.one_of(("constant", "reflect", "replicate", "circular"), mode=mode)
    checks.require_kind(checks.ANY_KIND, input=input)
    sizes = checks.integers(pad, "pad")
    fits = len(sizes) % 2 == 0 and len(sizes) <= 2 * input.ndim
    checks.require_size(fits, "expected a pair for each padded dimension", input=input, pad=pad)
    pads = {-1 - pair: (sizes[2 * pair], sizes[2 * pair + 1]) for pair in range(len(sizes) // 2)}
    if mode == "constant":
        return padded(input, pads, 0 if value is None else value)
    checks.require(not value, "only constant padding takes a value", mode=mode, value=value)
    checks.require_rank((len(pads) + 1, len(pads) + 2), input=input)
    for dim, (before, after) in pads.items():
        sources = _source_indices(mode, input, dim, before, after)
        input = read_selection("pad", input, slices_along(input, input.ndim + dim, sources))
    return input
