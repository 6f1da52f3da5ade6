"""Convolution, as a matrix product over sliding windows."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from trepl.core.strides import replaced
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.indexing.slicing import unfold_backward
from trepl.engine.ops.linalg.products import contract, swap_dim_groups
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.padding import padded
from trepl.torch.nn.functional.sliding_windows import (
    Axis,
    check_images,
    per_axis,
    window_axes,
    windows,
)


def _check_arguments(
    rank: int, input: Tensor, weight: Tensor, bias: Tensor | None, groups: int, transposed: bool
) -> None:
    checks.same_type(input=input, weight=weight, bias=bias)
    checks.require_rank((rank + 1, rank + 2), input=input)
    checks.require_rank(rank + 2, weight=weight)
    divides = checks.integer(groups, "groups") > 0 and len(weight) > 0 and len(weight) % groups == 0
    checks.require_size(divides, "the groups must divide the filters", weight=weight, groups=groups)
    in_channels, out_channels = weight.size(1) * groups, len(weight)
    if transposed:
        in_channels, out_channels = out_channels, in_channels
    if input.size(-rank - 1) != in_channels:
        raise checks.size_mismatch(
            f"expected {in_channels} channels", input=input, weight=weight, groups=groups
        )
    if bias is not None and bias._view.shape != (out_channels,):
        raise checks.size_mismatch("expected a bias for each channel", weight=weight, bias=bias)


def _add_bias(result: Tensor, bias: Tensor | None, rank: int) -> Tensor:
    return result if bias is None else result + bias.view(-1, *[1] * rank)


def _patches(images: Tensor, axes: list[Axis], groups: int) -> Tensor:
    """A view of the windows as (group, channel, *kernel, image, *steps)."""
    rank = len(axes)
    view = windows(images, axes).unflatten(1, (groups, images.size(1) // groups))
    return view.permute(1, 2, *range(3 + rank, 3 + 2 * rank), 0, *range(3, 3 + rank))


def _cross_correlate(images: Tensor, weight: Tensor, axes: list[Axis], groups: int) -> Tensor:
    rank = len(axes)
    filters = weight.unflatten(0, (groups, len(weight) // groups))
    images_first = 2, 0, 1, *range(3, 3 + rank)
    result = contract(filters, _patches(images, axes, groups), 1, 1, 1 + rank, images_first)
    return result.permute(images_first).flatten(1, 2)


def _convolve(
    images: Tensor, weight: Tensor, bias: Tensor | None, axes: list[Axis], groups: int
) -> Tensor:
    """At stride 1 the input's gradient is a convolution too, so no windows are materialised."""
    rank = len(axes)
    backward_axes = [
        axis._replace(before=axis.extent - 1 - axis.before, after=axis.extent - 1 - axis.after)
        for axis in axes
    ]
    if not images.numel() or any(axis.stride > 1 or min(axis) < 0 for axis in backward_axes):
        return _add_bias(_cross_correlate(images, weight, axes, groups), bias, rank)
    channel_bias = None if bias is None else bias.view(-1, *[1] * rank)
    result = _cross_correlate(images.detach(), weight.detach(), axes, groups).detach()
    if channel_bias is not None:
        result += channel_bias.detach()

    def input_gradient(grad: Tensor, weight: Tensor) -> Tensor:
        swapped = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
        return _convolve(grad, swapped.flip(tuple(range(-rank, 0))), None, backward_axes, groups)

    def weight_gradient(grad: Tensor, images: Tensor) -> Tensor:
        by_filter = grad.unflatten(1, (groups, -1)).movedim(0, 2)
        patches = swap_dim_groups(_patches(images, axes, groups), 1, 1 + rank)
        return contract(by_filter, patches, 1, 1, 1 + rank).flatten(0, 1)

    gradients = input_gradient, weight_gradient, lambda grad: grad
    inputs = images, weight, channel_bias
    return record(f"conv{rank}d", result, inputs, gradients, images=images, weight=weight)


def _convolution(rank: int) -> Callable[..., Tensor]:
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        _check_arguments(rank, input, weight, bias, groups, transposed=False)
        pads = 0 if isinstance(padding, str) else padding
        axes = window_axes(rank, weight.shape[2:], stride, pads, dilation)
        if isinstance(padding, str):
            checks.one_of(("valid", "same"), padding=padding)
        if padding == "same":
            unstrided = all(axis.stride == 1 for axis in axes)
            checks.require(unstrided, "padding='same' needs a stride of 1", stride=stride)
            axes = [
                axis._replace(before=(axis.extent - 1) // 2, after=axis.extent // 2)
                for axis in axes
            ]
        if input.ndim == rank + 1:
            return _convolve(input.unsqueeze(0), weight, bias, axes, groups).squeeze(0)
        return _convolve(input, weight, bias, axes, groups)

    convolve.__name__ = f"conv{rank}d"
    convolve.__doc__ = (
        f"The cross-correlation of {rank}-D images with filters (out, in / groups, ...)."
    )
    return unlisted()(in_float32(convolve))


def _overlap_add(patches: Tensor, dim: int, length: int, axis: Axis) -> Tensor:
    """Add up the windows along `dim`. The last dimension runs through each."""
    if axis.dilation == 1:
        return unfold_backward(patches, dim, length, axis.stride)

    def taps(values: Tensor) -> Tensor:
        return values.unfold(dim, axis.extent, axis.stride)[..., :: axis.dilation]

    total = patches.new_zeros(replaced(patches._view.shape[:-1], dim, length))
    for target, piece in zip(taps(total).unbind(-1), patches.detach().unbind(-1), strict=True):
        target.add_(piece)
    return record("unfold", total, (patches,), (taps,))


def _transposed_convolution(rank: int) -> Callable[..., Tensor]:
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        _check_arguments(rank, input, weight, bias, groups, transposed=True)
        check_images(rank, input)
        axes = window_axes(rank, weight.shape[2:], stride, padding, dilation)
        output_pads = per_axis(rank, 0, output_padding=output_padding)
        batch, steps = input.shape[: -rank - 1], input.shape[-rank:]
        filters = weight.reshape(groups, len(weight) // groups, prod(weight.shape[1:])).mT
        columns = filters @ input.reshape(*batch, groups, len(weight) // groups, prod(steps))
        result = columns.reshape(*batch, weight.size(1) * groups, *weight.shape[2:], *steps)
        result = result.movedim(tuple(range(-2 * rank, -rank)), tuple(range(-rank, 0)))
        pads = {}
        for number in reversed(range(rank)):
            axis, dim, extra = axes[number], len(batch) + 1 + number, output_pads[number]
            rule = "output_padding must be less than the stride or the dilation"
            checks.require(
                extra < max(axis.stride, axis.dilation), rule, output_padding=output_padding
            )
            length = (steps[number] - 1) * axis.stride + axis.extent + extra
            checks.require_size(
                length > 2 * axis.before, "the output is empty", input=input, padding=padding
            )
            result = _overlap_add(result, dim, length - extra, axis)
            pads[dim] = (0, extra)
        result = padded(result, pads) if any(output_pads) else result
        for dim, axis in enumerate(axes, -rank):
            result = result.narrow(dim, axis.before, result.size(dim) - 2 * axis.before)
        return _add_bias(result.contiguous(), bias, rank)

    convolve.__name__ = f"conv_transpose{rank}d"
    convolve.__doc__ = (
        f"The gradient of `conv{rank}d` at its input: filters are (in, out / groups, ...)."
    )
    return unlisted()(in_float32(convolve))


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed_convolution, (1, 2, 3))
