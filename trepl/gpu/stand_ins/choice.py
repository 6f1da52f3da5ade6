"""Whether other people's CUDA code gets a card or the stand-ins, by `TREPL_GPU`."""

import os

from trepl import gpu
from trepl.core.errors import DeviceError
from trepl.gpu import nvrtc
from trepl.gpu.card import libcuda

# Linux's, WSL's and Jetson's. Starting the driver to ask it would spoil every later fork.
_DEVICE_FILES = ("/dev/nvidia0", "/dev/dxg", "/dev/nvmap")


def is_emulated() -> bool:
    """Raises DeviceError if there can be no GPU at all."""
    mode = gpu.mode()
    if mode == "off":
        raise DeviceError("the GPU is switched off: unset TREPL_GPU=off to use it")
    if mode != "emulator" and not (reason := _why_no_card()):
        return False
    if mode == "cuda":
        raise DeviceError(
            f"TREPL_GPU=cuda needs a usable GPU, but {reason}. Unset it to use the emulator"
        )
    if obstacle := gpu.emulator_obstacle():
        raise nvrtc.cannot_run(obstacle)
    return True


def announce() -> None:
    """The usual notice, once the emulator is used."""
    if gpu.mode() == "auto":
        gpu.announce_emulator(_why_no_card())


def _why_no_card() -> str:
    if libcuda.load() is None:
        return "there is no NVIDIA driver"
    if any(map(os.path.exists, _DEVICE_FILES)) or libcuda.capabilities():
        return ""
    return "the CUDA driver finds no GPU"
