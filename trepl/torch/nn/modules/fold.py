"""Layers between images and their windows."""

from __future__ import annotations

from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor
from trepl.torch.nn import functional as F
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import format_attrs


class Unfold(Module):
    """Each window of a batch of images as a column."""

    def __init__(
        self, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)

    def extra_repr(self) -> str:
        return format_attrs(self, "kernel_size", "dilation", "padding", "stride")


class Fold(Module):
    """Adds columns back into the windows of images."""

    def __init__(
        self,
        output_size: Sizes,
        kernel_size: Sizes,
        dilation: Sizes = 1,
        padding: Sizes = 0,
        stride: Sizes = 1,
    ) -> None:
        super().__init__()
        self.output_size = output_size
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.dilation, self.padding, self.stride
        return F.fold(input, self.output_size, *window)

    def extra_repr(self) -> str:
        return format_attrs(self, "output_size", "kernel_size", "dilation", "padding", "stride")
