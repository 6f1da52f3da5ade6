"""The formulas of the layers for sequences, images and volumes. Torch7 names the width first."""

from collections.abc import Callable
from typing import Any

from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import to_zero_based
from trepl.lua.nn.formulas import Formulas, pair
from trepl.lua.nn.subgradients import flat_at_zero
from trepl.torch.nn import functional as F


def _images(input: Tensor) -> Tensor:
    checks.require_rank((3, 4), input=input)
    return input


def _as_batch(compute: Callable[[Tensor], Tensor], input: Tensor) -> Tensor:
    return compute(input) if _images(input).ndim == 4 else compute(input.unsqueeze(0)).squeeze(0)


def _convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int | None,
    dilationH: int | None,
    groups: int | None,
) -> Tensor:
    filters = weight.reshape(len(weight), -1, kH, kW)  # Some layouts hold a matrix.
    dilation = dilationH or 1, dilationW or 1
    return F.conv2d(input, filters, bias, (dH, dW), (padH, padW), dilation, groups or 1)


def _full_convolution(
    input: Tensor | list[Tensor],
    weight: Tensor,
    bias: Tensor | None,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    adjW: int,
    adjH: int,
) -> Tensor:
    if isinstance(input, list):  # The second tensor has the size that the output should have.
        input, template = pair(input)
        adjH = (template.size(-2) + 2 * padH - weight.size(-2)) % dH
        adjW = (template.size(-1) + 2 * padW - weight.size(-1)) % dW
    return F.conv_transpose2d(input, weight, bias, (dH, dW), (padH, padW), (adjH, adjW))


def _mapped_convolution(
    input: Tensor, weight: Tensor, bias: Tensor, connTable: Tensor, dW: int, dH: int
) -> Tensor:
    """A whole convolution, with zeros where two planes are not connected."""
    planes = _images(input).size(-3)
    sources = to_zero_based(connTable[:, 0], input, input.ndim - 3)
    flat_indices = to_zero_based(connTable[:, 1], bias, 0) * planes + sources
    zeros = weight.new_zeros(len(bias) * planes, *weight.shape[1:])
    filters = zeros.index_add(0, flat_indices, weight)
    return F.conv2d(input, filters.unflatten(0, (-1, planes)), bias, (dH, dW))


def _max_pooling(return_indices: bool) -> Callable[..., Tensor]:
    def pool(
        input: Tensor,
        kW: int,
        kH: int,
        dW: int,
        dH: int,
        padW: int,
        padH: int,
        dilationW: int | None,
        dilationH: int | None,
        ceil_mode: bool,
    ) -> Tensor:
        window = (kH, kW), (dH, dW), (padH, padW), (dilationH or 1, dilationW or 1)
        found: Any = F.max_pool2d(
            input, *window, ceil_mode=ceil_mode, return_indices=return_indices
        )
        return found[1] + 1 if return_indices else found  # type: ignore[no-any-return]

    return pool


def _unpooling(input: Tensor, indices: Tensor, oheight: int, owidth: int) -> Tensor:
    if _images(input).shape != indices.shape:
        raise checks.size_mismatch("expected the pooled size", input=input, pooled=indices)
    planes = input.new_zeros(*input.shape[:-2], oheight * owidth)
    flat_indices = to_zero_based(indices, planes, planes.ndim - 1).flatten(-2)
    return planes.scatter(-1, flat_indices, input.flatten(-2)).unflatten(-1, (oheight, owidth))


def _average_pooling(
    input: Tensor,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    ceil_mode: bool,
    count_include_pad: bool,
    divide: bool | None,
) -> Tensor:
    means = F.avg_pool2d(input, (kH, kW), (dH, dW), (padH, padW), ceil_mode, count_include_pad)
    return means if divide else means * (kW * kH)


def _subsampling(
    input: Tensor, weight: Tensor, bias: Tensor, kW: int, kH: int, dW: int, dH: int
) -> Tensor:
    filters = weight.view(-1, 1, 1, 1).expand(-1, 1, kH, kW)
    return F.conv2d(input, filters, bias, (dH, dW), groups=len(weight))


def _bilinear_upsampling(
    input: Tensor, scale_factor: int | None, owidth: int, oheight: int
) -> Tensor:
    size = None if scale_factor else (oheight, owidth)
    return _as_batch(
        lambda batch: F.interpolate(batch, size, scale_factor, "bilinear", True), input
    )


def _padding(mode: str) -> Callable[..., Tensor]:
    def pad(input: Tensor, pad_l: int, pad_r: int, pad_t: int, pad_b: int) -> Tensor:
        padded = F.pad(_images(input), (pad_l, pad_r, pad_t, pad_b), mode)
        checks.require_size(padded.numel(), "the input is too small to crop", input=input)
        return padded

    return pad


def _local_means(input: Tensor, kernel: Tensor) -> Tensor:
    """One plane of means over all planes, weighted by `kernel`, with zeros beyond the edge."""
    weights = (kernel if kernel.ndim == 2 else kernel.outer(kernel)).to(input)
    margins = weights.size(0) // 2, weights.size(1) // 2
    plane = _images(input).mean(-3, keepdim=True)
    return F.conv2d(plane, (weights / weights.sum())[None, None], None, 1, margins)


def _coverage(input: Tensor, kernel: Tensor) -> Tensor:
    """The share of the kernel that lies inside the image, at each place."""
    return _local_means(input.new_ones(1, *input.shape[-2:]), kernel)


def _subtractive(input: Tensor, kernel: Tensor) -> Tensor:
    return input - _local_means(input, kernel) / _coverage(input, kernel)


def _divisive(input: Tensor, kernel: Tensor, threshold: float, thresval: float) -> Tensor:
    variances = flat_at_zero(_local_means(input.square(), kernel))
    deviations = variances.sqrt() / _coverage(input, kernel)
    return input / F.threshold(deviations, threshold, thresval)


def _temporal_convolution(
    input: Tensor, weight: Tensor, bias: Tensor | None, kH: int, dH: int, padH: int
) -> Tensor:
    checks.require_rank((2, 3), input=input)
    return F.conv1d(input.mT, weight.reshape(len(weight), kH, -1).mT, bias, dH, padH).mT


def _temporal_max_pooling(input: Tensor, kW: int, dW: int) -> Tensor:
    checks.require_rank((2, 3), input=input)
    maxima: Tensor = F.max_pool1d(input.mT, kW, dW)
    return maxima.mT


def _over_each_instance(normalize: Callable[[Tensor, int], Tensor]) -> Callable[..., Tensor]:
    """cudnn's SoftMax takes an image as a whole, and nn's each of its pixels."""

    def formula(input: Tensor) -> Tensor:
        checks.require_rank((1, 2, 3, 4), input=input)
        return normalize(input.flatten(1 - input.ndim % 2), -1).view(input.shape)

    return formula


def _volumes(input: Tensor) -> Tensor:
    checks.require_rank((4, 5), input=input)
    return input


def _volumetric_average_pooling(
    input: Tensor,
    kT: int,
    kW: int,
    kH: int,
    dT: int,
    dW: int,
    dH: int,
    padT: int | None,
    padW: int | None,
    padH: int | None,
    ceil_mode: bool | None,
) -> Tensor:
    padding = padT or 0, padH or 0, padW or 0
    return F.avg_pool3d(input, (kT, kH, kW), (dT, dH, dW), padding, bool(ceil_mode))


SPATIAL: Formulas = {
    "SpatialConvolution": _convolution,
    "SpatialFullConvolution": _full_convolution,
    "SpatialConvolutionMap": _mapped_convolution,
    "SpatialMaxPooling": _max_pooling(return_indices=False),
    "MaxPoolIndices": _max_pooling(return_indices=True),
    "SpatialMaxUnpooling": _unpooling,
    "SpatialAveragePooling": _average_pooling,
    "SpatialAdaptiveMaxPooling": lambda input, W, H: F.adaptive_max_pool2d(input, (H, W)),
    "SpatialAdaptiveAveragePooling": lambda input, W, H: F.adaptive_avg_pool2d(input, (H, W)),
    "SpatialZeroPadding": _padding("constant"),
    "SpatialReflectionPadding": _padding("reflect"),
    "SpatialReplicationPadding": _padding("replicate"),
    "SpatialUpSamplingNearest": lambda input, scale_factor: _as_batch(
        lambda batch: F.interpolate(batch, scale_factor=scale_factor), input
    ),
    "SpatialUpSamplingBilinear": _bilinear_upsampling,
    "SpatialSubSampling": _subsampling,
    "SpatialCrossMapLRN": lambda input, size, alpha, beta, k: _as_batch(
        lambda batch: F.local_response_norm(batch, size, alpha, beta, k), input
    ),
    "SpatialSubtractiveNormalization": _subtractive,
    "SpatialDivisiveNormalization": _divisive,
    "SpatialContrastiveNormalization": lambda input, kernel, threshold, thresval: _divisive(
        _subtractive(input, kernel), kernel, threshold, thresval
    ),
    "PixelShuffle": lambda input, upscaleFactor: F.pixel_shuffle(_images(input), upscaleFactor),
    "TemporalConvolution": lambda input, weight, bias, kW, dW: _temporal_convolution(
        input, weight, bias, kW, dW, 0
    ),
    "PaddedTemporalConvolution": _temporal_convolution,
    "InstanceSoftMax": _over_each_instance(F.softmax),
    "InstanceLogSoftMax": _over_each_instance(F.log_softmax),
    "VolumetricSoftMax": lambda input: F.softmax(_volumes(input), -4),
    "VolumetricLogSoftMax": lambda input: F.log_softmax(_volumes(input), -4),
    "TemporalMaxPooling": _temporal_max_pooling,
    "VolumetricConvolution": lambda input, weight, bias, dT, dW, dH, padT, padW, padH: F.conv3d(
        input, weight, bias, (dT, dH, dW), (padT, padH, padW)
    ),
    "VolumetricFullConvolution": (
        lambda input, weight, bias, dT, dW, dH, padT, padW, padH, adjT, adjW, adjH: (
            F.conv_transpose3d(
                input, weight, bias, (dT, dH, dW), (padT, padH, padW), (adjT, adjH, adjW)
            )
        )
    ),
    "VolumetricMaxPooling": lambda input, kT, kW, kH, dT, dW, dH, padT, padW, padH, ceil_mode: (
        F.max_pool3d(input, (kT, kH, kW), (dT, dH, dW), (padT, padH, padW), ceil_mode=ceil_mode)
    ),
    "VolumetricAveragePooling": _volumetric_average_pooling,
}
