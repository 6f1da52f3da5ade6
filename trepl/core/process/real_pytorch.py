"""Real PyTorch, which the user or a library may load. trepl never imports it."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def loaded_pytorch() -> Any:
    """Real PyTorch if something has imported it, else None."""
    torch = sys.modules.get("torch")
    # The name may be trepl's, and an import may have failed half way.
    return torch if torch is not sys.modules["trepl"] and hasattr(torch, "nn") else None


class AfterImport:
    """While it is in `sys.meta_path`, each import of real PyTorch ends with `action`."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action
        self._searching = False

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name != "torch" or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:  # A loader may serve other modules too.
                    self._action()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
