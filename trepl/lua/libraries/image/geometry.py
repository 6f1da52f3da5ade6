"""Scaling, cropping, flipping and warping. Coordinates count from 0, and x comes first."""

import math
import re
from functools import partial
from typing import Any, Literal

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.parameters import dimension, integer, number
from trepl.lua.api.storages import tensor_of_table
from trepl.lua.api.types import DOUBLE, described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.pixels import size_of, with_result
from trepl.lua.libraries.image.resampling import Mode, ScaleMode, resize, sample

Border = Literal["clamp", "pad"]


def _scale_to(src: Tensor, width: int, height: int, mode: ScaleMode = "bilinear") -> Tensor:
    size_of(src)
    return resize(src, max(height, 1), max(width, 1), mode)


def _scale_by(src: Tensor, size: float | str, mode: ScaleMode = "bilinear") -> Tensor:
    height, width = size_of(src)
    if not isinstance(size, str):
        times, over = size, float(max(height, width))
    elif exact := re.search(r"(\d+)x(\d+)", size):
        return _scale_to(src, int(exact[1]), int(exact[2]), mode)
    elif shorter := re.search(r"\^(\d+)", size):
        times, over = int(shorter[1]), min(height, width)
    elif factor := re.fullmatch(r"\*([^/]+)(?:/0*([1-9]\d*))?", size):
        times, over = number(factor[1]), int(factor[2] or 1)
    else:
        raise ArgError(f"expected a size such as 64, '64x48', '^48', '*2' or '*2/3': got {size!r}")
    return _scale_to(src, integer(width * times / over), integer(height * times / over), mode)


def _require_same_depth(dst: Tensor, src: Tensor) -> None:
    if dst.shape[:-2] != src.shape[:-2]:
        raise ArgError(f"the channels differ: dst is {described(dst)}, src is {described(src)}")


def _scale_into(dst: Tensor, src: Tensor, mode: ScaleMode = "bilinear") -> Tensor:
    height, width = size_of(dst)
    _require_same_depth(dst, src)
    return dst.copy_(_scale_to(src, width, height, mode))


_SCALE_INTO, _SCALE_TO, _SCALE_BY = checked(_scale_into), checked(_scale_to), checked(_scale_by)


def _scale(*arguments: Any) -> Any:
    match arguments:
        case [_, Tensor(), *_]:
            return _SCALE_INTO(*arguments)
        case [_, _, int() | float(), *_] | [_, _, _, _]:
            return _SCALE_TO(*arguments)
    return _SCALE_BY(*arguments)


def _window(src: Tensor, x: int, y: int, width: int, height: int) -> Tensor:
    rows, columns = size_of(src)
    if not (0 <= x < x + width <= columns and 0 <= y < y + height <= rows):
        corners = f"({x}, {y}) to ({x + width}, {y + height})"
        raise ArgError(f"the crop from {corners} is empty or outside the {described(src)}")
    return src[..., y : y + height, x : x + width].clone().contiguous()


def _crop_between(src: Tensor, x1: float, y1: float, x2: float, y2: float) -> Tensor:
    return _window(src, *map(integer, (x1, y1, x2 - x1, y2 - y1)))


def _crop_at(
    src: Tensor, format: Literal["c", "tl", "tr", "bl", "br"], width: int, height: int
) -> Tensor:
    rows, columns = size_of(src)
    x, y = columns - width, rows - height
    if format == "c":
        return _window(src, x // 2, y // 2, width, height)
    return _window(src, x * ("r" in format), y * ("b" in format), width, height)


_CROP_AT, _CROP_BETWEEN = checked(_crop_at), checked(_crop_between)


def _crop(*arguments: Any) -> Any:
    match arguments:
        case [Tensor() as dst, Tensor() as src, x, y]:
            height, width = size_of(dst)
            _require_same_depth(dst, src)
            return dst.copy_(_window(src, integer(x), integer(y), width, height))
        case [Tensor() as dst, Tensor(), *_]:
            return _scale_into(dst, _crop(*arguments[1:]))
        case [_, str(), _, _]:
            return _CROP_AT(*arguments)
    return _CROP_BETWEEN(*arguments)


def _translate(src: Tensor, x: int, y: int) -> Tensor:
    height, width = size_of(src)
    moved = src.new_zeros(src.shape)
    if abs(x) < width and abs(y) < height:
        kept = _window(src, max(-x, 0), max(-y, 0), width - abs(x), height - abs(y))
        moved[..., max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)] = kept
    return moved


def _flip(src: Tensor, dim: int) -> Tensor:
    return src.flip(dimension(dim, src)).contiguous()


def _hflip(src: Tensor) -> Tensor:
    size_of(src)
    return _flip(src, src.ndim)


def _vflip(src: Tensor) -> Tensor:
    size_of(src)
    return _flip(src, src.ndim - 1)


def _grid(height: int, width: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """A column of each pixel's y, and a row of its x."""
    y, x = (torch.arange(n, dtype=dtypes.float32, device=like.device) for n in (height, width))
    return y[:, None], x[None]


def _rotate(src: Tensor, theta: float, mode: Literal["simple", "bilinear"] = "simple") -> Tensor:
    height, width = size_of(src)
    rows, columns = _grid(height, width, src)
    centre_y, centre_x = (height - 1) / 2, (width - 1) / 2
    theta = torch.tensor(theta, dtype=dtypes.float32, device="cpu").item()
    sin, cos = math.sin(theta), math.cos(theta)
    x = cos * (columns - centre_x) - sin * (rows - centre_y) + centre_x
    y = cos * (rows - centre_y) + sin * (columns - centre_x) + centre_y
    inside = (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)
    return sample(src, y, x, mode).masked_fill(~inside, 0)


def _warp(
    src: Tensor,
    field: Tensor,
    mode: Mode = "bilinear",
    offset: bool = True,
    clamp_mode: Border = "clamp",
    pad_value: float = 0,
) -> Tensor:
    height, width = size_of(src)
    if len(shape_of(field)) != 3 or len(field) != 2:
        raise ArgError(f"expected a field of size 2xHxW: got {described(field)}")
    if field.isnan().any():
        raise ArgError("the field holds NaN")
    y, x = field.to(src.device, dtypes.float32)
    if offset:
        rows, columns = _grid(*size_of(field), src)
        y, x = y + rows, x + columns
    warped = sample(src, y, x, mode, pad_value if mode == "bicubic" else None)
    if clamp_mode == "clamp":
        return warped
    return warped.masked_fill((y < 0) | (y > height - 1) | (x < 0) | (x > width - 1), pad_value)


def _affine_transform(
    src: Tensor,
    matrix: Tensor,
    mode: Mode = "bilinear",
    translation: Tensor | list[float] | None = None,
    clamp_mode: Border = "clamp",
    pad_value: float = 0,
) -> Tensor:
    """The matrix acts on (y, x), measured from the centre."""
    if not isinstance(translation, Tensor):
        translation = tensor_of_table(translation or [0, 0], DOUBLE)
    if matrix.shape != (2, 2) or translation.shape != (2,):
        got = f"{described(matrix)} and {described(translation)}"
        raise ArgError(f"expected a 2x2 matrix and a translation of 2 numbers: got {got}")
    height, width = size_of(src)
    rows, columns = _grid(height, width, matrix)
    centred = torch.broadcast_tensors(rows - (height - 1) / 2, columns - (width - 1) / 2)
    places = torch.stack(centred).double().flatten(1)
    flow = matrix.double() @ places - places - translation.to(places)[:, None]
    return _warp(src, flow.view(2, height, width), mode, True, clamp_mode, pad_value)


def _polar(
    logarithmic: bool,
    dst: Tensor | None,
    src: Tensor,
    interpolation: Literal["simple", "bilinear"] = "simple",
    mode: Literal["valid", "full"] = "valid",
) -> Tensor:
    """A row for each angle, and a column for each distance from the centre."""
    height, width = size_of(src)
    angles, radii = (max(height, width),) * 2 if dst is None else size_of(dst)
    reach = (math.hypot(height, width) if mode == "full" else min(height, width)) / 2
    rows, columns = _grid(angles, radii, src)
    angle = (rows.double() * math.tau / angles).float().double()
    radius = (columns * (math.log(reach) / radii)).exp() if logarithmic else columns * reach / radii
    y, x = radius * angle.cos() + height / 2, width / 2 - radius * angle.sin()
    result = sample(src, y.floor(), x.floor(), "simple")
    if interpolation == "bilinear":
        result = sample(src, y, x, "bilinear").where((y < height - 1) & (x < width - 1), result)
    result = result.masked_fill((y < 0) | (y >= height) | (x < 0) | (x >= width), 0)
    return result if dst is None else memory.store(dst, result)


def _polar_function(logarithmic: bool) -> Function:
    into, fresh = checked(partial(_polar, logarithmic)), checked(partial(_polar, logarithmic, None))
    return lambda *given: (into if given[1:] and isinstance(given[1], Tensor) else fresh)(*given)


FUNCTIONS: dict[str, Function] = {
    "scale": _scale,
    "crop": _crop,
    "translate": with_result(_translate),
    "flip": with_result(_flip),
    "hflip": with_result(_hflip),
    "vflip": with_result(_vflip),
    "rotate": with_result(_rotate),
    "warp": with_result(_warp, operands=2),
    "affinetransform": with_result(_affine_transform, operands=2),
    "polar": _polar_function(logarithmic=False),
    "logpolar": _polar_function(logarithmic=True),
}
