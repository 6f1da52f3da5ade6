"""The switches of cuBLAS and of PyTorch's attention kernels."""

import functools
from contextlib import AbstractContextManager
from types import SimpleNamespace

from trepl.backends.settings import changed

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
    return changed(_attention, dict(switches))


def _enable(switch: str, enabled: bool) -> None:
    _attention[switch] = enabled


for _switch in _attention:
    globals()[f"{_switch}_sdp"] = functools.partial(_enable, _switch)
    globals()[f"{_switch.removeprefix('enable_')}_sdp_enabled"] = functools.partial(
        _attention.get, _switch
    )
