"""RGBA pixels: colouring values, and encoding the result as PNG or as terminal text."""

import base64
import os
import struct
import zlib

import numpy as np

from trepl.core.arrays import Array
from trepl.core.strides import ceil_div

POSITIVE = (240, 128, 32)
NEGATIVE = (48, 136, 240)
NAN = (224, 16, 128)
INFINITE = (120, 88, 208)

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_EIGHT_BIT_RGBA = bytes([8, 6, 0, 0, 0])

_ASCII_RAMP = " .:-=+*#%@"
_LUMINANCE = (0.299, 0.587, 0.114)


@np.errstate(all="ignore")
def colormap(values: Array) -> Array:
    """RGBA bytes for floats: the further from zero, the more opaque. NaN and inf are solid.

    Translucent colours suit both light and dark themes.
    """
    finite = np.isfinite(values)
    magnitudes = np.abs(np.where(finite, values, 0))
    one_sign = (values[finite] > 0).all() or (values[finite] < 0).all()
    least = magnitudes[finite].min() if one_sign and finite.any() else 0
    opacity = np.maximum(magnitudes - least, 0) / ((magnitudes.max() - least) or 1)

    pixels = np.empty((*values.shape, 4), np.uint8)
    pixels[..., :3] = np.where((values < 0)[..., None], NEGATIVE, POSITIVE)
    pixels[..., 3] = np.rint(opacity * 255)
    pixels[np.isinf(values)] = (*INFINITE, 255)
    pixels[np.isnan(values)] = (*NAN, 255)
    return pixels


def css_colour(*colour: int, opacity: float = 1) -> str:
    return f"rgba({','.join(map(str, colour))},{round(opacity, 2):g})"


def png_base64(pixels: Array, zoom: int = 1) -> str:
    """Encode an HxWx4 byte array, enlarging each pixel to `zoom` x `zoom`."""
    pixels = pixels.repeat(zoom, 0).repeat(zoom, 1)
    height, width, _ = pixels.shape
    lines = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # A first 0 means "unfiltered".
    chunks = (
        b"IHDR" + struct.pack(">II", width, height) + _EIGHT_BIT_RGBA,
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    )
    framed = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    ]
    return base64.b64encode(b"".join([_SIGNATURE, *framed])).decode()


def pixels_to_text(pixels: Array, width: int, height: int, colour: bool) -> str:
    """Coloured half blocks or ASCII art, shrunk to fit. A character covers 1x2 pixels."""
    step = max(ceil_div(pixels.shape[1], width), ceil_div(pixels.shape[0], 2 * height))
    if not colour:
        pixels = _downsample(pixels, 2 * step, step)
        levels = pixels[..., :3] @ _LUMINANCE * pixels[..., 3] / 255**2 * (len(_ASCII_RAMP) - 1)
        rows = np.rint(levels).astype(int).tolist()
        return "\n".join("".join(_ASCII_RAMP[level] for level in row).rstrip() for row in rows)
    pixels = _downsample(pixels, step, step)
    lines = np.pad(pixels, ((0, len(pixels) % 2), (0, 0), (0, 0))).tolist()
    return "\n".join(
        "".join(map(_half_blocks, upper, lower))
        for upper, lower in zip(lines[::2], lines[1::2], strict=True)
    )


def _downsample(pixels: Array, down: int, across: int) -> Array:
    """The mean of each block, weighted by alpha."""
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
