"""Max, average, power-average and adaptive pooling, and unpooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.formula import MINIMUM, SUM, formula_of
from trepl.engine.autograd.recording import record, tracked
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.ops.indexing.selection import elements_along, write_selection
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, limits, primitives, wrap
from trepl.torch.nn.functional.padding import padded
from trepl.torch.nn.functional.sliding_windows import (
    Axis,
    check_images,
    per_axis,
    window_axes,
    windows,
)

_Index = TypeVar("_Index", int, Tensor)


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
    axes = window_axes(rank, kernel_size, steps, padding, dilation)
    fits = all(axis.before <= axis.kernel // 2 for axis in axes)
    checks.require(
        fits, "padding may be at most half the kernel", padding=padding, kernel_size=kernel_size
    )
    return axes


def _with_ceil_mode(axes: list[Axis], input: Tensor, ceil_mode: bool) -> list[Axis]:
    if not ceil_mode:
        return axes
    sizes = input.shape[-len(axes) :]
    return [axis.rounded_up(size) for axis, size in zip(axes, sizes, strict=True)]


_INDEX_IF_MAX = formula_of(
    "max_pool",
    lambda x, maximum, index, sentinel: np.where((x == maximum) | (x != x), index, sentinel),
)


def _argmax_indices(input: Tensor, patches: Tensor, maxima: Tensor, axes: list[Axis]) -> Tensor:
    """The flat index in its channel of each window's first maximum; never in the padding."""
    sizes = input.shape[-len(axes) :]
    count, compute = sizes.numel(), dtypes.int64
    if not patches.numel():
        return maxima.long()
    if input.is_floating_point():
        compute = dtypes.arithmetic_type(input.dtype) if count <= 2**24 else dtypes.float64
    indices = windows(arange_like(count, input).to(compute).view(sizes), axes, count)
    inputs = patches._view, maxima._view, indices._view, count
    first = wrap(primitives.map_reduce(_INDEX_IF_MAX, MINIMUM, maxima._view.shape, compute, inputs))
    if any(axis.dilation > 1 for axis in axes):
        first.masked_fill_(first == count, -1)
    return first.long()


def _max_pool(rank: int) -> Callable[..., Any]:
    name = f"max_pool{rank}d"

    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        axes = _pool_axes(rank, input, kernel_size, stride, padding, dilation)
        axes = _with_ceil_mode(axes, input, ceil_mode)
        lowest = -math.inf if input.is_floating_point() else dtypes.integer_range(input.dtype)[0]
        patches = windows(input.detach(), axes, lowest)
        maxima = patches.amax(tuple(range(-rank, 0)), keepdim=True)
        values = wrap(maxima.view(patches.shape[:-rank])._view)
        if not return_indices and not tracked(input):
            return values
        indices = _argmax_indices(input, patches, maxima, axes).view(values.shape)
        shape = input._view.shape

        def gradient(grad: Tensor, indices: Tensor) -> Tensor:
            if any(axis.dilation > 1 for axis in axes):  # A window may miss every element.
                grad, indices = grad.masked_fill(indices < 0, 0), indices.clamp_min(0)
            grad_input = grad.new_zeros(shape).flatten(-rank)
            selection = elements_along(grad_input.ndim - 1, indices.flatten(-rank))
            summed = write_selection(name, grad_input, selection, grad.flatten(-rank), SUM)
            return summed.view(shape)

        record(name, values, (input,), (gradient,), indices=indices)
        return (values, indices) if return_indices else values

    pool.__name__ = name
    pool.__doc__ = "The maximum of each window; on request, also its index in the channel."
    return unlisted()(pool)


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
        axes = _pool_axes(rank, input, kernel_size, stride, padding, 1)
        rule = "the divisor cannot be zero"
        checks.require(divisor_override != 0, rule, divisor_override=divisor_override)
        rounded, window_dims = _with_ceil_mode(axes, input, ceil_mode), tuple(range(-rank, 0))
        totals = windows(input, rounded).sum(window_dims)
        ones = input.new_ones(input.shape[-rank:], dtype=dtypes.int64)
        if count_include_pad:
            pads = {dim: (axis.before, axis.after) for dim, axis in enumerate(axes)}
            ones = padded(ones, pads, 1)
            rounded = [
                each._replace(before=0, after=each.after - axis.after)
                for each, axis in zip(rounded, axes, strict=True)
            ]
        counts = divisor_override or windows(ones, rounded).sum(window_dims)
        rounding = None if input.is_floating_point() else "trunc"
        return totals.div(counts, rounding_mode=rounding).to(input.dtype)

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
        axes = window_axes(rank, kernel_size, kernel_size if stride is None else stride, padding, 1)
        default_sizes = [
            (steps - 1) * axis.stride + axis.kernel - 2 * axis.before
            for steps, axis in zip(input.shape[-rank:], axes, strict=True)
        ]
        sizes = default_sizes if output_size is None else list(output_size)[-rank:]
        fits = len(sizes) == rank and all(
            abs(size - default) < axis.stride
            for size, default, axis in zip(sizes, default_sizes, axes, strict=True)
        )
        checks.require_size(
            fits, f"expected sizes within a stride of {default_sizes}", output_size=output_size
        )
        result = input.new_zeros((*input.shape[:-rank], math.prod(sizes)))
        return result.scatter(-1, indices.flatten(-rank), input.flatten(-rank)).unflatten(-1, sizes)

    unpool.__name__ = f"max_unpool{rank}d"
    unpool.__doc__ = f"The results of `max_pool{rank}d` back at their indices, among zeros."
    return unlisted()(unpool)


def _output_sizes(rank: int, output_size: int | Sequence[int | None]) -> Sequence[int | None]:
    given = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    checks.require(len(given) == rank, f"expected {rank} sizes", output_size=output_size)
    return given


def _bin_bounds(bin_index: _Index, size: int, out_size: int) -> tuple[_Index, _Index]:
    """The start and stop of one of `out_size` bins, rounded outwards."""
    return bin_index * size // out_size, -(-(bin_index + 1) * size // out_size)


def adaptive_averages(input: Tensor, sizes: Sequence[int]) -> Tensor:
    """Means over nearly equal bins of the last dimensions, one dimension at a time."""
    checks.require_kind(FLOATS, input=input)
    for dim, out_size in enumerate(sizes, -len(sizes)):
        size, rows = input.size(dim), input.movedim(dim, -1)
        if out_size and size % out_size == 0:
            means = rows.unflatten(-1, (out_size, size // out_size)).mean(-1)
        else:
            starts, stops = _bin_bounds(arange_like(out_size, input).unsqueeze(1), size, out_size)
            indices = starts + arange_like(size // max(out_size, 1) + 2, input)
            members = rows[..., indices.clamp_max(size - 1)].where(indices < stops, 0)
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


def _bin_indices(size: int, out_size: int, like: Tensor) -> Tensor:
    """A row of indices for each bin. The shorter rows repeat their last."""
    spans = (_bin_bounds(bin_index, size, out_size) for bin_index in range(out_size))
    longest = max((stop - start for start, stop in spans), default=1)
    starts, stops = _bin_bounds(arange_like(out_size, like).unsqueeze(1), size, out_size)
    return (starts + arange_like(longest, like)).minimum(stops - 1)


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
    ) -> Any:
        check_images(rank, input)
        checks.require_kind(FLOATS, input=input)
        given = _output_sizes(rank, output_size)
        indices = arange_like(1, input)
        for size, out_size in zip(input.shape[-rank:], given, strict=True):
            (count,) = per_axis(1, 0, output_size=size if out_size is None else out_size)
            members = _bin_indices(size, count, input)
            indices = (indices[..., None, :, None] * size + members[:, None]).flatten(-2)
        values, argmax = input.flatten(-rank)[..., indices].max(-1)
        if not return_indices:
            return values
        return values, indices.expand(*argmax.shape, -1).gather(-1, argmax[..., None]).squeeze(-1)

    pool.__name__ = f"adaptive_max_pool{rank}d"
    pool.__doc__ = "Maxima over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(pool)


max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
lp_pool1d = _lp_pool(1, avg_pool1d, max_pool1d)
lp_pool2d = _lp_pool(2, avg_pool2d, max_pool2d)
lp_pool3d = _lp_pool(3, avg_pool3d, max_pool3d)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, (1, 2, 3))
