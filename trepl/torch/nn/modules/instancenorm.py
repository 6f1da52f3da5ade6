"""Instance normalisation."""

from __future__ import annotations

from trepl.core.dtypes import dtype as DType
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.torch.nn import functional as F
from trepl.torch.nn.modules.batchnorm import _NormBase
from trepl.torch.nn.modules.utils import as_tensor


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def forward(self, input: Tensor) -> Tensor:
        input = as_tensor(self, input=input)
        self._check_input_dim(input)
        batched = input.ndim == max(self._ranks)
        tensors = self.running_mean, self.running_var, self.weight, self.bias
        use_input_stats = self.training or not self.track_running_stats
        samples = input if batched else input.unsqueeze(0)
        output = F.instance_norm(samples, *tensors, use_input_stats, self.momentum or 0.0, self.eps)
        return output if batched else output.squeeze(0)


class InstanceNorm1d(_InstanceNorm):
    """Standardises each channel of each sample of (batch, channels, length)."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Standardises each channel of each sample of (batch, channels, height, width)."""

    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Standardises each channel of each sample of (batch, channels, depth, height, width)."""

    _ranks = (4, 5)
