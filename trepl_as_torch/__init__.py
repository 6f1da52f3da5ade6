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

from trepl_as_torch import linking, pycuda_finder

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.metadata import Distribution, DistributionFinder

VARIABLE = "TREPL_AS_TORCH"  # trepl.pth reads it.
# trepl's own layers are no part of `torch`, except for these.
_PUBLIC_IN_LAYERS = ("torch.cpu", "torch.cpu.amp", "torch.debug")
# They refuse the GPU and bfloat16, untie shared weights, and make PyTorch's tensors on a cluster
# that is not prepared. Without them Dask pickles, as it does in a plain program.
_DASKS_SERIALISERS = "distributed.protocol.torch"


def install() -> None:
    """From now on `import torch` gives trepl, here and in child processes."""
    os.environ[VARIABLE] = "1"
    pycuda_finder.install()
    if not is_installed():
        sys.meta_path = [_Finder, *sys.meta_path]  # Another thread may be reading the old list.
        linking.refuse_libtorch(True)


def uninstall() -> None:
    os.environ.pop(VARIABLE, None)
    if is_installed():
        sys.meta_path = [finder for finder in sys.meta_path if finder is not _Finder]
        linking.refuse_libtorch(False)
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "torch"]:
            del sys.modules[name]


def is_installed() -> bool:
    return _Finder in sys.meta_path


def _own_name(name: str) -> str:
    return "trepl" + name.removeprefix("torch")


def _has_file(name: str, path: "Sequence[str] | None") -> bool:
    """A bare folder does not count: git leaves one where a package has moved away."""
    spec = PathFinder.find_spec(name, path)
    return spec is not None and spec.origin is not None


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == _DASKS_SERIALISERS:
            return ModuleSpec(name, None, is_package=True)  # An empty module.
        if name.partition(".")[0] != "torch":
            return None
        in_layers = name.count(".") == 1 or name.rpartition(".")[0] in _PUBLIC_IN_LAYERS
        if in_layers and name not in _PUBLIC_IN_LAYERS and _has_file(name, path):
            # Given None, Python would go on to import a second copy of the file.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        own = importlib.util.find_spec(_own_name(name))
        if own is None:
            if name == "torch":  # pip has hidden trepl from an isolated build.
                uninstall()
            return None
        spec = ModuleSpec(name, _Loader(), origin=own.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = own.submodule_search_locations
        return spec

    @staticmethod
    def find_distributions(context: "DistributionFinder.Context") -> "Iterator[Distribution]":
        """Libraries ask which `torch` they have. Installers, which name a folder, get the truth."""
        if (context.name or "torch").lower() == "torch" and context.path is sys.path:
            yield _distribution()


class _Loader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = importlib.import_module(_own_name(spec.name))
        self._own_spec = module.__spec__
        return module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._own_spec  # The import system has put the alias's there.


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
            return Path(__file__).parents[1] / path

    return Torch()
