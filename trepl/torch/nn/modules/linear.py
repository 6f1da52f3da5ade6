"""Affine layers."""

from __future__ import annotations

import math
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.engine.functions import empty
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn import functional as F
from trepl.torch.nn import init
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import format_attrs, layer_errors, parameter_if
from trepl.torch.nn.parameter import Parameter


def reset_affine(weight: Tensor, bias: Tensor | None, fan_in: int) -> None:
    """PyTorch's default initialisation: uniform within 1 / sqrt(fan_in) of 0."""
    bound = 1 / math.sqrt(fan_in) if fan_in else 0
    init.uniform_(weight, -bound, bound)
    if bias is not None:
        init.uniform_(bias, -bound, bound)


class Identity(Module):
    """Returns its input. It takes any arguments, so that it can replace any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Linear(Module):
    """input @ weight.T + bias, over the last dimension."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        with layer_errors(self):
            self.weight = Parameter(empty(out_features, in_features, device=device, dtype=dtype))
        self.register_parameter("bias", parameter_if(bias, self.weight.new_empty(out_features)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_affine(self.weight, self.bias, self.weight.size(1))

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{format_attrs(self, 'in_features', 'out_features')}, bias={self.bias is not None}"


class NonDynamicallyQuantizableLinear(Linear):
    """A `Linear`, under the name that PyTorch gives the output layer of attention."""


class Bilinear(Module):
    """input1 @ weight[k] @ input2 + bias[k], for each output k."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.in1_features = in1_features
        self.in2_features = in2_features
        self.out_features = out_features
        with layer_errors(self):
            self.weight = Parameter(
                empty(out_features, in1_features, in2_features, device=device, dtype=dtype)
            )
        self.register_parameter("bias", parameter_if(bias, self.weight.new_empty(out_features)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_affine(self.weight, self.bias, self.weight.size(1))

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = format_attrs(self, "in1_features", "in2_features", "out_features")
        return f"{sizes}, bias={self.bias is not None}"
