"""Resizing images, one dimension at a time. The taps of each are computed on the host."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.strides import replaced
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import tensor
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.pooling import adaptive_averages
from trepl.torch.nn.functional.sliding_windows import check_images, per_axis

_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_RADII = {"bicubic": 2, "lanczos": 3}  # Of the filters, in pixels. The others have 1.
CUBIC_A, _ANTIALIAS_CUBIC_A = -0.75, -0.5  # The parameter of Keys' kernel, as in PyTorch.
_NEAREST = ("nearest", "nearest-exact")
_SMALL_IMAGE = 128  # Height plus width.
_BLOCK = 16  # Output positions.


def _triangle(distance: Array) -> Array:
    return np.maximum(1 - np.abs(distance), 0)  # type: ignore[no-any-return]


def cubic_pieces(x: Any, a: float) -> tuple[Any, Any]:
    """Keys' kernel at distances up to 1, and from 1 to 2."""
    return ((a + 2) * x - (a + 3)) * x * x + 1, ((x - 5) * x + 8) * x * a - 4 * a


def _cubic(distance: Array, a: float) -> Array:
    x = np.abs(distance)
    near, far = cubic_pieces(x, a)
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def _lanczos(distance: Array) -> Array:
    radius = _RADII["lanczos"]
    return np.where(np.abs(distance) < radius, np.sinc(distance) * np.sinc(distance / radius), 0)


_ANTIALIAS_FILTERS: dict[str, Callable[[Array], Array]] = {
    "bilinear": _triangle,
    "bicubic": lambda distance: _cubic(distance, _ANTIALIAS_CUBIC_A),
    "lanczos": _lanczos,
}


def _nearest(mode: str, size: int, out_size: int, step: float, small_image: bool) -> Array:
    out_indices = np.arange(out_size)
    # PyTorch's kernel for small images takes a factor of nearly 1 or 2 for exactly that.
    if mode == "nearest" and small_image and out_size in (size, 2 * size):
        return out_indices * size // out_size
    # PyTorch rounds in float32, which cannot tell positions apart past 2**24.
    real: Any = np.float32 if max(size, out_size) < 2**23 else np.float64
    centres = (out_indices.astype(real) + real(0.5 * (mode != "nearest"))) * real(step)
    return np.asarray(np.minimum(centres, size - 1), np.int64)


def _taps(
    mode: str, size: int, out_size: int, step: float, align_corners: bool, antialias: bool
) -> tuple[Array, Array]:
    """For each output position, a row of source positions and a row of their weights."""
    out_indices, radius = np.arange(out_size)[:, None], _RADII.get(mode, 1)
    if align_corners:
        step = (size - 1) / max(out_size - 1, 1) if out_size > 1 else 0
    if antialias:
        centres, width = (out_indices + 0.5) * step, max(step, 1)
        support = radius * width
        first = np.maximum(np.trunc(centres - support + 0.5), 0)
        indices = first + np.arange(2 * math.ceil(support) + 1)
        distances = (indices + 0.5 - centres) / width
        weights = _ANTIALIAS_FILTERS[mode](distances)
        stop = np.minimum(np.trunc(centres + support + 0.5), size)
        weights = np.where(indices < stop, weights, 0)
        weights /= weights.sum(1, keepdims=True)
    else:
        cubic = mode == "bicubic"
        centres = out_indices * step if align_corners else (out_indices + 0.5) * step - 0.5
        centres = centres if cubic else np.maximum(centres, 0)
        indices = np.floor(centres) + np.arange(1 - radius, 1 + radius)
        weights = _cubic(indices - centres, CUBIC_A) if cubic else _triangle(indices - centres)
    return np.clip(indices, 0, size - 1).astype(np.int64), weights


def _fixed_point(indices: Array, weights: Array) -> Array:
    """For bytes, PyTorch merges the taps of one source, and rounds them to fit an int16."""
    merged, largest = np.zeros_like(weights), 0.0
    for places, taps in zip((indices - indices[:, :1]).T, weights.T, strict=True):
        merged[np.arange(len(merged)), places] += taps
        largest = max(largest, merged.max())  # A partial sum counts too.
    bits = next((bits for bits in range(22) if largest * 2 ** (bits + 1) + 0.5 >= 2**15), 22)
    rounded = np.trunc(merged * 2**bits + np.copysign(0.5, merged)) / 2**bits
    first = np.diff(indices, prepend=-1) > 0
    return np.where(first, np.take_along_axis(rounded, indices - indices[:, :1], 1), 0)


def _resample(images: Tensor, dim: int, indices: Array, weights: Array) -> Tensor:
    sources = images.index_select(dim, tensor(indices.ravel(), device="cpu"))
    shape = replaced((1,) * images.ndim, dim, *weights.shape)
    products = sources.unflatten(dim, indices.shape) * images.new_tensor(weights).view(shape)
    return products.sum(dim + 1)


def _resample_bytes(images: Tensor, dim: int, indices: Array, weights: Array) -> Tensor:
    """A product with a banded matrix, in dense blocks. In floats, its zeros would spread a NaN."""
    block, place = np.divmod(np.arange(len(indices))[:, None], _BLOCK)
    starts = indices[::_BLOCK, :1]
    offsets = indices - starts[block, 0]
    band = np.zeros((len(starts), _BLOCK, offsets.max() + 1))
    np.add.at(band, (block, place, offsets), _fixed_point(indices, weights))
    windows = np.minimum(starts + np.arange(band.shape[2]), images.size(dim) - 1)
    lines = images.movedim(dim, 0).contiguous()
    sources = lines.flatten(1).index_select(0, tensor(windows.ravel(), device="cpu")).double()
    sums = sources.new_tensor(band) @ sources.unflatten(0, windows.shape)  # Exact, in float64.
    rounded = sums.add_(0.5).clamp_(0, 255).byte().flatten(0, 1)[: len(indices)]
    return rounded.unflatten(1, lines.shape[1:]).movedim(0, dim).contiguous()


def _sizes_and_steps(
    input: Tensor, size: Sizes | None, scale_factor: float | Sequence[float] | None, recompute: bool
) -> list[tuple[int, float]]:
    """Each new size, and the distance in the input between its positions."""
    before = input.shape[2:]
    rule = "expected one of size and scale_factor"
    checks.require(
        (size is None) != (scale_factor is None), rule, size=size, scale_factor=scale_factor
    )
    if size is not None:
        checks.require(not recompute, "recompute_scale_factor needs a scale_factor", size=size)
        complete = not isinstance(size, Sequence) or len(size) == len(before)
        rule = "expected a size for each spatial dimension"
        checks.require(complete, rule, input=input, size=size)
        after = per_axis(len(before), 1, size=size)
        return [(new, old / new) for old, new in zip(before, after, strict=True)]
    scales: Any = (
        scale_factor if isinstance(scale_factor, Sequence) else [scale_factor] * len(before)
    )
    rule = "expected a factor for each spatial dimension"
    checks.require(len(scales) == len(before), rule, input=input, scale_factor=scale_factor)
    checks.require(all(map(math.isfinite, scales)), "expected finite factors", scale_factor=scales)
    sizes = [math.floor(old * scale) for old, scale in zip(before, scales, strict=True)]
    checks.require_size(
        min(sizes) > 0, "the output is empty", input=input, scale_factor=scale_factor
    )
    return [
        (new, old / new if recompute else 1 / scale)
        for old, new, scale in zip(before, sizes, scales, strict=True)
    ]


@unlisted()
@in_float32
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize a batch of images to `size`, or by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area" or,
    with `antialias`, "lanczos".
    """
    checks.one_of((*_NEAREST, *_RANKS, "area"), mode=mode)
    checks.require_rank(_RANKS[mode] + 2 if mode in _RANKS else (3, 4, 5), input=input)
    check_images(input.ndim - 2, input)
    checks.require(
        align_corners is None or mode in _RANKS, "this mode has no corners to align", mode=mode
    )
    checks.require(not antialias or _RANKS.get(mode) == 2, "this mode cannot antialias", mode=mode)
    valid = mode != "lanczos" or (antialias and not align_corners)
    rule = '"lanczos" needs antialias, and cannot align corners'
    checks.require(valid, rule, antialias=antialias, align_corners=align_corners)
    output = _sizes_and_steps(input, size, scale_factor, bool(recompute_scale_factor))
    out_sizes = [out_size for out_size, _ in output]
    input.new_empty(*input.shape[:2], *out_sizes)  # Fail early if too big.
    if mode == "area":
        return adaptive_averages(input, out_sizes)
    image_bytes = mode in _RANKS and input.dtype is dtypes.uint8
    if mode in _RANKS and not image_bytes:
        checks.require_kind(checks.FLOATS, input=input)
    small_image = input.ndim == 4 and sum(out_sizes) <= _SMALL_IMAGE
    result, resample = input, _resample_bytes if image_bytes else _resample
    for dim, (out_size, step) in reversed(list(enumerate(output, 2))):
        length = input.size(dim)
        if mode in _NEAREST:
            indices = _nearest(mode, length, out_size, step, small_image)
            result = result.index_select(dim, tensor(indices, device="cpu"))
        elif out_size != length or (mode == "bicubic" and step != 1 and not antialias):
            taps = _taps(mode, length, out_size, step, bool(align_corners), antialias)
            result = resample(result, dim, *taps)
    return input.clone() if result is input else result


@unlisted()
def upsample(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The older name of `interpolate`."""
    return interpolate(input, size, scale_factor, mode, align_corners)
