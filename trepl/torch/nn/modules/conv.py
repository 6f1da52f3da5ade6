"""Convolution layers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.engine.functions import empty
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn import functional as F
from trepl.torch.nn.functional.sliding_windows import per_axis
from trepl.torch.nn.modules.linear import reset_affine
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import (
    as_tensor,
    as_tuple,
    format_attrs,
    layer_errors,
    non_default_attrs,
    parameter_if,
)
from trepl.torch.nn.parameter import Parameter


class _ConvNd(Module):
    _rank: int
    _convolve: Callable[..., Tensor]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes | str,
        dilation: Sizes,
        transposed: bool,
        output_padding: Sizes,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.transposed = transposed
        self.groups = groups
        self.padding_mode = padding_mode
        if not hasattr(self, "_rank"):  # A user's subclass: infer it from the kernel.
            self._rank = len(as_tuple(kernel_size, 1))
        with layer_errors(self):
            self.kernel_size = per_axis(self._rank, 1, kernel_size=kernel_size)
            self.stride = per_axis(self._rank, 1, stride=stride)
            self.dilation = per_axis(self._rank, 1, dilation=dilation)
            self.output_padding = per_axis(self._rank, 0, output_padding=output_padding)
            self.padding = self._checked_padding(padding)
            self.weight = Parameter(empty(self._weight_size(), device=device, dtype=dtype))
        self.register_parameter("bias", parameter_if(bias, self.weight.new_empty(out_channels)))
        self.reset_parameters()

    def _weight_size(self) -> tuple[int, ...]:
        ins, outs, groups = self.in_channels, self.out_channels, self.groups
        divides = groups > 0 and ins % groups == outs % groups == 0
        rule = "the groups must divide the channels"
        checks.require(divides, rule, in_channels=ins, out_channels=outs, groups=groups)
        filters, depth = (ins, outs) if self.transposed else (outs, ins)
        return filters, depth // groups, *self.kernel_size

    def _checked_padding(self, padding: Sizes | str) -> Any:
        others = () if self.transposed else ("reflect", "replicate", "circular")
        checks.one_of(("zeros", *others), padding_mode=self.padding_mode)
        if not isinstance(padding, str) or self.transposed:
            return per_axis(self._rank, 0, padding=padding)  # type: ignore[arg-type]
        checks.one_of(("valid", "same"), padding=padding)
        fits = padding == "valid" or set(self.stride) == {1}
        checks.require(fits, "padding='same' needs a stride of 1", stride=self.stride)
        return padding

    def reset_parameters(self) -> None:
        reset_affine(self.weight, self.bias, math.prod(self.weight.shape[1:]))

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._rank, (1,) * self._rank
        parts = [
            f"{self.in_channels}, {self.out_channels}",
            format_attrs(self, "kernel_size", "stride"),
            *non_default_attrs(self, padding=zeros, dilation=ones, output_padding=zeros, groups=1),
            *["bias=False"] * (self.bias is None),
            *non_default_attrs(self, padding_mode="zeros"),
        ]
        return ", ".join(parts)


class _Conv(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = stride, padding, dilation, False, 0, groups, bias, padding_mode
        super().__init__(in_channels, out_channels, kernel_size, *options, device, dtype)

    @property
    def _reversed_padding_repeated_twice(self) -> list[int]:
        """The padding as `pad` takes it, under the name that subclasses know from PyTorch."""
        if isinstance(self.padding, str):
            spans = zip(self.kernel_size, self.dilation, strict=True)
            totals = [(size - 1) * gap if self.padding == "same" else 0 for size, gap in spans]
        else:
            totals = [2 * pad for pad in self.padding]
        return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = 0
        return self._convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_Conv):
    """A convolution over (batch, channels, length)."""

    _rank, _convolve = 1, staticmethod(F.conv1d)


class Conv2d(_Conv):
    """A convolution over (batch, channels, height, width)."""

    _rank, _convolve = 2, staticmethod(F.conv2d)


class Conv3d(_Conv):
    """A convolution over (batch, channels, depth, height, width)."""

    _rank, _convolve = 3, staticmethod(F.conv3d)


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = stride, padding, dilation, True, output_padding, groups, bias, padding_mode
        super().__init__(in_channels, out_channels, kernel_size, *options, device, dtype)

    def _output_padding_for(self, input: Tensor, output_size: Sequence[int]) -> list[int]:
        checks.require_rank((self._rank + 1, self._rank + 2), input=input)
        complete = len(output_size) in (self._rank, input.ndim)
        checks.require(complete, f"expected {self._rank} sizes", output_size=output_size)
        output_padding = []
        for dim in range(-self._rank, 0):
            extent = self.dilation[dim] * (self.kernel_size[dim] - 1) + 1
            min_size = (input.size(dim) - 1) * self.stride[dim] - 2 * self.padding[dim] + extent
            max_size = min_size + self.stride[dim] - 1
            fits = min_size <= output_size[dim] <= max_size
            rule = f"dimension {dim} can have a size of {min_size} to {max_size}"
            checks.require_size(fits, rule, input=input, output_size=output_size)
            output_padding.append(output_size[dim] - min_size)
        return output_padding

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        if self.padding_mode != "zeros":  # Programs set it on every convolution of a model.
            with layer_errors(self):
                checks.one_of(("zeros",), padding_mode=self.padding_mode)
        output_padding: Sequence[int] = self.output_padding
        if output_size is not None:
            with layer_errors(self):
                output_padding = self._output_padding_for(as_tensor(self, input=input), output_size)
        options = self.stride, self.padding, output_padding, self.groups, self.dilation
        return self._convolve(input, self.weight, self.bias, *options)


class ConvTranspose1d(_ConvTransposeNd):
    """The transpose of `Conv1d`, in which a stride upsamples."""

    _rank, _convolve = 1, staticmethod(F.conv_transpose1d)


class ConvTranspose2d(_ConvTransposeNd):
    """The transpose of `Conv2d`, in which a stride upsamples."""

    _rank, _convolve = 2, staticmethod(F.conv_transpose2d)


class ConvTranspose3d(_ConvTransposeNd):
    """The transpose of `Conv3d`, in which a stride upsamples."""

    _rank, _convolve = 3, staticmethod(F.conv_transpose3d)
