"""Colour spaces and colour maps."""

from collections.abc import Callable, Sequence

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import to_zero_based
from trepl.lua.api.types import defaults, described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.pixels import as_real, as_type, planes_of, with_result

Planes = Sequence[Tensor]
Matrix = Sequence[Sequence[float]]

_LUMA = (0.299, 0.587, 0.114)
_RGB_TO_YUV = (_LUMA, (-0.14713, -0.28886, 0.436), (0.615, -0.51499, -0.10001))
_YUV_TO_RGB = ((1, 0, 1.13983), (1, -0.39465, -0.58060), (1, 2.03211, 0))
_RGB_TO_XYZ = (
    (0.412453, 0.357580, 0.180423),
    (0.212671, 0.715160, 0.072169),
    (0.019334, 0.119193, 0.950227),
)
_XYZ_TO_RGB = (
    (3.2404542, -1.5371385, -0.4985314),
    (-0.9692660, 1.8760108, 0.0415560),
    (0.0556434, -0.2040259, 1.0572252),
)
_D65_WHITE = (0.950456, 1.0, 1.088754)
_CIE_EPSILON, _CIE_KAPPA = 216 / 24389, 24389 / 27


def _mix(matrix: Matrix, planes: Planes) -> Planes:
    return [row[0] * planes[0] + row[1] * planes[1] + row[2] * planes[2] for row in matrix]


def _hue_and_range(r: Tensor, g: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    high, low = r.maximum(g).maximum(b), r.minimum(g).minimum(b)
    chroma = high - low
    green_or_blue = torch.where(high == g, (b - r) / chroma + 2, (r - g) / chroma + 4)
    sector = torch.where(high == r, (g - b) / chroma + 6 * (g < b), green_or_blue)
    return (sector / 6).where(chroma != 0, 0), high, low


def _rgb_to_hsv(*rgb: Tensor) -> Planes:
    hue, high, low = _hue_and_range(*rgb)
    return hue, ((high - low) / high).where(high != low, 0), high


def _rgb_to_hsl(*rgb: Tensor) -> Planes:
    hue, high, low = _hue_and_range(*rgb)
    total = high + low
    return hue, ((high - low) / total.minimum(2 - total)).where(high != low, 0), total / 2


def _from_hue(hue: Tensor, high: Tensor, chroma: Tensor) -> Planes:
    sectors = [(hue * 6 + shift) % 6 for shift in (5, 3, 1)]
    return [high - chroma * each.minimum(4 - each).clamp(0, 1) for each in sectors]


def _hsl_to_rgb(hue: Tensor, saturation: Tensor, lightness: Tensor) -> Planes:
    half_chroma = saturation * lightness.minimum(1 - lightness)
    return _from_hue(hue, lightness + half_chroma, 2 * half_chroma)


def _rgb_to_lab(*rgb: Tensor) -> Planes:
    linear = [torch.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) for c in rgb]
    xyz = [c / white for c, white in zip(_mix(_RGB_TO_XYZ, linear), _D65_WHITE, strict=True)]
    x, y, z = (
        torch.where(c > _CIE_EPSILON, c ** (1 / 3), (_CIE_KAPPA * c + 16) / 116) for c in xyz
    )
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def _lab_to_rgb(lightness: Tensor, a: Tensor, b: Tensor) -> Planes:
    y = (lightness + 16) / 116
    xyz = [
        torch.where(c**3 > _CIE_EPSILON, c**3, (116 * c - 16) / _CIE_KAPPA) * white
        for c, white in zip((y + a / 500, y, y - b / 200), _D65_WHITE, strict=True)
    ]
    linear = _mix(_XYZ_TO_RGB, xyz)
    return [torch.where(c <= 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055) for c in linear]


def _conversion(formula: Callable[..., Planes], takes_bytes: bool = False) -> Function:
    """Bytes stand for 0 to 1. An alpha channel is kept."""

    def convert(src: Tensor) -> Tensor:
        is_bytes = src.dtype is dtypes.uint8
        if not (src.is_floating_point() or (is_bytes and takes_bytes)):
            raise ArgError(f"expected floating-point values: got {described(src)}")
        planes = as_real(planes_of(src, 3, 4))
        planes = planes / 255 if is_bytes else planes
        converted = torch.stack([*formula(*planes[:3]), *planes[3:]])
        return as_type(converted * 255 if is_bytes else converted, src.dtype)

    return with_result(convert)


def luminance(src: Tensor) -> Tensor:
    (grey,) = _mix([_LUMA], list(planes_of(src, 3, 4).double()))
    return as_type(grey[None] if src.is_floating_point() else grey[None].float(), src.dtype)


def _numbered(count: int) -> Tensor:
    if count < 1:
        raise ArgError(f"expected at least one colour: got {count}")
    return torch.arange(count, dtype=dtypes.float64, device="cpu")


def _jet(count: int) -> Tensor:
    level = 4 * (_numbered(count) + 1) / count
    return torch.stack([(1.5 - (level - peak).abs()).clamp(0, 1) for peak in (3, 2, 1)], 1)


def _jet_colormap(count: int) -> Tensor:
    return _jet(count).to(defaults.type.dtype)


def _distinct_colormap(count: int) -> Tensor:
    hue = _numbered(count) * 39 % 360 / 360
    ninths = torch.cat([hue.new_zeros(1), hue.new_full((count - 1,), 1 / 9)]).cumsum(0)
    colours = _hsl_to_rgb(hue, ninths % 0.7 + 0.3, torch.full_like(hue, 0.5))
    return torch.stack(list(colours), 1).to(defaults.type.dtype)


def _levels_to_jet(src: Tensor) -> Tensor:
    """The levels count from 1."""
    levels = planes_of(src[None] if len(shape_of(src)) == 1 else src, 1)[0]
    colours = _jet(int(levels.max())).to(src.device)
    colours = as_type(colours * 255 if src.dtype is dtypes.uint8 else colours, src.dtype)
    return colours[to_zero_based(levels, colours, 0)].permute(2, 0, 1).contiguous()


FUNCTIONS: dict[str, Function] = {
    "rgb2y": with_result(luminance),
    "rgb2yuv": _conversion(lambda *rgb: _mix(_RGB_TO_YUV, rgb)),
    "yuv2rgb": _conversion(lambda *yuv: _mix(_YUV_TO_RGB, yuv)),
    "rgb2hsv": _conversion(_rgb_to_hsv, takes_bytes=True),
    "hsv2rgb": _conversion(lambda h, s, v: _from_hue(h, v, v * s), takes_bytes=True),
    "rgb2hsl": _conversion(_rgb_to_hsl, takes_bytes=True),
    "hsl2rgb": _conversion(_hsl_to_rgb, takes_bytes=True),
    "rgb2lab": _conversion(_rgb_to_lab),
    "lab2rgb": _conversion(_lab_to_rgb),
    "rgb2nrgb": _conversion(lambda r, g, b: [c / (r + g + b + 1e-6) for c in (r, g, b)]),
    "y2jet": with_result(_levels_to_jet),
    "jetColormap": checked(_jet_colormap),
    "colormap": checked(_distinct_colormap),
}
