"""Real PyTorch, which a program may load beside trepl. trepl never imports it.

The two do not mix: a gradient, a seed or `eval()` would stop where they meet. So its objects are
refused, except by `as_tensor` and its kin.
"""

import functools
import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from trepl.core.errors import TensorTypeError

_set_aside: dict[str, ModuleType] = {}


def set_aside() -> None:
    """Free the name `torch`. PyTorch cannot be imported a second time, so its modules are kept."""
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == "torch"]:
        _set_aside[name] = sys.modules.pop(name)


def bring_back() -> None:
    sys.modules.update(_set_aside)
    _set_aside.clear()


def loaded_pytorch() -> Any:
    """Real PyTorch if something has imported it, else None."""
    torch = (_set_aside or sys.modules).get("torch")
    # The name may be trepl's, and an import may have failed half way.
    return torch if torch and torch is not sys.modules["trepl"] and hasattr(torch, "nn") else None


def is_pytorch_tensor(value: object) -> bool:
    return bool(torch := loaded_pytorch()) and issubclass(type(value), torch.Tensor)


def describe_pytorch_object(value: Any) -> str | None:
    """What it is and the cure, for an error message. None unless it is one of PyTorch's objects."""
    torch, kind = loaded_pytorch(), type(value)
    if not torch or not issubclass(kind, _classes(torch)):
        return None
    if issubclass(kind, torch.Tensor):
        size = "nested" if value.is_nested else "x".join(map(str, value.shape)) or "()"
        return f"PyTorch's {value.dtype} tensor of size {size} (trepl.as_tensor converts it)"
    what = repr(value) if kind in (torch.dtype, torch.device) else kind.__name__
    return f"PyTorch's {what} (use trepl's; under the `trepl` command, libraries do too)"


def refuse_pytorch_objects(**named: object) -> None:
    for name, value in named.items() if loaded_pytorch() else ():
        if description := describe_pytorch_object(value):
            raise TensorTypeError(f"trepl and PyTorch do not mix: {name} is {description}")


def find_pytorch_object(value: Any) -> object:
    """The value if it is PyTorch's; of a list or tuple, the first item that is; else None."""
    classes = _classes(loaded_pytorch())
    for each in value if type(value) in (list, tuple) else (value,):
        if issubclass(type(each), classes):
            return each
    return None


@functools.cache
def _classes(torch: Any) -> tuple[type, ...]:
    return torch.Tensor, torch.nn.Module, torch.dtype, torch.device, torch.Generator


def synchronize_pytorch() -> None:
    """Wait for the work that PyTorch has queued."""
    torch = loaded_pytorch()
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()
        for index in range(torch.cuda.device_count()):
            # Waiting on a card that is not in use would open it, which takes much of its memory.
            if torch._C._cuda_hasPrimaryContext(index):
                torch.cuda.synchronize(index)
    if torch and torch.backends.mps.is_available():
        torch.mps.synchronize()


@contextmanager
def after_import(module: str, action: Callable[[], object]) -> Iterator[None]:
    """Within the block, an import of this module of PyTorch's ends with `action`."""
    finder = _AfterImport(module, action)
    sys.meta_path = [finder, *sys.meta_path]  # Another thread may be reading the old list.
    try:
        yield
    finally:
        sys.meta_path = [each for each in sys.meta_path if each is not finder]


class _AfterImport:
    def __init__(self, module: str, action: Callable[[], object]) -> None:
        self._module, self._action = module, action
        self._searching = False

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name != self._module or self._searching:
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
                # A loader may serve other modules too, and the name may be trepl's.
                if module.__name__ == name and loaded_pytorch() is sys.modules.get("torch"):
                    self._action()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
