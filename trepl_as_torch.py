"""The import finder that makes `torch` trepl, and `torch.x` the very module `trepl.x`.

It lies outside the package: `trepl.pth` loads it in every Python that a session starts, and most
of those need no engine. So it imports trepl only when something imports `torch`.
"""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.metadata import Distribution, DistributionFinder

VARIABLE = "TREPL_AS_TORCH"  # trepl.pth reads it.


def install() -> None:
    """From now on `import torch` gives trepl, here and in child processes."""
    os.environ[VARIABLE] = "1"
    if not is_installed():
        sys.meta_path = [_Finder, *sys.meta_path]  # Another thread may be reading the old list.


def uninstall() -> None:
    os.environ.pop(VARIABLE, None)
    if is_installed():
        sys.meta_path = [finder for finder in sys.meta_path if finder is not _Finder]
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "torch"]:
            del sys.modules[name]


def is_installed() -> bool:
    return _Finder in sys.meta_path


def _own_name(name: str) -> str:
    return "trepl" + name.removeprefix("torch")


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch":
            return None
        if name.count(".") == 1 and name != "torch.debug" and PathFinder.find_spec(name, path):
            # One of trepl's own layers. Given None, Python would go on to import a copy of it.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        own = importlib.util.find_spec(_own_name(name))
        if own is None:
            return None
        spec = ModuleSpec(name, _Loader, origin=own.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = own.submodule_search_locations
        return spec

    @staticmethod
    def find_distributions(context: "DistributionFinder.Context") -> "Iterator[Distribution]":
        """Libraries ask which `torch` they have. Installers, which name a folder, get the truth."""
        if (context.name or "torch").lower() == "torch" and context.path is sys.path:
            yield _distribution()

    @staticmethod
    def invalidate_caches() -> None:
        pass


class _Loader:
    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """An import returns whatever it has left in `sys.modules`."""
        name, own = module.__name__, _own_name(module.__name__)
        sys.modules[name] = importlib.import_module(own)
        # Else importing `weight_norm`, the module, would replace its package's function.
        for inner, loaded in list(sys.modules.items()) if name != "torch" else ():
            if inner.startswith(f"{own}."):
                sys.modules.setdefault(name + inner.removeprefix(own), loaded)


def _distribution() -> "Distribution":
    from importlib.metadata import Distribution
    from pathlib import Path

    class Torch(Distribution):
        name = "torch"  # A search for entry points asks for it, and must not load the engine.

        def read_text(self, filename: str) -> str | None:
            if filename == "METADATA":
                version = importlib.import_module("trepl").__version__
                return f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
            return "torch\n" if filename == "top_level.txt" else None

        def locate_file(self, path: str | os.PathLike[str]) -> Path:
            return Path(__file__).parent / path

    return Torch()
