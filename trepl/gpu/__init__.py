"""The GPU back end: one set of CUDA C kernels, run by PyCUDA on a card or by the emulator.

`TREPL_GPU` chooses: `auto` (a card, else the emulator, with a notice), `cuda`, `emulator` or `off`.
Where the emulator cannot run, the CPU's back end takes its place.
"""

import os
import shutil
import sys
import textwrap
from functools import cache

from trepl import native
from trepl.core.errors import DeviceError
from trepl.gpu import card, emulator, nvrtc
from trepl.gpu.backend import GpuBackend

MODES = ("auto", "cuda", "emulator", "off")


def mode() -> str:
    chosen = os.environ.get("TREPL_GPU") or "auto"
    if chosen not in MODES:
        raise DeviceError(f"TREPL_GPU must be auto, cuda, emulator or off: got {chosen!r}")
    return chosen


def device_count() -> int:
    """How many GPUs a script should count on: not the emulator, unless it was asked for."""
    chosen = mode()
    if chosen == "emulator":
        return emulator.Settings.from_environment().devices
    return 0 if chosen == "off" else card.detect().cards


def is_available() -> bool:
    return device_count() > 0


def open_backend(index: int) -> GpuBackend:
    chosen = mode()
    if chosen == "off":
        raise DeviceError("the GPU is switched off: unset TREPL_GPU=off to use it")
    if chosen == "emulator":
        return _open_emulator(index)
    count, reason = card.detect()
    if count:
        _check_index(index, count, "GPU")
        return GpuBackend(card.open_driver(index), index)
    if chosen == "cuda":
        raise DeviceError(
            f"TREPL_GPU=cuda needs a usable GPU, but {reason}. Unset it to use the emulator"
        )
    backend = _open_emulator(index)
    announce_emulator(reason)
    return backend


def emulator_obstacle() -> str | None:
    """Why the emulator cannot run here."""
    if nvrtc.find() is None:
        return nvrtc.why_missing()
    if not native.is_available:
        return "trepl runs without its C extension (see trepl doctor)"
    return None


def _open_emulator(index: int) -> GpuBackend:
    settings = emulator.Settings.from_environment()
    _check_index(index, settings.devices, "emulated GPU")
    if obstacle := emulator_obstacle():
        from trepl.gpu.fallback.backend import FallbackBackend

        return FallbackBackend(obstacle, index)
    return GpuBackend(emulator.Emulator(settings), index)


def _check_index(index: int, count: int, kind: str) -> None:
    if not 0 <= index < count:
        choice = "is one: use cuda:0" if count == 1 else f"are {count}: use 0 to {count - 1}"
        raise DeviceError(f"no {kind} is cuda:{index}, as there {choice}")


@cache
def announce_emulator(reason: str) -> None:
    notice = f"trepl: emulating the GPU on the CPU, because {reason}"
    if obstacle := emulator_obstacle():
        notice += f". The CPU's back end stands in, and runs no CUDA C, because {obstacle}"
    if sys.stderr.isatty():  # A terminal would break the line inside a word.
        width = shutil.get_terminal_size().columns
        notice = textwrap.fill(notice, width, break_long_words=False, break_on_hyphens=False)
    print(notice, file=sys.stderr)
