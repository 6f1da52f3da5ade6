"""Pixels as a PNG file."""

import base64
import struct
import zlib

import numpy as np

from trepl.core.arrays import Array

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_EIGHT_BIT_RGBA = bytes([8, 6, 0, 0, 0])


def png_base64(pixels: Array, zoom: int = 1) -> str:
    """For bytes by row, column and RGBA. Each becomes a sharp square of `zoom` pixels."""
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
