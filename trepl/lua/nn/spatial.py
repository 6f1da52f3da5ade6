"""The formulas of the layers for images and sequences. Torch7 names the width first."""

from __future__ import annotations

from collections.abc import Callable

from trepl.engine import checks
from trepl.engine.tensor import Tensor
from trepl.lua.nn.formulas import Formulas, pair
from trepl.nn import functional as F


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
) -> Tensor:
    filters = weight.reshape(len(weight), -1, kH, kW)  # Some layouts hold a matrix.
    return F.conv2d(input, filters, bias, (dH, dW), (padH, padW), (dilationH or 1, dilationW or 1))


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
        input, model = pair(input)
        adjH = (model.size(-2) + 2 * padH - weight.size(-2)) % dH
        adjW = (model.size(-1) + 2 * padW - weight.size(-1)) % dW
    return F.conv_transpose2d(input, weight, bias, (dH, dW), (padH, padW), (adjH, adjW))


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


def _temporal_convolution(
    input: Tensor, weight: Tensor, bias: Tensor | None, kW: int, dW: int
) -> Tensor:
    checks.require_rank((2, 3), input=input)
    return F.conv1d(input.mT, weight.reshape(len(weight), kW, -1).mT, bias, dW).mT


def _temporal_max_pooling(input: Tensor, kW: int, dW: int) -> Tensor:
    checks.require_rank((2, 3), input=input)
    maxima: Tensor = F.max_pool1d(input.mT, kW, dW)
    return maxima.mT


SPATIAL: Formulas = {
    "SpatialConvolution": _convolution,
    "SpatialFullConvolution": _full_convolution,
    "SpatialMaxPooling": lambda input, kW, kH, dW, dH, padW, padH, ceil_mode: F.max_pool2d(
        input, (kH, kW), (dH, dW), (padH, padW), ceil_mode=ceil_mode
    ),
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
    "PixelShuffle": lambda input, upscaleFactor: F.pixel_shuffle(_images(input), upscaleFactor),
    "TemporalConvolution": _temporal_convolution,
    "TemporalMaxPooling": _temporal_max_pooling,
}
