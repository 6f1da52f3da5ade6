"""The colours of values. They are translucent, so they suit a light page and a dark one alike."""

import numpy as np

from trepl.core.arrays import Array

POSITIVE = (240, 128, 32)
NEGATIVE = (48, 136, 240)
NAN = (224, 16, 128)
INFINITE = (120, 88, 208)


@np.errstate(all="ignore")
def shades(values: Array) -> Array:
    """RGBA bytes for floats: the further from zero, the more opaque. NaN and inf are solid."""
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
