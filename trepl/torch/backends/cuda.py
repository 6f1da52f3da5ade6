"""The switches of cuBLAS and of PyTorch's attention kernels."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace

from trepl.torch.backends.settings import overridden

matmul = SimpleNamespace(
    allow_tf32=False,
    allow_fp16_accumulation=False,
    allow_fp16_reduced_precision_reduction=True,
    allow_bf16_reduced_precision_reduction=True,
    fp32_precision="none",
)

_attention: dict[str, object] = {
    f"enable_{kind}": True for kind in ("flash", "math", "mem_efficient", "cudnn")
}


def is_built() -> bool:
    """True: every trepl can use a GPU. `torch.cuda.is_available` says whether there is one."""
    return True


def sdp_kernel(**switches: bool) -> AbstractContextManager[None]:
    """Set the attention switches, such as `enable_flash`, for a `with` block."""
    return overridden(_attention, dict(switches))


def _switch(name: str) -> tuple[Callable[[bool], None], Callable[[], bool]]:
    def enable(enabled: bool) -> None:
        """Set an attention switch."""
        _attention[name] = enabled

    def is_enabled() -> bool:
        """Read an attention switch."""
        return bool(_attention[name])

    return enable, is_enabled


enable_flash_sdp, flash_sdp_enabled = _switch("enable_flash")
enable_math_sdp, math_sdp_enabled = _switch("enable_math")
enable_mem_efficient_sdp, mem_efficient_sdp_enabled = _switch("enable_mem_efficient")
enable_cudnn_sdp, cudnn_sdp_enabled = _switch("enable_cudnn")
