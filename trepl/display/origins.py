"""Whose code a frame runs. Tracebacks and `import torch` both turn on it."""

import os
from enum import Enum, auto
from pathlib import PurePath
from types import FrameType

_FRONT_MODULES = (
    "trepl.cli.",
    "trepl.terminal.",
    "trepl.jupyter.",
    "trepl.lua.",
    "trepl.session.",
    "trepl.display.",
    "trepl.debug.",
    "trepl.engine.tensor.observers.",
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
    FRONT = auto()
    LIBRARY = auto()
    PYTHON = auto()
    """The standard library and code made at run time. They act for whoever called them."""


def origin_of(frame: FrameType) -> Origin:
    module = f"{frame.f_globals.get('__name__')}."
    path = PurePath(frame.f_code.co_filename)
    if module.startswith(_FRONT_MODULES):
        return Origin.FRONT
    if module.startswith(_TENSOR_LIBRARIES) or _INSTALL_FOLDERS.intersection(path.parts):
        return Origin.LIBRARY
    if module == "__main__.":
        return Origin.USER
    if frame.f_code.co_filename.startswith("<") or path.is_relative_to(_STANDARD_LIBRARY):
        return Origin.PYTHON
    return Origin.USER
