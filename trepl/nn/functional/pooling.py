"""Pooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from trepl.core import dtypes
from trepl.engine import checks
from trepl.engine.checks import Sizes
from trepl.engine.ops.rearranging import positions
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.padding import padded
from trepl.nn.functional.sliding import Axis, axes, check_images, windows


def _pool_axes(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
) -> list[Axis]:
    check_images(rank, input)
    checks.require_kind(checks.NUMBERS, input=input)
    steps = kernel_size if stride is None or stride in ((), []) else stride
    moves = axes(rank, kernel_size, steps, padding, dilation)
    fits = all(axis.before <= axis.kernel // 2 for axis in moves)
    checks.require(
        fits, "padding may be at most half the kernel", padding=padding, kernel_size=kernel_size
    )
    return moves


def _rounded(moves: list[Axis], input: Tensor, ceil_mode: bool) -> list[Axis]:
    sizes = input.shape[-len(moves) :]
    return [
        axis.rounded_up(size) if ceil_mode else axis
        for axis, size in zip(moves, sizes, strict=True)
    ]


def _max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        moves = _rounded(
            _pool_axes(rank, input, kernel_size, stride, padding, dilation), input, ceil_mode
        )
        lowest = -math.inf if input.is_floating_point() else dtypes.integer_range(input.dtype)[0]
        values, chosen = windows(input, moves, lowest).flatten(-rank).max(-1)
        if not return_indices and not values.requires_grad:
            return values
        sizes = input.shape[-rank:]
        places = windows(positions(sizes.numel(), input).view(sizes), moves, -1).flatten(-rank)
        # Where the margin ties with the window's own values, the first of those counts.
        first_inside = places.gather(-1, (places >= 0).max(-1, keepdim=True).indices).squeeze(-1)
        indices = places.expand(*chosen.shape, -1).gather(-1, chosen.unsqueeze(-1)).squeeze(-1)
        indices = indices.where(indices >= 0, first_inside)
        if values.requires_grad:
            picked = input.flatten(-rank).gather(-1, indices.clamp_min(0).flatten(-rank))
            values = picked.view(values.shape).masked_fill(indices < 0, lowest)
        return (values, indices) if return_indices else values

    pool.__name__ = f"max_pool{rank}d"
    pool.__doc__ = (
        "The greatest value of each window; on request, also its position in the channel."
    )
    return unlisted()(pool)


def _averages(
    input: Tensor, moves: list[Axis], ceil_mode: bool, count_include_pad: bool, divisor: int | None
) -> Tensor:
    checks.require(divisor != 0, "the divisor cannot be zero", divisor_override=divisor)
    rank, rounded = len(moves), _rounded(moves, input, ceil_mode)
    inside = tuple(range(-rank, 0))
    totals = windows(input, rounded).sum(inside)
    counted = input.new_ones(input.shape[-rank:], dtype=dtypes.int64)
    if count_include_pad:
        counted = padded(
            counted, {dim: (axis.before, axis.after) for dim, axis in enumerate(moves)}, 1
        )
        rounded = [
            each._replace(before=0, after=each.after - axis.after)
            for each, axis in zip(rounded, moves, strict=True)
        ]
    counts = divisor or windows(counted, rounded).sum(inside)
    return totals.div(counts, rounding_mode=None if input.is_floating_point() else "trunc").to(
        input.dtype
    )


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        moves = _pool_axes(rank, input, kernel_size, stride, padding, 1)
        return _averages(input, moves, ceil_mode, count_include_pad, divisor_override)

    pool.__name__, pool.__doc__ = f"avg_pool{rank}d", "The mean of each window."
    return unlisted(out=True)(in_float32(pool))


def adaptive_averages(input: Tensor, sizes: Sequence[int]) -> Tensor:
    """Means over nearly equal stretches of the last dimensions, one dimension at a time."""
    checks.require_kind(checks.FLOATS, input=input)
    for dim, wanted in enumerate(sizes, -len(sizes)):
        size, rows = input.size(dim), input.movedim(dim, -1)
        if wanted and size % wanted == 0:
            means = rows.unflatten(-1, (wanted, size // wanted)).mean(-1)
        else:
            slots = positions(wanted, input).unsqueeze(1)
            starts, stops = slots * size // wanted, -(-(slots + 1) * size // wanted)
            places = starts + positions(size // max(wanted, 1) + 2, input)
            members = rows[..., places.clamp_max(size - 1)].where(places < stops, 0)
            means = members.sum(-1) / (stops - starts).squeeze(1)
        input = means.movedim(-1, dim)
    return input.contiguous()


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    def pool(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
        check_images(rank, input)
        given = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
        checks.require(len(given) == rank, f"expected {rank} sizes", output_size=output_size)
        sizes = [input.size(dim) if size is None else size for dim, size in enumerate(given, -rank)]
        return adaptive_averages(input, checks.check_shape(checks.integers(sizes, "output_size")))

    pool.__name__ = f"adaptive_avg_pool{rank}d"
    pool.__doc__ = "Means over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(in_float32(pool))


max_pool1d, max_pool2d = map(_max_pool, (1, 2))
avg_pool1d, avg_pool2d = map(_avg_pool, (1, 2))
adaptive_avg_pool1d, adaptive_avg_pool2d = map(_adaptive_avg_pool, (1, 2))
