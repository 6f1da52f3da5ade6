"""Moving values between channels and pixels."""

from __future__ import annotations

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.memory_format import contiguous_format


def _contiguous_copy(values: Tensor) -> Tensor:
    return values.clone(memory_format=contiguous_format)


@unlisted()
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., C * r * r, H, W) as (..., C, H * r, W * r)."""
    checks.require_min_rank(3, input=input)
    (*batch, channels, height, width), r = input.shape, upscale_factor
    rule = "the factor's square must divide the channels"
    checks.require_size(r > 0 and channels % r**2 == 0, rule, input=input, upscale_factor=r)
    squares = input.unflatten(-3, (channels // r**2, r, r)).movedim((-4, -3), (-3, -1))
    return _contiguous_copy(squares).view(*batch, channels // r**2, height * r, width * r)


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
    return _contiguous_copy(squares).view(*batch, channels * r**2, height // r, width // r)


@unlisted()
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """The channels of `groups` groups, interleaved."""
    checks.require_min_rank(3, input=input)
    divides = groups > 0 and input.size(1) % groups == 0
    checks.require_size(divides, "the groups must divide the channels", input=input, groups=groups)
    grouped = input.unflatten(1, (groups, input.size(1) // groups))
    return _contiguous_copy(grouped.transpose(1, 2)).view(input.shape)
