"""Layers that trade channels for resolution."""

from __future__ import annotations

from trepl.engine.tensor import Tensor
from trepl.torch.nn import functional as F
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import format_attrs


class PixelShuffle(Module):
    """Spreads each r * r channels over a square of r by r pixels."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def forward(self, input: Tensor) -> Tensor:
        return F.pixel_shuffle(input, self.upscale_factor)

    def extra_repr(self) -> str:
        return format_attrs(self, "upscale_factor")


class PixelUnshuffle(Module):
    """Undoes `PixelShuffle`."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def forward(self, input: Tensor) -> Tensor:
        return F.pixel_unshuffle(input, self.downscale_factor)

    def extra_repr(self) -> str:
        return format_attrs(self, "downscale_factor")
