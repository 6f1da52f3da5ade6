"""Checkpoints name classes as PyTorch does. These are the two ways between its names and ours."""

from __future__ import annotations

import importlib
import importlib.util
from types import FunctionType, ModuleType
from typing import Any

from trepl.core.dtypes import dtype
from trepl.formats.errors import FileFormatError
from trepl.torch.nn import modules
from trepl.torch.nn.parameter import Parameter

BUILDERS_MODULE = "trepl.note"  # No such module exists: the reader is given a table of its names.


def is_pytorch(module: str) -> bool:
    return module.partition(".")[0] == "torch"


def pytorch_name(value: object) -> tuple[str, str] | None:
    """The module and name of PyTorch's counterpart of one of our dtypes, classes or functions.

    It is the shortest public path, so a saved model outlasts a move of our own files.
    """
    if isinstance(value, dtype):
        return "torch", value._name
    if value is Parameter:
        return "torch.nn.parameter", "Parameter"
    if not isinstance(value, type | FunctionType):
        return None
    package, *path = (value.__module__ or "").split(".")
    if package != "trepl":
        return None
    name = value.__name__
    for depth in range(len(path) + 1):
        if vars(importlib.import_module(".".join(["trepl", *path[:depth]]))).get(name) is value:
            return ".".join(["torch", *path[:depth]]), name
    return None


def written_name(value: object) -> tuple[str, str] | None:
    """For a layer, the path of its file in PyTorch: `safe_globals` there knows it by no other."""
    path = pytorch_name(value)
    if path is None or path[0] != "torch.nn" or path[1].startswith("Lazy"):
        return path
    # Our public files of layers are named as PyTorch's, and list what private ones define for them.
    for name, file in vars(modules).items():
        if isinstance(file, ModuleType) and not name.startswith("_"):
            defined = file.__name__ == value.__module__
            if defined or path[1] in getattr(file, "__all__", ()):
                return f"torch.nn.modules.{name}", path[1]
    return path


def counterpart(module: str, name: str) -> Any:
    """Ours for `torch.nn.modules.linear.Linear`: from the longest part of the path that we have."""
    path = ["nn", "functional"] if module == "torch._C._nn" else module.split(".")[1:]
    homes = [importlib.import_module("trepl")]
    for part in path:
        home = f"{homes[-1].__name__}.{part}"
        if not hasattr(homes[-1], "__path__") or importlib.util.find_spec(home) is None:
            break
        homes.append(importlib.import_module(home))
    # The top is no fallback for a deeper path: torch.nn.functional.relu is not torch.relu.
    for each in reversed(homes[1:] or homes):
        if hasattr(each, name):
            return getattr(each, name)
    raise lacking(module, name)


def lacking(module: str, name: str) -> FileFormatError:
    return FileFormatError(
        f"the file needs {module}.{name}, which trepl lacks; try `trepl --pytorch`"
    )
