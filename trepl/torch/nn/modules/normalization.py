"""Normalisation within each sample."""

from __future__ import annotations

from trepl.core.dtypes import dtype as DType
from trepl.engine.functions import ones
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn import functional as F
from trepl.torch.nn import init
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import as_tuple, format_attrs, layer_errors, parameter_if


class _Affine(Module):
    """A normalisation that may end with a learnt scale and shift."""

    def __init__(
        self,
        size: tuple[int, ...],
        affine: bool,
        bias: bool | None,
        device: DeviceLike | None,
        dtype: DType | None,
    ) -> None:
        super().__init__()
        with layer_errors(self):
            scale = ones(size, device=device, dtype=dtype)
        self.register_parameter("weight", parameter_if(affine, scale))
        if bias is not None:
            self.register_parameter("bias", parameter_if(affine and bias, scale.new_zeros(size)))

    def reset_parameters(self) -> None:
        for name, initial in (("weight", 1), ("bias", 0)):
            if (parameter := getattr(self, name, None)) is not None:
                init.constant_(parameter, initial)


class LayerNorm(_Affine):
    """Standardises over the last dimensions, which have `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        self.normalized_shape = as_tuple(normalized_shape, 1)
        super().__init__(self.normalized_shape, elementwise_affine, bool(bias), device, dtype)
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        options = format_attrs(self, "eps", "elementwise_affine")
        return f"{self.normalized_shape}, {options}, bias={self.bias is not None}"


class RMSNorm(_Affine):
    """Divides by the root of the mean square over the last dimensions."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        self.normalized_shape = as_tuple(normalized_shape, 1)
        super().__init__(self.normalized_shape, elementwise_affine, None, device, dtype)
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        self.reset_parameters()

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, {format_attrs(self, 'eps', 'elementwise_affine')}"


class GroupNorm(_Affine):
    """Standardises each sample's groups of channels."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__((num_channels,), affine, bias, device, dtype)
        with layer_errors(self):
            divides = num_groups > 0 and num_channels % num_groups == 0
            rule = "the groups must divide the channels"
            checks.require(divides, rule, num_groups=num_groups, num_channels=num_channels)
        self.num_groups = num_groups
        self.num_channels = num_channels
        self.eps = eps
        self.affine = affine
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        options = format_attrs(self, "eps", "affine")
        return f"{self.num_groups}, {self.num_channels}, {options}, bias={self.bias is not None}"


class LocalResponseNorm(Module):
    """Normalises each channel by the mean square of its `size` neighbours."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.k = k

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return f"{self.size}, {format_attrs(self, 'alpha', 'beta', 'k')}"
