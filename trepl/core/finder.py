"""The import finder that gives each module of trepl/torch/ its public name.

The source imports `trepl.torch.nn`, which is where the files are. Programs import `trepl.nn`, and
that is the name in reprs and pickles. Both are one module. The finder also serves the paths that
earlier releases wrote into pickles: see moved_names.py.
"""

from __future__ import annotations

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import FunctionType, ModuleType

from trepl.core.moved_names import MOVED

_PUBLIC, _REAL = "trepl.", "trepl.torch."
_FOLDER = str(Path(__file__).parents[1] / "torch")


def public_name(module: str) -> str:
    return module.replace(_REAL, _PUBLIC, 1)


class _PublishingLoader(SourceFileLoader):
    """Renames a module once it has run. Until then, other threads wait for it by its real name."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.__name__ = public_name(self.name)
        module.__spec__ = spec_from_file_location(module.__name__, self.path)
        sys.modules[module.__name__] = module
        for name, member in list(vars(module).items()):
            _publish(member, name, module)
        if any(old.rpartition(".")[0] == module.__name__ for old in MOVED):
            vars(module).setdefault("__path__", [])  # It was a package once.


def _publish(member: object, name: str, module: ModuleType) -> None:
    """A class is named for its file, where `inspect` looks for its source, as in PyTorch.

    A function is named for the package that exports it.
    """
    public = module.__name__
    if isinstance(member, type) and public_name(member.__module__) == public != member.__module__:
        line = vars(member).get("__firstlineno__")
        member.__module__ = public
        if line is not None:  # Python 3.13 drops it with the old module.
            member.__firstlineno__ = line  # type: ignore[attr-defined]
        for method in vars(member).values():
            _publish(method, "", module)
    elif isinstance(member, FunctionType):
        home = public_name(member.__module__ or "")
        exported = name == member.__qualname__ and name in getattr(module, "__all__", ())
        if home == public or (exported and home.startswith((f"{public}.", "trepl.engine."))):
            member.__module__ = public


class _AliasLoader(Loader):
    def __init__(self, real: str) -> None:
        self._real = real

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = importlib.import_module(self._real)
        self._own_spec = module.__spec__
        return module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._own_spec  # The import system has put the alias's there.


class _MovedLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        def find(name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            old = module.__name__
            return pkgutil.resolve_name(MOVED.get(f"{old}:{name}", f"{MOVED[old]}:{name}"))

        vars(module)["__getattr__"] = find


class Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PUBLIC):
            return None
        if name in MOVED:
            return ModuleSpec(name, _MovedLoader(), is_package=True)
        real = name if name.startswith(_REAL) else name.replace(_PUBLIC, _REAL, 1)
        folders = [_FOLDER] if name.count(".") == 1 else path
        if not folders or not folders[0].startswith(_FOLDER):
            return None
        spec = PathFinder.find_spec(real, folders)
        if spec is None or spec.origin is None:
            return None
        spec.name = name
        spec.loader = _PublishingLoader(real, spec.origin) if name == real else _AliasLoader(real)
        return spec


def install() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
