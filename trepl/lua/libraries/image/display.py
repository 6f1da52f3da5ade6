"""Bringing values into the range 0 to 1, and laying images out in a grid."""

from typing import Any

import trepl as torch
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.types import defaults, described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.pixels import size_of


def _in_default_type(tensor: Tensor) -> Tensor:
    return tensor.to(defaults.type.device, defaults.type.dtype)


def _stretched(
    values: Tensor, low: float | None, high: float | None, symmetric: bool, saturate: bool
) -> Tensor:
    reach = values.abs().max().item() if symmetric and low is None else 0
    if low is None:
        low = -reach if symmetric else values.min().item()
    shifted = values - low
    span = high - low if high is not None else 2 * reach if symmetric else shifted.max().item()
    stretched = shifted / span if span else shifted
    return stretched.clamp(0, 1) if saturate else stretched


def _minmax(
    tensor: Tensor,
    min: float | None = None,
    max: float | None = None,
    symm: bool = False,
    inplace: bool = False,
    saturate: bool = False,
    tensorOut: Tensor | None = None,
) -> Tensor:
    result = tensor if inplace and tensorOut is None else tensorOut
    values = _in_default_type(tensor) if result is None else tensor.to(result)
    stretched = _stretched(values, min, max, symm, saturate)
    return stretched if result is None else memory.store(result, stretched)


def _stacked(images: list[Any]) -> Tensor:
    if not images or not all(isinstance(each, Tensor) for each in images):
        raise ArgError(f"expected a table of images: got ({', '.join(map(described, images))})")
    planes = [_in_default_type(each).reshape(-1, *size_of(each)) for each in images]
    if other := [each for each in planes if each.shape != planes[0].shape]:
        got = f"{described(planes[0])} and {described(other[0])}"
        raise ArgError(f"expected images of one size: got {got}")
    return torch.stack(planes)


def _tiled(images: Tensor, per_row: int, padding: int) -> Tensor:
    """The gaps are as bright as the brightest pixel."""
    if per_row < 1 or padding < 0:
        raise ArgError(f"expected nrow > 0 and padding >= 0: got {per_row} and {padding}")
    count, *channels, height, width = images.shape
    columns = min(per_row, count)
    rows, margin = -(-count // columns), padding // 2
    cell = (height + padding, width + padding)
    cells = images.new_full((rows * columns, *channels, *cell), images.max().item())
    cells[:count, ..., margin : margin + height, margin : margin + width] = images
    grid = cells.view(rows, columns, -1, *cell).permute(2, 0, 3, 1, 4)
    return grid.reshape(*channels, rows * cell[0], columns * cell[1]).contiguous()


def _to_display_tensor(
    input: Tensor | list[Any],
    padding: int = 0,
    nrow: int = 6,
    scaleeach: bool = False,
    min: float | None = None,
    max: float | None = None,
    symmetric: bool = False,
    saturate: bool = True,
) -> Tensor:
    images = _in_default_type(input) if isinstance(input, Tensor) else _stacked(input)
    scaling = min, max, symmetric, saturate
    match shape_of(images):
        case [_, _] | [1 | 3, _, _]:
            return _stretched(images, *scaling).contiguous()
        case [_, _, _] | [_, 1 | 3, _, _] if scaleeach:
            each_scaled = torch.stack([_stretched(each, *scaling) for each in images])
            return _tiled(each_scaled, nrow, padding)
        case [_, _, _] | [_, 1 | 3, _, _]:
            return _stretched(_tiled(images, nrow, padding), *scaling)
    raise ArgError(f"expected HxW, KxHxW, Kx1xHxW or Kx3xHxW: got {described(images)}")


FUNCTIONS: dict[str, Function] = {
    "minmax": checked(_minmax, named=True),
    "toDisplayTensor": checked(_to_display_tensor, named=True),
}
