"""`unfold` (im2col) and `fold` (col2im)."""

from __future__ import annotations

import math

from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.sliding_windows import check_images, per_axis, window_axes, windows


@unlisted()
def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Each window of a batch of images as a column: (batch, channels * kernel, windows)."""
    check_images(2, input)
    patches = windows(input, window_axes(2, kernel_size, stride, padding, dilation))
    return patches.movedim((-4, -3), (-2, -1)).flatten(-2).flatten(-4, -2).clone()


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
    axes = window_axes(2, kernel_size, stride, padding, dilation)
    pixels = math.prod(sizes)
    # The padding is added into one spare pixel past the end, which is dropped.
    indices = windows(arange_like(pixels, input).view(sizes), axes, pixels)
    indices = indices.flatten(2).flatten(0, 1).t()
    kernel, count = indices.shape
    if input.size(-2) % kernel or input.size(-1) != count:
        rule = f"expected {count} columns, with {kernel} values for each channel"
        raise checks.size_mismatch(rule, input=input, output_size=output_size)
    planes = (*input.shape[:-2], input.size(-2) // kernel)
    columns = input.reshape(*planes, kernel * count)
    sums = input.new_zeros((*planes, pixels + 1)).index_add(-1, indices.flatten(), columns)
    return sums[..., :pixels].contiguous().unflatten(-1, sizes)
