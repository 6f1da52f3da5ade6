"""Completing `import` and `from` lines, without running the modules that they name."""

import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Iterable

import trepl_as_torch
from trepl.core.import_finder import TORCH_FOLDER

_START = r"(?:^|[\n;:])[ \t]*"
_MODULE = re.compile(rf"{_START}(?:from +|%?a?import +(?:[\w. ]+, *)*)((?:\w+\.)*)(\w*)\Z")
_KEYWORD = re.compile(rf"{_START}from +[\w.]+ +(\w*)\Z")
_MEMBER = re.compile(
    rf"{_START}from +([\w.]+) +import(?: +(?:[\w ]+, *)*| *\((?:[\w\s]+,)*\s*)(\w*)\Z"
)


def complete_import(before_cursor: str) -> tuple[str, Iterable[str]] | None:
    """The start of a name, and all names that could stand there. None outside an import."""
    if module := _MODULE.search(before_cursor):
        return module[2], _submodules(module[1].removesuffix("."))
    if keyword := _KEYWORD.search(before_cursor):
        return keyword[1], ["import "]
    if member := _MEMBER.search(before_cursor):
        return member[2], [*_members(member[1]), *_submodules(member[1])]
    return None


def _submodules(package: str) -> set[str]:
    """Those on disk, and those that have no file of their own, such as `os.path`."""
    loaded = (name.rpartition(".") for name in (*sys.modules, *sys.builtin_module_names))
    on_disk = (module.name for module in pkgutil.iter_modules(_folders(package)))
    return {*on_disk, *(name for parent, _, name in loaded if parent == package)}


def _folders(package: str) -> list[str]:
    if not package:
        return sys.path
    if _is_ours(package):
        return [os.path.join(TORCH_FOLDER, *package.split(".")[1:])]
    if package in sys.modules:
        return list(getattr(sys.modules[package], "__path__", ()))
    parent, _, name = package.rpartition(".")
    for finder in sys.meta_path:  # `importlib.util.find_spec` would import the parents.
        if spec := finder.find_spec(name, _folders(parent) if parent else None):
            return list(spec.submodule_search_locations or ())
    return []


def _members(module: str) -> list[str]:
    if module in sys.modules or _is_ours(module):
        try:
            return dir(importlib.import_module(module))
        except ImportError:
            return []
    import jedi  # type: ignore[import-untyped]

    return [each.name for each in jedi.Interpreter(f"from {module} import ", [{}]).complete()]


def _is_ours(module: str) -> bool:
    top = module.partition(".")[0]
    return top == "trepl" or (top == "torch" and trepl_as_torch.is_installed())
