"""Telling the user's stack frames from others, for tracebacks and pdb."""

import os
from enum import Enum, auto
from pathlib import PurePath
from types import FrameType, TracebackType
from typing import Any

from trepl.core.import_finder import TORCH_FOLDER

_FRONTEND_MODULES = (
    "trepl.cli.",
    "trepl_as_torch.",
    "trepl.terminal.",
    "trepl.jupyter.",
    "trepl.lua.",
    "trepl.session.",
    "trepl.display.",
    "trepl.debug.",
    "trepl.engine.observers.",
    "trepl.core.process.interrupts.",
    "IPython.",
    "ipykernel.",
    "runpy.",
)
# These two are libraries even when they run from a checkout.
_TENSOR_LIBRARIES = ("trepl.", "torch.")
_INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


class Origin(Enum):
    USER = auto()
    FRONTEND = auto()
    LIBRARY = auto()
    PYTHON = auto()
    """The standard library and code made at run time. They act for whoever called them."""


def origin_of(frame: FrameType) -> Origin:
    module = f"{frame.f_globals.get('__name__')}."
    path = PurePath(frame.f_code.co_filename)
    if module.startswith(_FRONTEND_MODULES):
        return Origin.FRONTEND
    if module.startswith(_TENSOR_LIBRARIES) or _INSTALL_FOLDERS.intersection(path.parts):
        return Origin.LIBRARY
    if module == "__main__.":
        return Origin.USER
    if frame.f_code.co_filename.startswith("<") or path.is_relative_to(_STANDARD_LIBRARY):
        return Origin.PYTHON
    return Origin.USER


def is_trepls(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("trepl.")


def short_path(filename: str, frame: FrameType) -> str:
    """From the folder of its top package on, as in `numpy/linalg/_linalg.py`."""
    package = frame.f_globals.get("__package__")
    folders = len(package.split(".")) if isinstance(package, str) and package else 0
    folders += filename.startswith(TORCH_FOLDER)  # Their public names leave that folder out.
    return os.path.join("", *PurePath(filename).parts[-1 - folders :])


def open_at_user_frame(debugger: Any, error: BaseException) -> None:
    """Start pdb, or IPython's, at the user's deepest line. `down` leads on into the libraries."""
    whole_stack = debugger.get_stack

    def get_stack(frame: FrameType | None, traceback: TracebackType | None) -> tuple[Any, int]:
        entries, _ = whole_stack(frame, traceback)
        stack = [each for each in entries if origin_of(each[0]) is not Origin.FRONTEND] or entries
        own = [depth for depth, entry in enumerate(stack) if origin_of(entry[0]) is Origin.USER]
        return stack, max(own, default=len(stack) - 1)

    debugger.get_stack = get_stack
    debugger.reset()
    debugger.interaction(None, error.__traceback__)
