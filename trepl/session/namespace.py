"""The user's `__main__` module, and the names that an interactive session starts with."""

import builtins
import importlib
import re
import sys
import warnings
from functools import partial
from types import ModuleType
from typing import Any

import trepl_as_torch
from trepl.display.warning_text import format_warning
from trepl.torch import version

_MODULES = {"torch": "", "nn": ".nn", "F": ".nn.functional"}
_TRIGGER_WORDS = re.compile(
    r"\b(torch|nn|F|dir|vars|globals|locals|eval|exec|breakpoint|pdb|run)\b"
)


def set_up_main(argv: list[str], import_folder: str) -> dict[str, Any]:
    """Hand the process over to the user's code, set up as Python would, and return its globals."""
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    # multiprocessing's children send back objects of `__main__` under the second name.
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    sys.argv[:] = argv
    warnings.formatwarning = partial(format_warning, warnings.formatwarning)
    if not sys.flags.safe_path:
        sys.path[0] = import_folder
    return vars(main)


def set_up_session() -> dict[str, Any]:
    """Set up `__main__` for a session, with the working folder after the standard library.

    Otherwise a `random.py` there would break the frontend's own lazy imports.
    """
    namespace = set_up_main([""], "")
    if not sys.flags.safe_path:
        del sys.path[0]
        installed = [n for n, folder in enumerate(sys.path) if folder.endswith("-packages")]
        sys.path.insert(min(installed, default=len(sys.path)), "")
    return namespace


class PreloadedModules:
    """`torch`, `nn` and `F`, from whichever library `torch` is.

    They are slow to import, so each is bound just before the first statement that could notice
    it. Unlike a proxy, what the statement then finds is the real module.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._unbound = dict(_MODULES)
        whose = "defined" if trepl_as_torch.is_installed() else "PyTorch's"
        self.greeting = f"trepl {version.trepl}. torch, nn and F are {whose}."
        if "torch" in sys.modules:
            self._bind("torch")

    def bind_for(self, source: str) -> None:
        words = set(_TRIGGER_WORDS.findall(source)) if self._unbound else set()
        if words - {"torch"}:
            self.bind_all()
        elif words:
            self._bind("torch")

    def bind_all(self) -> None:
        for name in _MODULES:
            self._bind(name)

    def _bind(self, name: str) -> None:
        if name in self._unbound:
            module = importlib.import_module("torch" + self._unbound[name])
            self._namespace.setdefault(name, module)
            del self._unbound[name]
