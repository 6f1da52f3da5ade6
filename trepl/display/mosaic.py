"""Pixels as text: coloured half blocks, or else characters of more and more ink."""

import os

import numpy as np

from trepl.core.arrays import Array
from trepl.core.strides import ceil_div

_INK = " .:-=+*#%@"
_LUMINANCE = (0.299, 0.587, 0.114)


def mosaic(pixels: Array, width: int, height: int, colour: bool) -> str:
    """RGBA bytes, shrunk to fit a screen. A character is one pixel wide and two high."""
    step = max(ceil_div(pixels.shape[1], width), ceil_div(pixels.shape[0], 2 * height))
    if not colour:
        pixels = _shrunk(pixels, 2 * step, step)
        ink = pixels[..., :3] @ _LUMINANCE * pixels[..., 3] / 255**2 * (len(_INK) - 1)
        rows = np.rint(ink).astype(int).tolist()
        return "\n".join("".join(_INK[level] for level in row).rstrip() for row in rows)
    pixels = _shrunk(pixels, step, step)
    lines = np.pad(pixels, ((0, len(pixels) % 2), (0, 0), (0, 0))).tolist()
    return "\n".join(
        "".join(map(_half_blocks, upper, lower))
        for upper, lower in zip(lines[::2], lines[1::2], strict=True)
    )


def _shrunk(pixels: Array, down: int, across: int) -> Array:
    """The mean of each block, in which clear pixels lend no colour."""
    alpha = pixels[..., 3:].astype(np.float32)
    sums = np.concatenate([pixels[..., :3] * alpha, alpha, np.ones_like(alpha)], -1)
    for axis, step in enumerate((down, across)):
        sums = np.add.reduceat(sums, range(0, sums.shape[axis], step), axis)
    totals = np.maximum(sums[..., [3, 3, 3, 4]], 1)
    means: Array = np.rint(sums[..., :4] / totals).astype(np.uint8)
    return means


def _half_blocks(upper: list[int], lower: list[int]) -> str:
    if upper[3] >= 128:
        background = f";4{_colour_code(lower)}" if lower[3] >= 128 else ""
        return f"\x1b[3{_colour_code(upper)}{background}m▀\x1b[0m"
    return f"\x1b[3{_colour_code(lower)}m▄\x1b[0m" if lower[3] >= 128 else " "


def _colour_code(pixel: list[int]) -> str:
    red, green, blue, _ = pixel
    if os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        return f"8;2;{red};{green};{blue}"
    if red == green == blue:  # The palette of 256 has 24 greys, and a cube with six levels a side.
        return f"8;5;{232 + round(red * 23 / 255)}"
    red, green, blue = (max(0, round((level - 55) / 40), level > 47) for level in pixel[:3])
    return f"8;5;{16 + 36 * red + 6 * green + blue}"
