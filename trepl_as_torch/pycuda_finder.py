"""The import finder that lets PyCUDA programs run without a card or nvcc.

Like its package, it imports trepl only when it has work to do.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MISSING = (
    "No module named 'pycuda'. To install it, with a GPU or without: trepl install-gpu pycuda"
)


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path = [_Finder, *sys.meta_path]


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ("pycuda", "pycuda._driver", "pycuda.compiler", "pycuda.curandom"):
            return None
        others = (finder for finder in sys.meta_path if finder is not _Finder)
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if spec is None:
            # A library that only asks whether it is there expects None, and no exception.
            if name == "pycuda" and sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
                raise ModuleNotFoundError(_MISSING, name=name)
        elif name == "pycuda._driver":
            from trepl.gpu.stand_ins.pycuda import driver_spec

            return driver_spec(spec)
        elif name == "pycuda.curandom":
            from trepl.gpu.stand_ins.pycuda_curand import complete

            complete(importlib.import_module("pycuda._driver"))
        elif name == "pycuda.compiler" and spec.origin:
            spec.loader = _CompilerLoader(name, spec.origin)
        return spec


class _CompilerLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        from trepl.gpu.stand_ins.pycuda_compiler import use_nvrtc

        super().exec_module(module)
        use_nvrtc(module)
