"""Public paths: what modules, classes and functions are called in imports, reprs and pickles.

The source imports `trepl.torch.nn`, which is where the files are. Programs import `trepl.nn`, and
the import finder here makes both one module. It also serves the paths that earlier releases wrote
into pickles: see moved_names.py.

As in PyTorch, a class is named for its file, where `inspect` looks for its source, and a function
for the package that exports it. What an internal layer defines is named for its exporter.
"""

import importlib
import sys
from collections.abc import Iterable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TypeVar

from trepl.core.moved_names import MOVED

_Member = TypeVar("_Member")

_PUBLIC, _REAL = "trepl.", "trepl.torch."
TORCH_FOLDER = str(Path(__file__).parents[1] / "torch")
_INTERNAL = (
    "trepl.backends.settings",
    "trepl.core.",
    "trepl.debug.",
    "trepl.display.",
    "trepl.engine.",
    "trepl.formats.",
    "trepl.gpu",
)
_TENSOR_CLASSES = {"trepl": "Tensor", "trepl.nn.parameter": "Parameter"}

_published = {"trepl"}  # The public names of the modules that have run.


def public_name(module: str) -> str:
    return module.replace(_REAL, _PUBLIC, 1)


class _TorchName(str):
    """A `__module__` that reads `torch`, and is pickled as `trepl` from protocol 4 on."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.replace("torch", "trepl", 1),)


def update_torch_names() -> None:
    """Call this once `torch` has become trepl, or has ceased to be."""
    for module in list(_published):
        _update_torch_names(module)


def _update_torch_names(module: str) -> None:
    """Libraries look in `sys.modules`, and some know a tensor only by the name of its class.

    So while `torch` is trepl, that name is `torch.Tensor`. A pickle must load where it is not, too.
    """
    is_torch = sys.modules.get("torch") is sys.modules["trepl"]
    torch_name = module.replace("trepl", "torch", 1)
    if is_torch and module in sys.modules:
        sys.modules[torch_name] = sys.modules[module]
    if module in _TENSOR_CLASSES:
        kind = getattr(sys.modules[module], _TENSOR_CLASSES[module])
        _rename(kind, _TorchName(torch_name) if is_torch else module)


def home_of(member: object) -> str:
    """The module of a class or function, whichever library `torch` is."""
    module = getattr(member, "__module__", None)
    if type(module) is _TorchName:
        return module.replace("torch", "trepl", 1)
    return module if type(module) is str else ""


def publish(module: str, names: Iterable[str]) -> None:
    """`export` these members of a module."""
    members = vars(sys.modules[module])
    for name in names:
        export(members.get(name), name, module)


def export(member: _Member, name: str, module: str) -> _Member:
    """Name a class or function for a module that exports it as `name`, unless it has its path."""
    if isinstance(member, type | FunctionType) and member.__qualname__ == name:
        owner = member.__module__ or ""
        in_submodule = module != "trepl" and owner.startswith(f"{module}.")
        if owner.startswith(_INTERNAL) or (in_submodule and not isinstance(member, type)):
            _set_module(member, module)
    return member


def _set_module(member: type | FunctionType, module: str) -> None:
    """A class takes its methods along, since they pickle by name too."""
    _rename(member, module)
    if isinstance(member, type):
        for name, value in vars(member).items():
            method = value.__func__ if isinstance(value, staticmethod) else value
            if type(method) is FunctionType and method.__qualname__ == f"{member.__name__}.{name}":
                method.__module__ = module


def _rename(member: type | FunctionType, module: str) -> None:
    line = vars(member).get("__firstlineno__")
    member.__module__ = module
    if line is not None:  # Python 3.13 drops it with the old module.
        member.__firstlineno__ = line  # type: ignore[union-attr]


class _PublishingLoader(SourceFileLoader):
    """Renames a module once it has run. Until then, other threads wait for it by its real name."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        public = module.__name__ = public_name(self.name)
        spec = module.__spec__ = spec_from_file_location(public, self.path)
        module.__package__ = spec.parent if spec else None
        sys.modules[public] = module
        for member in list(vars(module).values()):
            if isinstance(member, type | FunctionType) and member.__module__ == self.name:
                _set_module(member, public)
        publish(public, vars(module).get("__all__", ()))
        _published.add(public)
        _update_torch_names(public)
        if any(old.rpartition(".")[0] == public for old in MOVED):
            vars(module).setdefault("__path__", [])  # Pickles name its former submodules.


class _AliasLoader(Loader):
    """Gives a public name the module of its real name."""

    def __init__(self, real: str) -> None:
        self._real = real

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = importlib.import_module(self._real)
        self._own_spec = module.__spec__
        return module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._own_spec  # The import system has put the alias's there.


class _MovedLoader(Loader):
    """Makes an empty module that looks each name up where it is today."""

    def exec_module(self, module: ModuleType) -> None:
        def find(name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            target = MOVED.get(f"{module.__name__}:{name}", MOVED[module.__name__])
            new_module, _, new_name = target.partition(":")
            return getattr(importlib.import_module(new_module), new_name or name)

        vars(module)["__getattr__"] = find


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PUBLIC):
            return None
        if name in MOVED:
            return ModuleSpec(name, _MovedLoader(), is_package=True)
        if name == "trepl.cpu.amp":  # Its package is the back end, which lies below `amp`.
            return ModuleSpec(name, _AliasLoader("trepl.torch.amp._cpu"))
        real = name if name.startswith(_REAL) else name.replace(_PUBLIC, _REAL, 1)
        folders = [TORCH_FOLDER] if name.count(".") == 1 else path
        if not folders or not folders[0].startswith(TORCH_FOLDER):
            return None
        spec = PathFinder.find_spec(real, folders)
        if spec is None:
            return None
        if spec.origin is None:  # Only a folder, such as git leaves of a package that is gone.
            return _StandInFinder.find_spec(name)
        is_alias = name != real and target is None  # A reload has a target, and runs the source.
        spec.name = name
        spec.loader = _AliasLoader(real) if is_alias else _PublishingLoader(name, spec.origin)
        return spec


class _StandInFinder:
    """The last of the import finders, so it is asked only about modules that have no file."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PUBLIC):
            return None
        from trepl.core import stand_ins

        return stand_ins.find_spec(name)


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
        sys.meta_path.append(_StandInFinder)
