"""Sampling images at a grid of coordinates: (x, y) or (x, y, z), each from -1 to 1."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from trepl.core import dtypes
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import linspace, meshgrid, stack
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.interpolation import CUBIC_A, cubic_pieces


@unlisted()
@in_float32
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The sampling grid for images of `size`, under an affine matrix for each image."""
    checks.require_kind(FLOATS, theta=theta)
    batch, *sizes = checks.integers(size, "size")
    rank = len(sizes) - 1
    if rank not in (2, 3) or theta.shape != (batch, rank, rank + 1):
        raise checks.size_mismatch(
            "expected Nx2x3 for images, or Nx3x4 for volumes", theta=theta, size=size
        )
    axes = []
    for count in sizes[1:]:
        checks.require_size(count > 0, "the images are empty", size=size)
        end = 1 if align_corners and count > 1 else 1 - 1 / count
        axes.append(linspace(-end, end, count, dtype=theta.dtype, device=theta.device))
    coords = stack([*reversed(meshgrid(*axes, indexing="ij")), theta.new_ones(sizes[1:])], -1)
    return (coords.view(-1, rank + 1) @ theta.mT).view(batch, *sizes[1:], rank)


def _taps(
    coords: Tensor, size: int, mode: str, padding_mode: str, align_corners: bool
) -> list[tuple[Tensor, Tensor | float]]:
    """The pixels to read along one axis, each with its weight."""
    start, span = (0.0, size - 1) if align_corners else (-0.5, size)

    def apply_padding(pixels: Tensor) -> Tensor:
        if padding_mode == "reflection" and span:
            pixels = span - ((pixels - start) % (2 * span) - span).abs() + start
        return pixels if padding_mode == "zeros" else pixels.clamp(0, size - 1)

    pixels = (coords + 1) / 2 * span + start
    pixels = pixels if mode == "bicubic" else apply_padding(pixels)
    if mode == "nearest":
        return [(pixels.detach().round(), 1.0)]
    floor = pixels.detach().floor()
    if mode == "bilinear":
        return [(floor, floor + 1 - pixels), (floor + 1, pixels - floor)]
    fraction = pixels - floor
    distances = {
        -1: (1 + fraction, 1),
        0: (fraction, 0),
        1: (1 - fraction, 0),
        2: (2 - fraction, 1),
    }
    return [
        (apply_padding(floor + step), cubic_pieces(distance, CUBIC_A)[piece])
        for step, (distance, piece) in distances.items()
    ]


@unlisted()
@in_float32
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample each image at its grid of coordinates, (batch, height, width, 2); or each volume."""
    checks.one_of(("bilinear", "nearest", "bicubic"), mode=mode)
    checks.one_of(("zeros", "border", "reflection"), padding_mode=padding_mode)
    checks.same_type(input=input, grid=grid)
    checks.require_kind(FLOATS, input=input)
    checks.require_rank(4 if mode == "bicubic" else (4, 5), input=input)
    sizes = input.shape[2:]
    if grid.ndim != input.ndim or (len(grid), grid.size(-1)) != (len(input), len(sizes)):
        raise checks.size_mismatch(input=input, grid=grid)
    coordinates = grid.flatten(1, -2).unsqueeze(1).unbind(-1)[::-1]
    taps = [
        _taps(coords, size, mode, padding_mode, bool(align_corners))
        for coords, size in zip(coordinates, sizes, strict=True)
    ]
    result, planes = input.new_zeros(()), input.flatten(2)
    for corner in itertools.product(*taps):
        index, corner_weight = grid.new_zeros((), dtype=dtypes.int64), grid.new_ones(())
        for (pixels, weight), size in zip(corner, sizes, strict=True):
            inside = (pixels >= 0) & (pixels < size)
            index = index * size + pixels.where(inside, 0).long()
            corner_weight = (corner_weight * weight).where(inside, 0)
        values = planes.gather(2, index.expand(-1, input.size(1), -1))
        values = values.where(corner_weight != 0, values.nan_to_num(0, 0, 0))
        result = result + values * corner_weight
    return result.unflatten(2, grid.shape[1:-1])
