"""Reading an image between its pixels. Positions are float32, as they are in Torch7."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.libraries.image.pixels import as_real, as_type

# From a position's fraction, the weight of the pixel at each offset from its whole part.
Kernel = Callable[[Tensor], dict[int, Tensor]]
Taps = list[tuple[Tensor, Tensor]]  # Indices and their weights.

ScaleMode = Literal["bilinear", "bicubic", "simple"]
Mode = Literal["bilinear", "bicubic", "lanczos", "simple"]


def _linear(t: Tensor) -> dict[int, Tensor]:
    return {0: 1 - t, 1: t}


def _catmull_rom(t: Tensor) -> dict[int, Tensor]:
    return {
        -1: t * (t * (2 - t) - 1) / 2,
        0: t * t * (3 * t - 5) / 2 + 1,
        1: t * (t * (4 - 3 * t) + 1) / 2,
        2: t * t * (t - 1) / 2,
    }


def _lanczos(t: Tensor) -> dict[int, Tensor]:
    weights = {at: torch.sinc(t - at) * torch.sinc((t - at) / 3) for at in range(-2, 4)}
    total = sum(weights.values())
    return {at: weight / total for at, weight in weights.items()}


_KERNELS: dict[str, Kernel] = {"bilinear": _linear, "bicubic": _catmull_rom, "lanczos": _lanczos}


def _steps(count: int, step: float) -> Tensor:
    return torch.arange(count, dtype=dtypes.float32, device="cpu") * step


@lru_cache(maxsize=256)
def _interpolating_taps(size: int, length: int, mode: str, dtype: dtypes.dtype) -> Taps:
    """The first and last pixels stay where they are."""
    positions = _steps(length, (size - 1) / max(length - 1, 1))
    positions[-1] = size - 1
    whole = positions.floor()
    weights = _KERNELS[mode]((positions - whole).to(dtype))
    return [(whole.long() + offset, weight) for offset, weight in weights.items()]


@lru_cache(maxsize=256)
def _area_taps(size: int, length: int, dtype: dtypes.dtype) -> Taps:
    """Each pixel counts by how much of it the new one covers."""
    edges = _steps(length + 1, size / length).clamp(max=size).to(dtype)
    start, end = edges[:-1], edges[1:]
    last = end.ceil() - 1  # A tap without weight must not reach a neighbour's NaN.
    taps = []
    for offset in range(int((last - start.floor()).max()) + 1):
        pixel = start.floor() + offset
        covered = (end.minimum(pixel + 1) - start.maximum(pixel)).clamp(min=0)
        taps.append((pixel.minimum(last).long(), covered))
    return taps


def _weighted_sum(values: Tensor, taps: Taps) -> Tensor:
    """Along the last dimension."""
    last, device = values.size(-1) - 1, values.device
    total = values.new_zeros(())
    for indices, weights in taps:
        pixels = values.index_select(-1, indices.clamp(0, last).to(device))
        total = total + pixels * weights.to(device)
    return total


def _resize_rows(image: Tensor, length: int, mode: ScaleMode) -> Tensor:
    size = image.size(-1)
    if mode == "simple" or size in (1, length):
        nearest = _steps(length, size / length).long().clamp(max=size - 1)
        return image.index_select(-1, nearest.to(image.device))
    values = as_real(image)
    if mode == "bilinear" and length < size:
        taps = _area_taps(size, length, values.dtype)
        area = _weighted_sum(values.new_ones(size), taps)
        return as_type(_weighted_sum(values, taps) / area, image.dtype)
    taps = _interpolating_taps(size, length, mode, values.dtype)
    if mode == "bicubic":  # Each end goes on in a straight line.
        before = 2 * values[..., :1] - values[..., 1:2]
        after = 2 * values[..., -1:] - values[..., -2:-1]
        values = torch.cat([before, values, after], -1)
        taps = [(indices + 1, weights) for indices, weights in taps]
    return as_type(_weighted_sum(values, taps), image.dtype)


def resize(image: Tensor, height: int, width: int, mode: ScaleMode) -> Tensor:
    """Rows and then columns, so bytes are rounded twice."""
    return _resize_rows(_resize_rows(image, width, mode).mT, height, mode).mT.contiguous()


def sample(image: Tensor, y: Tensor, x: Tensor, mode: Mode, beyond: float | None = None) -> Tensor:
    """The image at each position, or at the nearest one inside it.

    A kernel that overhangs the edge finds the value `beyond` there, or else the edge's pixels.
    """
    height, width = image.shape[-2:]
    y, x = y.clamp(0, height - 1), x.clamp(0, width - 1)
    if mode == "simple":
        return image[..., (y + 0.5).long(), (x + 0.5).long()]
    values, top, left = as_real(image), y.long(), x.long()
    across = _KERNELS[mode]((x - left).to(values.dtype))
    total = values.new_zeros(())
    for down, row_weight in _KERNELS[mode]((y - top).to(values.dtype)).items():
        for right, weight in across.items():
            row, column = (top + down).clamp(0, height - 1), (left + right).clamp(0, width - 1)
            pixels = values[..., row, column]
            if beyond is not None:
                pixels = pixels.where((row == top + down) & (column == left + right), beyond)
            total = total + pixels * (row_weight * weight)
    return as_type(total, image.dtype)
