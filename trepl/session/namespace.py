"""The user's `__main__` module, and the names that an interactive session starts with."""

import builtins
import importlib
import re
import sys
from types import ModuleType
from typing import Any

from trepl import __version__
from trepl.session import imports

GREETING = f"trepl {__version__}. torch, nn and F are defined."

_STARTING_MODULES = {"torch": "trepl", "nn": "trepl.nn", "F": "trepl.nn.functional"}
_MAY_SEE_THEM = re.compile(r"\b(nn|F|dir|vars|globals|locals|eval|exec|breakpoint|pdb)\b")


def become_main(argv: list[str], import_folder: str) -> dict[str, Any]:
    """Hand the process over to the user's code, set up as Python would, and return its globals."""
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    # multiprocessing's children send back objects of `__main__` under the second name.
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    sys.argv[:] = argv
    imports.install()
    if not sys.flags.safe_path:
        sys.path[0] = import_folder
    return vars(main)


class StartingNames:
    """`torch`, `nn` and `F`.

    The last two are slow to import, so they are bound just before the first statement that
    could notice them. Unlike a proxy, what the statement then finds is the real module.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._all_bound = False
        self._bind("torch")

    def bind_for(self, source: str) -> None:
        if _MAY_SEE_THEM.search(source):
            self.bind_all()

    def bind_all(self) -> None:
        if not self._all_bound:
            self._bind(*_STARTING_MODULES)
            self._all_bound = True

    def _bind(self, *names: str) -> None:
        for name in names:
            self._namespace.setdefault(name, importlib.import_module(_STARTING_MODULES[name]))
