"""Checkpoints name classes and functions as PyTorch does. This translates, in both directions."""

from __future__ import annotations

import importlib
import importlib.util
from types import FunctionType
from typing import Any

from trepl.core.dtypes import dtype
from trepl.core.import_finder import home_of
from trepl.formats.errors import FileFormatError

BUILDERS_MODULE = "trepl.note"  # No such module exists: the reader is given a table of its names.


def is_pytorch(module: str) -> bool:
    return module.partition(".")[0] == "torch"


def pytorch_name(value: object) -> tuple[str, str] | None:
    """The module and name of PyTorch's counterpart of one of our dtypes, classes or functions.

    It is the shortest public path, so a saved model outlasts a move of our own files.
    """
    if isinstance(value, dtype):
        return "torch", value._name
    if not isinstance(value, type | FunctionType):
        return None
    package, *path = home_of(value).split(".")
    if package != "trepl":
        return None
    name = value.__name__
    for depth in range(len(path) + 1):
        module = importlib.import_module(".".join(["trepl", *path[:depth]]))
        # Its own module may load it lazily. A package above it must not start loading others.
        found = getattr(module, name, None) if depth == len(path) else vars(module).get(name)
        if found is value:
            return ".".join(["torch", *path[:depth]]), name
    return None


def written_name(value: object) -> tuple[str, str] | None:
    """For a layer or Parameter, its file's path: PyTorch's `safe_globals` knows it by no other."""
    path = pytorch_name(value)
    if path is None or path[0] != "torch.nn":
        return path
    file = home_of(value).replace("trepl", "torch", 1)
    is_layer = file.startswith("torch.nn.modules.") and not path[1].startswith("Lazy")
    return (file, path[1]) if is_layer or path[1] == "Parameter" else path


def find_class(module: str, name: str) -> Any:
    """Ours for `torch.nn.modules.linear.Linear`: from the longest part of the path that we have."""
    path = ["nn", "functional"] if module == "torch._C._nn" else module.split(".")[1:]
    modules = [importlib.import_module("trepl")]
    for part in path:
        child = f"{modules[-1].__name__}.{part}"
        if not hasattr(modules[-1], "__path__") or importlib.util.find_spec(child) is None:
            break
        modules.append(importlib.import_module(child))
    # The top is no fallback for a deeper path: torch.nn.functional.relu is not torch.relu.
    for each in reversed(modules[1:] or modules):
        if hasattr(each, name):
            return getattr(each, name)
    raise unsupported_name(module, name)


def unsupported_name(module: str, name: str) -> FileFormatError:
    return FileFormatError(
        f"the file needs {module}.{name}, which trepl lacks; try `trepl --pytorch`"
    )
