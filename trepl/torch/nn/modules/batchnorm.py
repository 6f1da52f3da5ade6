"""Batch normalisation."""

from __future__ import annotations

from typing import Any, ClassVar

from trepl.core import dtypes
from trepl.core.dtypes import dtype as DType
from trepl.engine.functions import ones, zeros
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn import functional as F
from trepl.torch.nn.modules.normalization import _Affine
from trepl.torch.nn.modules.utils import as_tensor, format_attrs, layer_errors

__getattr__ = module_getattr(__name__)


class _NormBase(_Affine):
    _version = 2
    _ranks: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__((num_features,), affine, bias, device, dtype)
        self.num_features = num_features
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = track_running_stats
        statistics = {
            "running_mean": zeros(num_features, device=device, dtype=dtype),
            "running_var": ones(num_features, device=device, dtype=dtype),
            "num_batches_tracked": zeros((), device=device, dtype=dtypes.int64),
        }
        for name, initial in statistics.items():
            self.register_buffer(name, initial if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        """Reset the running mean, variance and count."""
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim not in self._ranks:
            with layer_errors(self):
                checks.require_rank(self._ranks, input=input)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        *args: Any,
        **kwargs: Any,
    ) -> None:
        # State dicts before version 2 have no num_batches_tracked.
        if local_metadata.get("version", 1) < 2 and self.track_running_stats:
            state_dict.setdefault(f"{prefix}num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *args, **kwargs)

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, {format_attrs(self, 'eps', 'momentum', 'affine')}, "
            f"bias={self.bias is not None}, {format_attrs(self, 'track_running_stats')}"
        )


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        input = as_tensor(self, input=input)
        self._check_input_dim(input)
        tracking = (
            self.training and self.track_running_stats and self.num_batches_tracked is not None
        )
        momentum = self.momentum
        if momentum is None:  # A cumulative average.
            counts = tracking and not input.is_meta
            momentum = 1 / (int(self.num_batches_tracked) + 1) if counts else 0.0
        mean, variance = self.running_mean, self.running_var
        if self.training and not self.track_running_stats:
            mean = variance = None
        use_input_stats = self.training or (mean is None and variance is None)
        output = F.batch_norm(
            input, mean, variance, self.weight, self.bias, use_input_stats, momentum, self.eps
        )
        if tracking:
            self.num_batches_tracked.add_(1)
        return output


class BatchNorm1d(_BatchNorm):
    """Standardises each channel of (batch, channels) or (batch, channels, length).

    Training uses the batch's statistics and keeps their running averages, which `eval` uses.
    """

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """`BatchNorm1d` for (batch, channels, height, width)."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """`BatchNorm1d` for (batch, channels, depth, height, width)."""

    _ranks = (5,)
