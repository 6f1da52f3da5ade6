"""Pooling over windows of a given size, and unpooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MINIMUM, SUM
from trepl.core.codegen.reduce_map import formula_of
from trepl.engine.autograd.recording import record, tracked
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.selection import elements_along, write_selection
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.torch.nn.functional.padding import padded
from trepl.torch.nn.functional.sliding_windows import Axis, axes, check_images, per_axis, windows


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
    places = windows(arange_like(count, input).to(compute).view(sizes), moves, count)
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
            places = elements_along(spread.ndim - 1, indices.flatten(-rank))
            return write_selection(pool.__name__, spread, places, grad.flatten(-rank), SUM).view(
                shape
            )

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


_Places = TypeVar("_Places", int, Tensor)


def _output_sizes(rank: int, output_size: int | Sequence[int | None]) -> Sequence[int | None]:
    given = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    checks.require(len(given) == rank, f"expected {rank} sizes", output_size=output_size)
    return given


def _bounds(slot: _Places, size: int, wanted: int) -> tuple[_Places, _Places]:
    """Where that one of `wanted` stretches starts and stops, rounded outwards."""
    return slot * size // wanted, -(-(slot + 1) * size // wanted)


def adaptive_averages(input: Tensor, sizes: Sequence[int]) -> Tensor:
    """Means over nearly equal stretches of the last dimensions, one dimension at a time."""
    checks.require_kind(FLOATS, input=input)
    for dim, wanted in enumerate(sizes, -len(sizes)):
        size, rows = input.size(dim), input.movedim(dim, -1)
        if wanted and size % wanted == 0:
            means = rows.unflatten(-1, (wanted, size // wanted)).mean(-1)
        else:
            starts, stops = _bounds(arange_like(wanted, input).unsqueeze(1), size, wanted)
            places = starts + arange_like(size // max(wanted, 1) + 2, input)
            members = rows[..., places.clamp_max(size - 1)].where(places < stops, 0)
            means = members.sum(-1) / (stops - starts).squeeze(1)
        input = means.movedim(-1, dim)
    return input.contiguous()


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    def pool(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
        check_images(rank, input)
        given = _output_sizes(rank, output_size)
        sizes = [input.size(dim) if size is None else size for dim, size in enumerate(given, -rank)]
        return adaptive_averages(input, limits.check_shape(checks.integers(sizes, "output_size")))

    pool.__name__ = f"adaptive_avg_pool{rank}d"
    pool.__doc__ = "Means over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(in_float32(pool))


def _stretches(size: int, wanted: int, like: Tensor) -> Tensor:
    """A row of positions for each stretch. The shorter rows repeat their last."""
    spans = (_bounds(slot, size, wanted) for slot in range(wanted))
    longest = max((stop - start for start, stop in spans), default=1)
    starts, stops = _bounds(arange_like(wanted, like).unsqueeze(1), size, wanted)
    return (starts + arange_like(longest, like)).minimum(stops - 1)


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
    ) -> Any:
        check_images(rank, input)
        checks.require_kind(FLOATS, input=input)
        given = _output_sizes(rank, output_size)
        places = arange_like(1, input)
        for size, wanted in zip(input.shape[-rank:], given, strict=True):
            (count,) = per_axis(1, 0, output_size=size if wanted is None else wanted)
            members = _stretches(size, count, input)
            places = (places[..., None, :, None] * size + members[:, None]).flatten(-2)
        values, chosen = input.flatten(-rank)[..., places].max(-1)
        if not return_indices:
            return values
        return values, places.expand(*chosen.shape, -1).gather(-1, chosen[..., None]).squeeze(-1)

    pool.__name__ = f"adaptive_max_pool{rank}d"
    pool.__doc__ = "Maxima over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(pool)


adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, (1, 2, 3))
