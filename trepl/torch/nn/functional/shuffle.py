"""Moving values between channels and pixels."""

from __future__ import annotations

import math

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.memory_format import contiguous_format
from trepl.torch.nn.functional.sliding_windows import axes, per_axis, windows


@unlisted()
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., C * r * r, H, W) as (..., C, H * r, W * r)."""
    checks.require_min_rank(3, input=input)
    (*batch, channels, height, width), r = input.shape, upscale_factor
    rule = "the factor's square must divide the channels"
    checks.require_size(r > 0 and channels % r**2 == 0, rule, input=input, upscale_factor=r)
    squares = input.unflatten(-3, (channels // r**2, r, r)).movedim((-4, -3), (-3, -1))
    return _packed(squares).view(*batch, channels // r**2, height * r, width * r)


@unlisted()
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """(..., C, H * r, W * r) as (..., C * r * r, H, W)."""
    checks.require_min_rank(3, input=input)
    (*batch, channels, height, width), r = input.shape, downscale_factor
    rule = "the factor must divide the height and width"
    checks.require_size(
        r > 0 and height % r == width % r == 0, rule, input=input, downscale_factor=r
    )
    squares = input.reshape(*batch, channels, height // r, r, width // r, r)
    squares = squares.movedim((-3, -1), (-4, -3))
    return _packed(squares).view(*batch, channels * r**2, height // r, width // r)


@unlisted()
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """The channels of `groups` groups, interleaved."""
    checks.require_min_rank(3, input=input)
    divides = groups > 0 and input.size(1) % groups == 0
    checks.require_size(divides, "the groups must divide the channels", input=input, groups=groups)
    grouped = input.unflatten(1, (groups, input.size(1) // groups))
    return _packed(grouped.transpose(1, 2)).view(input.shape)


def _packed(values: Tensor) -> Tensor:
    return values.clone(memory_format=contiguous_format)


@unlisted()
@in_float32
def fold(
    input: Tensor,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Tensor:
    """The columns that `unfold` makes, added back into their windows."""
    checks.require_rank((2, 3), input=input)
    sizes = per_axis(2, 1, output_size=output_size)
    moves = axes(2, kernel_size, stride, padding, dilation)
    pixels = math.prod(sizes)
    # The margin is sent to a pixel past the end.
    places = windows(arange_like(pixels, input).view(sizes), moves, pixels)
    places = places.flatten(2).flatten(0, 1).t()
    kernel, count = places.shape
    if input.size(-2) % kernel or input.size(-1) != count:
        rule = f"expected {count} columns, with {kernel} values for each channel"
        raise checks.size_mismatch(rule, input=input, output_size=output_size)
    planes = (*input.shape[:-2], input.size(-2) // kernel)
    columns = input.reshape(*planes, kernel * count)
    sums = input.new_zeros((*planes, pixels + 1)).index_add(-1, places.flatten(), columns)
    return sums[..., :pixels].contiguous().unflatten(-1, sizes)
