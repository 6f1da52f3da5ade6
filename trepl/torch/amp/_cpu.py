"""`torch.cpu.amp`: `torch.amp` for the CPU, under the names of earlier PyTorch."""

from trepl.core.dtypes import bfloat16
from trepl.core.dtypes import dtype as DType
from trepl.torch import amp

__all__ = ["GradScaler", "autocast"]


class autocast(amp.autocast):
    """`torch.autocast("cpu", ...)`."""

    def __init__(
        self, enabled: bool = True, dtype: DType = bfloat16, cache_enabled: bool = True
    ) -> None:
        super().__init__("cpu", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """`torch.amp.GradScaler("cpu", ...)`."""

    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        super().__init__("cpu", init_scale, growth_factor, backoff_factor, growth_interval, enabled)
