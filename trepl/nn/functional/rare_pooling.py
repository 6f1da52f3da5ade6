"""Adaptive maxima, power means, unpooling, and pooling across channels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from trepl.engine import checks
from trepl.engine.checks import FLOATS, Sizes
from trepl.engine.ops.rearranging import positions
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.padding import padded
from trepl.nn.functional.pooling import (
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool1d,
    max_pool2d,
    max_pool3d,
)
from trepl.nn.functional.sliding import axes, check_images, per_axis


def _stretches(size: int, wanted: int, like: Tensor) -> Tensor:
    """A row of positions for each stretch. The shorter rows repeat their last."""
    slots = positions(wanted, like).unsqueeze(1)
    longest = max(
        (-(-(n + 1) * size // wanted) - n * size // wanted for n in range(wanted)), default=1
    )
    starts, stops = slots * size // wanted, -(-(slots + 1) * size // wanted)
    return (starts + positions(longest, like)).minimum(stops - 1)


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
    ) -> Any:
        check_images(rank, input)
        checks.require_kind(FLOATS, input=input)
        given = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
        checks.require(len(given) == rank, f"expected {rank} sizes", output_size=output_size)
        places = positions(1, input)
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
        sums = average(input**norm_type, kernel_size, stride, 0, ceil_mode) * math.prod(
            per_axis(rank, 1, kernel_size=kernel_size)
        )
        return sums.masked_fill(sums == 0, 0) ** (
            1 / norm_type
        )  # No gradient, where it is infinite.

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


adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
lp_pool1d = _lp_pool(1, avg_pool1d, max_pool1d)
lp_pool2d = _lp_pool(2, avg_pool2d, max_pool2d)
lp_pool3d = _lp_pool(3, avg_pool3d, max_pool3d)


@unlisted()
@in_float32
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """x / (k + alpha * the mean square of `size` neighbouring channels) ** beta."""
    checks.require_min_rank(3, input=input)
    checks.require(size > 0, "expected 1 or more", size=size)
    squares = padded(input.square(), {1: (size // 2, (size - 1) // 2)})
    return input / (squares.unfold(1, size, 1).mean(-1) * alpha + k) ** beta
