"""Changing `torch` in a running process, which is allowed while nothing depends on the old one."""

import functools
import importlib
import multiprocessing
import sys
from collections import deque
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import trepl_as_torch
from trepl.core.import_finder import home_of
from trepl.session import imports

_TITLES = {"torch": "PyTorch", "trepl": "trepl"}
# Those of a library's objects that work only with their own kind, unlike a `%%cuda` kernel.
_BOUND_PARTS = ("", "_C", "amp", "autograd", "distributions", "nn", "optim", "utils")
# These are the libraries themselves, or hold only the session's variables and results.
_NO_IMPORTERS = (
    *("torch", "torchgen", "functorch", "_remote_module_non_scriptable", "trepl"),
    *("builtins", "sys", "__main__", "__mp_main__"),
)
_RULE = "a process has one `torch`, and"
_MAX_DEPTH = 4
_NAMES_SHOWN = 4


class SwitchError(RuntimeError):
    """The switch would have left trepl and PyTorch mixed."""


def switch(to_trepl: bool, namespace: dict[str, Any]) -> list[str]:
    """Make `torch` trepl or PyTorch, and with it the variables that are its modules. List those."""
    if to_trepl == trepl_as_torch.is_installed():
        return []
    old = "torch" if to_trepl else "trepl"
    if not to_trepl and not imports.has_pytorch():
        raise SwitchError("PyTorch is not installed (pip install torch)")
    variables = {name: value for name, value in namespace.items() if _is_users(name)}
    _require_no_dependents(old, variables)
    imports.install() if to_trepl else imports.uninstall()
    rebound = {
        name: counterpart
        for name, value in variables.items()
        if _is_module_of(value, old) and (counterpart := _counterpart(value))
    }
    namespace.update(rebound)
    return list(rebound)


def _is_users(name: object) -> bool:
    return isinstance(name, str) and not name.startswith("_") and name not in ("Out", "trepl")


def _counterpart(module: ModuleType) -> ModuleType | None:
    try:
        return importlib.import_module("torch" + "".join(module.__name__.partition(".")[1:]))
    except ModuleNotFoundError:
        return None


def require_no_importers(old: str) -> None:
    if importers := _importers_of(old):
        cure = "restart, and switch before the import"
        raise SwitchError(f"{_RULE} {_TITLES[old]} is imported by {_listed(importers)}: {cure}")


def _require_no_dependents(old: str, variables: dict[str, Any]) -> None:
    require_no_importers(old)
    if holders := [name for name, value in variables.items() if _holds(value, old, _MAX_DEPTH, {})]:
        cure = "restart, or `del` those variables"
        raise SwitchError(f"{_RULE} {_TITLES[old]}'s objects are in {_listed(holders)}: {cure}")
    if _has_children():
        cure = "restart, and switch before starting any"
        raise SwitchError(f"{_RULE} child processes have {_TITLES[old]}: {cure}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _importers_of(library: str) -> list[str]:
    """The packages that have the library's modules, classes or objects among their globals."""
    found: dict[str, None] = {}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package not in (*_NO_IMPORTERS, *found) and issubclass(type(module), ModuleType):
            members = [value for key, value in _attributes(module).items() if key != "trepl"]
            if any(_is_module_of(each, library) or _belongs(each, library) for each in members):
                found[package] = None
    return list(found)


def _has_children() -> bool:
    """A fork server keeps the `torch` that it started with, for every later child."""
    server = getattr(sys.modules.get("multiprocessing.forkserver"), "_forkserver", None)
    return bool(multiprocessing.active_children() or getattr(server, "_forkserver_pid", None))


def _is_module_of(value: object, library: str) -> bool:
    is_module = issubclass(type(value), ModuleType)
    return is_module and str(_attributes(value).get("__name__")).partition(".")[0] == library


def _belongs(value: Any, library: str) -> bool:
    """Whether it is one of the library's functions or classes, or a subclass, or an instance."""
    kind = type(value)
    if kind is FunctionType or kind is BuiltinFunctionType:
        return _is_bound(home_of(value), library)
    classes = value.__mro__ if issubclass(kind, type) else kind.__mro__
    return any(_is_bound(home_of(each), library) for each in classes)


@functools.cache
def _is_bound(module: str, library: str) -> bool:
    package, part, *_ = *module.split("."), ""
    return package == library and part in _BOUND_PARTS


def _holds(value: Any, library: str, depth: int, seen: dict[int, int]) -> bool:
    if type(value) in (int, float, str) or seen.get(id(value), -1) >= depth:
        return False
    seen[id(value)] = depth
    if _belongs(value, library):
        return True
    return depth > 0 and any(_holds(each, library, depth - 1, seen) for each in _parts(value))


def _parts(value: Any) -> Iterable[object]:
    kind = type(value)
    if issubclass(kind, dict):
        return list(dict.values(value))
    for container in (list, tuple, set, deque):
        if issubclass(kind, container):
            return list(container.__iter__(value))
    # IPython's objects reach every variable, and a module every library.
    if issubclass(kind, ModuleType) or home_of(kind).startswith(("IPython.", "trepl.")):
        return ()
    return list(_attributes(value).values())


def _attributes(value: object) -> dict[str, Any]:
    """Without running the code of a proxy or of a lazy module."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}
