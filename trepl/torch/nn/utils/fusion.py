"""Folding a batch norm into the layer before it, for inference."""

import copy

from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch.nn.modules.module import Module, ModuleT
from trepl.torch.nn.parameter import Parameter

__all__ = ["fuse_conv_bn_eval", "fuse_conv_bn_weights", "fuse_linear_bn_eval"]


def fuse_conv_bn_weights(
    conv_w: Tensor,
    conv_b: Tensor | None,
    bn_rm: Tensor,
    bn_rv: Tensor,
    bn_eps: float,
    bn_w: Tensor | None,
    bn_b: Tensor | None,
    transpose: bool = False,
) -> tuple[Parameter, Parameter]:
    """The weight and bias of one convolution that does the work of both layers."""
    scale = (bn_rv + bn_eps).rsqrt() * (1 if bn_w is None else bn_w)
    weight = conv_w * scale.view(-1, *[1] * (conv_w.ndim - (2 if transpose else 1)))
    bias = ((0 if conv_b is None else conv_b) - bn_rm) * scale + (0 if bn_b is None else bn_b)
    return (
        Parameter(weight.to(conv_w.dtype), conv_w.requires_grad),
        Parameter(
            bias.to((conv_w if conv_b is None else conv_b).dtype),
            conv_b is not None and conv_b.requires_grad,
        ),
    )


def fuse_conv_bn_eval(conv: ModuleT, bn: Module, transpose: bool = False) -> ModuleT:
    """A copy of `conv` that gives `bn(conv(x))`."""
    is_fixed = not (conv.training or bn.training) and bn.running_mean is not None
    checks.require(is_fixed, "fusion needs eval() and running statistics", bn=bn)
    statistics = bn.running_mean, bn.running_var, bn.eps
    fused = copy.deepcopy(conv)
    fused.weight, fused.bias = fuse_conv_bn_weights(
        conv.weight, conv.bias, *statistics, bn.weight, bn.bias, transpose
    )
    return fused


def fuse_linear_bn_eval(linear: ModuleT, bn: Module) -> ModuleT:
    """A copy of `linear` that gives `bn(linear(x))`."""
    return fuse_conv_bn_eval(linear, bn)
