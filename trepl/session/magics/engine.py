"""`%engine`."""

import importlib
from types import ModuleType

from trepl.debug.modes import Mode, modes_on
from trepl.display.arrays import show_foreign
from trepl.session import imports
from trepl.session.magics import Front, switched_on


def engine(front: Front, line: str) -> None:
    """Choose what `import torch` gives your own code from now on: trepl, or real PyTorch.

    Installed libraries always get PyTorch. What is already imported stays as it is.
    """
    on = switched_on("%engine", line)
    if on:
        imports.install()
    else:
        imports.uninstall()
        show_foreign(True)
    old_package, old, new = ("torch", "PyTorch", "trepl") if on else ("trepl", "trepl", "PyTorch")
    stale = [name for name in _names_for(old_package, front) if not name.startswith(("_", "trepl"))]
    reminder = f" Still {old}'s until imported again: {', '.join(stale)}." if stale else ""
    front.show(f"`import torch` now gives {new}.{reminder}")
    for mode in modes_on():
        if mode.pytorch_detector and not on:
            mode.pytorch_detector.warn("`import torch` gives PyTorch")


def warn_if_on_pytorch(front: Front, mode: Mode) -> None:
    """Do not wait for PyTorch's first operation where it is plain that one will come."""
    if mode.pytorch_detector and _torch_is_pytorch(front):
        mode.pytorch_detector.warn("`torch` is PyTorch")


def _torch_is_pytorch(front: Front) -> bool:
    """Whether the name `torch` is PyTorch's, or would be once imported, with no trepl in sight."""
    if "torch" in front.namespace:
        return "torch" in _names_for("torch", front)
    engine_is_on = importlib.import_module.__module__ == imports.__name__
    return front.name == "python" and not engine_is_on and not _names_for("trepl", front)


def _names_for(package: str, front: Front) -> list[str]:
    return [
        name
        for name, value in front.namespace.items()
        if issubclass(type(value), ModuleType) and value.__name__.partition(".")[0] == package
    ]
