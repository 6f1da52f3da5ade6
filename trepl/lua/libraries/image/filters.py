"""Kernels, and filtering with them."""

from typing import Any, Literal

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.lua.api import signatures
from trepl.lua.api.parameters import integer, number
from trepl.lua.api.types import defaults, described, shape_of
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.pixels import as_real, as_type, planes_of, size_of, with_result
from trepl.lua.libraries.image.resampling import resize
from trepl.torch.nn import functional as F


def _exponents(size: int, sigma: float, mean: float) -> Tensor:
    """Minus the logarithm of a bell, at each pixel's centre."""
    if size < 1:
        raise ArgError(f"expected a positive size: got {size}")
    centres = torch.arange(size, dtype=dtypes.float64, device="cpu") + 0.5
    return ((centres - mean) / sigma) ** 2 / 2


def _kernel(shape: Tensor, amplitude: float, normalize: bool, result: Tensor | None) -> Tensor:
    values = shape / shape.sum() if normalize else shape * amplitude
    if result is None:
        return values.to(defaults.type.device, defaults.type.dtype)
    return result.copy_(as_type(values, result.dtype))


def _gaussian_1d(
    size: int = 3,
    sigma: float = 0.25,
    amplitude: float = 1,
    normalize: bool = False,
    mean: float = 0.5,
    tensor: Tensor | None = None,
) -> Tensor:
    if tensor is not None and len(shape_of(tensor)) != 1:
        raise ArgError(f"expected a 1-D tensor to fill: got {described(tensor)}")
    size = size if tensor is None else len(tensor)
    bell = (-_exponents(size, sigma * size, mean * size)).exp()
    return _kernel(bell, amplitude, normalize, tensor)


def _bell_function(usual_sigma: float, laplacian: bool) -> Function:
    def make(
        size: int = 3,
        sigma: float = usual_sigma,
        amplitude: float = 1,
        normalize: bool = False,
        width: int | None = None,
        height: int | None = None,
        sigma_horz: float | None = None,
        sigma_vert: float | None = None,
        mean_horz: float = 0.5,
        mean_vert: float = 0.5,
        tensor: Tensor | None = None,
    ) -> Tensor:
        rows, columns = (height or size, width or size) if tensor is None else size_of(tensor)
        down = (sigma_vert or sigma) * rows, mean_vert * rows
        across = (sigma_horz or sigma) * columns, mean_horz * columns
        if laplacian:  # Torch7's has them the other way round.
            down, across = across, down
        exponents = _exponents(rows, *down)[:, None] + _exponents(columns, *across)
        shape = (1 - exponents if laplacian else 1) * (-exponents).exp()
        return _kernel(shape, amplitude, normalize, tensor)

    return checked(make, named=True)


def _convolve(src: Tensor, kernel: Tensor, mode: Literal["valid", "full", "same"] = "valid") -> Any:
    height, width = size_of(src)
    if src.ndim == 3 and kernel.ndim == 2:
        kernel = kernel.to(src).expand(len(src), -1, -1)
    result = signatures.FUNCTIONS["conv2"](src, kernel, "V" if mode == "valid" else "F")
    if mode != "same":
        return result
    rows, columns = kernel.shape[-2:]
    return result.narrow(-2, (rows - 1) // 2, height).narrow(-1, (columns - 1) // 2, width)


def _gaussian_pyramid(src: Tensor, scales: list[Any]) -> list[Tensor]:
    height, width = size_of(src)
    blur, source = _GAUSSIAN({"normalize": True}), src
    levels = []
    for scale in map(number, scales):
        rows, columns = (max(integer(each * scale), 1) for each in (height, width))
        levels.append(resize(source, rows, columns, "simple"))
        smooth = as_real(levels[-1])
        source = as_type(_convolve(smooth, blur.to(smooth), "same"), src.dtype)
    return levels


def _local_contrast_normalization(src: Tensor, kernel: Tensor | None = None) -> Tensor:
    plane = planes_of(src, 1)[0].double()
    plane = (plane - plane.mean()) / plane.std()
    weights = (_GAUSSIAN(9, 1.591 / 9, 1, True) if kernel is None else kernel).to(plane)
    means = _convolve(plane, weights)
    deviations = (_convolve(plane**2, weights) - means**2).clamp(min=1).sqrt()
    top, left = (each // 2 for each in weights.shape)
    centres = plane.narrow(0, top, means.size(0)).narrow(1, left, means.size(1))
    result: Tensor = (centres - means) / deviations
    return result


def _neighbours(src: Tensor, kernel: Tensor | None, pad: float) -> tuple[Tensor, Tensor]:
    """How many set pixels the kernel covers at each place, and how many it could."""
    size_of(src)
    values = as_real(src)
    weights = values.new_ones(3, 3) if kernel is None else kernel.to(values)
    rows, columns = size_of(weights)
    if rows % 2 == 0 or columns % 2 == 0:
        raise ArgError(f"expected a kernel of odd sizes: got {described(kernel)}")
    padded = F.pad(values, (columns // 2, columns // 2, rows // 2, rows // 2), value=pad)
    return _convolve(padded, weights), weights.sum()


def _erode(src: Tensor, kernel: Tensor | None = None, pad: float = 1) -> Tensor:
    covered, most = _neighbours(src, kernel, pad)
    return (covered == most).to(src.dtype)


def _dilate(src: Tensor, kernel: Tensor | None = None, pad: float = 0) -> Tensor:
    covered, _ = _neighbours(src, None if kernel is None else kernel.flip(-2, -1), pad)
    return (covered > 0).to(src.dtype)


_GAUSSIAN = _bell_function(0.25, laplacian=False)

FUNCTIONS: dict[str, Function] = {
    "gaussian": _GAUSSIAN,
    "gaussian1D": checked(_gaussian_1d, named=True),
    "laplacian": _bell_function(0.1, laplacian=True),
    "convolve": with_result(_convolve, operands=2),
    "gaussianpyramid": checked(_gaussian_pyramid),
    "lcn": checked(_local_contrast_normalization),
    "erode": checked(_erode),
    "dilate": checked(_dilate),
}
