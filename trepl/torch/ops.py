"""Operators by their registered names: those of `torch.library.custom_op`, and none in C++."""

import os
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from trepl.core.errors import refusal_text

__dir__ = list

_registered: dict[str, Callable[..., Any]] = {}  # By `namespace::name`.
_without_library: set[str] = set()  # The modules of packages that were refused one.
_NO_CPP = "trepl cannot run operators that are written for PyTorch's C++"


def load_library(path: str | os.PathLike[str]) -> NoReturn:
    """Refused, with the error of a library that will not load: its Python can go on without."""
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if frame.f_globals.get("__package__"):
            _without_library.add(frame.f_globals["__name__"])
        if frame.f_code.co_name == "<module>":
            break
    raise OSError(refusal_text(os.fspath(path), _NO_CPP))


def _refusal_behind(error: BaseException, module: str) -> str | None:
    """A package that goes on without its library complains later, in words of its own."""
    if module in _without_library and type(error) in (RuntimeError, ImportError, OSError):
        return refusal_text(module.partition(".")[0], _NO_CPP)
    return None


class _Namespace:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Callable[..., Any]:
        namespace = vars(self).get("__name__")
        if operator := _registered.get(f"{namespace}::{name}"):
            return operator
        raise AttributeError(refusal_text(f"torch.ops.{namespace}.{name}", _NO_CPP))


def __getattr__(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Namespace(name)
