"""Pooling over windows of a given size, and unpooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.formula import MINIMUM, SUM
from trepl.core.sweep import formula_of
from trepl.engine import checks, primitives
from trepl.engine.aliasing import record, tracked
from trepl.engine.checks import Sizes
from trepl.engine.ops.rearranging import positions
from trepl.engine.ops.selections import along, write
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor, wrap
from trepl.nn.functional.padding import padded
from trepl.nn.functional.sliding import Axis, axes, check_images, per_axis, windows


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
    steps = kernel_size if stride is None else checks.integers(stride, "stride") or kernel_size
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


_PLACE_IF_TOP = formula_of(
    "max_pool", lambda x, top, place, nowhere: np.where((x == top) | (x != x), place, nowhere)
)


def _first_places(input: Tensor, seen: Tensor, tops: Tensor, moves: list[Axis]) -> Tensor:
    """Where in its channel each window's greatest value first stands; never in the margin."""
    sizes = input.shape[-len(moves) :]
    count, compute = sizes.numel(), dtypes.int64
    if not seen.numel():
        return tops.long()
    if input.is_floating_point():
        compute = dtypes.arithmetic_type(input.dtype) if count <= 2**24 else dtypes.float64
    places = windows(positions(count, input).to(compute).view(sizes), moves, count)
    inputs = seen._view, tops._view, places._view, count
    first = wrap(primitives.map_reduce(_PLACE_IF_TOP, MINIMUM, tops._view.shape, compute, inputs))
    if any(axis.dilation > 1 for axis in moves):
        first.masked_fill_(first == count, -1)
    return first.long()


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
        seen = windows(input.detach(), moves, lowest)
        tops = seen.amax(tuple(range(-rank, 0)), keepdim=True)
        values = wrap(tops.view(seen.shape[:-rank])._view)
        if not return_indices and not tracked(input):
            return values
        indices = _first_places(input, seen, tops, moves).view(values.shape)
        shape = input._view.shape

        def gradient(grad: Tensor, indices: Tensor) -> Tensor:
            if any(axis.dilation > 1 for axis in moves):  # A window may miss every element.
                grad, indices = grad.masked_fill(indices < 0, 0), indices.clamp_min(0)
            spread = grad.new_zeros(shape).flatten(-rank)
            places = along(spread.ndim - 1, indices.flatten(-rank))
            return write(pool.__name__, spread, places, grad.flatten(-rank), SUM).view(shape)

        record(pool.__name__, values, (input,), (gradient,), indices=indices)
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
    rounding = None if input.is_floating_point() else "trunc"
    return totals.div(counts, rounding_mode=rounding).to(input.dtype)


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


def _lp_pool(
    rank: int, average: Callable[..., Tensor], maximum: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    def pool(
        input: Tensor,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        check_images(rank, input)
        checks.require(norm_type != 0, "the power cannot be zero", norm_type=norm_type)
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return sign * maximum(sign * input.abs(), kernel_size, stride, ceil_mode=ceil_mode)
        window = math.prod(per_axis(rank, 1, kernel_size=kernel_size))
        sums = average(input**norm_type, kernel_size, stride, 0, ceil_mode) * window
        # The fill stops the root's gradient where it is infinite.
        return sums.masked_fill(sums == 0, 0) ** (1 / norm_type)

    pool.__name__ = f"lp_pool{rank}d"
    pool.__doc__ = "The p-th root of the sum of p-th powers in each window."
    return unlisted()(in_float32(pool))


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    def unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        check_images(rank, input)
        if indices.shape != input.shape:
            raise checks.size_mismatch(input=input, indices=indices)
        moves = axes(rank, kernel_size, kernel_size if stride is None else stride, padding, 1)
        usual = [
            (steps - 1) * axis.stride + axis.kernel - 2 * axis.before
            for steps, axis in zip(input.shape[-rank:], moves, strict=True)
        ]
        sizes = usual if output_size is None else list(output_size)[-rank:]
        fits = len(sizes) == rank and all(
            abs(size - near) < axis.stride
            for size, near, axis in zip(sizes, usual, moves, strict=True)
        )
        checks.require_size(
            fits, f"expected sizes within a stride of {usual}", output_size=output_size
        )
        result = input.new_zeros((*input.shape[:-rank], math.prod(sizes)))
        return result.scatter(-1, indices.flatten(-rank), input.flatten(-rank)).unflatten(-1, sizes)

    unpool.__name__ = f"max_unpool{rank}d"
    unpool.__doc__ = f"The results of `max_pool{rank}d` back at their indices, among zeros."
    return unlisted()(unpool)


max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
lp_pool1d = _lp_pool(1, avg_pool1d, max_pool1d)
lp_pool2d = _lp_pool(2, avg_pool2d, max_pool2d)
lp_pool3d = _lp_pool(3, avg_pool3d, max_pool3d)
