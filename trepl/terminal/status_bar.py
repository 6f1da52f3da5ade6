"""The status bar: each device with its memory in use, and the modes that are on."""

import os
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.application import get_app
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.key_binding.vi_state import InputMode

from trepl.core.process.real_pytorch import loaded_pytorch
from trepl.core.units import bytes_text
from trepl.engine.observers import active_observers
from trepl.engine.tensor.backends import opened_gpus


class StatusBar:
    def __init__(self) -> None:
        self._devices = ""

    def refresh(self) -> None:
        """Memory changes with statements, not with keys."""
        with suppress(Exception):  # The next statement that uses the device will say what is wrong.
            self._devices = " | ".join([_host(), *_gpus(), *_pytorch_gpus(), *_debug_modes()])

    def __call__(self) -> str:
        app = get_app()
        status = self._devices
        if app.editing_mode is EditingMode.VI:
            inserting = app.vi_state.input_mode is not InputMode.NAVIGATION
            status = f"vi {'insert' if inserting else 'normal'} | {status}"
        # The empty line leaves room for the hint.
        return "\n" + status[: app.output.get_size().columns - 1]


def _host() -> str:
    try:
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    except OSError:  # Only Linux tells.
        return "cpu"
    return f"cpu {bytes_text(resident_pages * os.sysconf('SC_PAGE_SIZE'))}"


def _gpus() -> list[str]:
    if not opened_gpus:
        return []
    from trepl.torch import cuda

    return [
        f"cuda:{index} ({cuda.get_device_name(index)}) {bytes_text(cuda.memory_allocated(index))}"
        for index in sorted(opened_gpus)
    ]


def _pytorch_gpus() -> list[str]:
    torch = loaded_pytorch()
    if not (torch and torch.cuda.is_initialized()):
        return []
    used = {index: torch.cuda.memory_allocated(index) for index in range(torch.cuda.device_count())}
    return [f"PyTorch cuda:{index} {bytes_text(size)}" for index, size in used.items() if size]


def _debug_modes() -> list[str]:
    return [f"{label} on" for each in active_observers if (label := getattr(each, "label", None))]
