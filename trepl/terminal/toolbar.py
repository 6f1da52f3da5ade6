"""The foot of the screen: the signature of the call being typed, and the status bar."""

import os
from pathlib import Path

from prompt_toolkit.application import get_app
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding.vi_state import InputMode

from trepl.core.activity import watchers
from trepl.core.units import bytes_text
from trepl.display.arrays import loaded_pytorch
from trepl.engine.backends import opened_gpus
from trepl.session.language import Hint, Language
from trepl.session.magics.syntax import starts_cell

_GAP = "..."


class Toolbar:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._devices = ""

    def refresh(self) -> None:
        """Memory changes with statements, not with keys."""
        self._devices = " | ".join([_host(), *_gpus(), *_pytorch_gpus(), *_debug_modes()])

    def __call__(self) -> StyleAndTextTuples:
        app = get_app()
        width = app.output.get_size().columns - 1
        typed = app.current_buffer.document.text_before_cursor
        hint = self._language.hint(typed) if "(" in typed and not starts_cell(typed) else None
        status = self._devices
        if app.editing_mode is EditingMode.VI:
            inserting = app.vi_state.input_mode is not InputMode.NAVIGATION
            status = f"vi {'insert' if inserting else 'normal'} | {status}"
        return [*(_fit(hint, width) if hint else []), ("", "\n" + status[:width])]


def _fit(hint: Hint, width: int) -> StyleAndTextTuples:
    """Parameters give way to `...` from both ends, but the current one stays."""
    first, stop = 0, len(hint.parameters)

    def shown() -> list[str]:
        before, after = [_GAP] * (first > 0), [_GAP] * (stop < len(hint.parameters))
        return [*before, *hint.parameters[first:stop], *after]

    while stop - first > 1 and len(f"{hint.name}({', '.join(shown())})") > width:
        if stop - 1 > (hint.current or 0):
            stop -= 1
        else:
            first += 1
    current = None if hint.current is None else hint.current - first + (first > 0)
    pieces: StyleAndTextTuples = [("class:hint", f"{hint.name}(")]
    for index, text in enumerate(shown()):
        style = "class:hint.current" if index == current else "class:hint"
        pieces += [("class:hint", ", " * (index > 0)), (style, text)]
    return [*pieces, ("class:hint", ")")]


def _host() -> str:
    try:
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    except OSError:  # Only Linux tells.
        return "cpu"
    return f"cpu {bytes_text(resident_pages * os.sysconf('SC_PAGE_SIZE'))}"


def _gpus() -> list[str]:
    if not opened_gpus:
        return []
    from trepl import cuda

    return [
        f"cuda:{index} {cuda.get_device_name(index)} {bytes_text(cuda.memory_allocated(index))}"
        for index in sorted(opened_gpus)
    ]


def _pytorch_gpus() -> list[str]:
    torch = loaded_pytorch()
    if not (torch and torch.cuda.is_initialized()):
        return []
    used = {index: torch.cuda.memory_allocated(index) for index in range(torch.cuda.device_count())}
    return [f"PyTorch cuda:{index} {bytes_text(size)}" for index, size in used.items() if size]


def _debug_modes() -> list[str]:
    return [f"%{label} on" for watcher in watchers if (label := getattr(watcher, "label", None))]
