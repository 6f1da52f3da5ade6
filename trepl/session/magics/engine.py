"""`%engine`."""

from types import ModuleType

import trepl_as_torch
from trepl.debug.modes import Mode, modes_on
from trepl.display.arrays import show_foreign
from trepl.session import imports
from trepl.session.magics import Frontend, parse_on_off


def engine(frontend: Frontend, line: str) -> None:
    """Choose what `import torch` gives your own code from now on: trepl, or real PyTorch.

    Installed libraries always get PyTorch. What is already imported stays as it is.
    """
    on = parse_on_off("%engine", line)
    if on:
        imports.install()
    else:
        imports.uninstall()
        show_foreign(True)
    old_package, old, new = ("torch", "PyTorch", "trepl") if on else ("trepl", "trepl", "PyTorch")
    stale = [
        name for name in _names_for(old_package, frontend) if not name.startswith(("_", "trepl"))
    ]
    reminder = f" Still {old}'s until imported again: {', '.join(stale)}." if stale else ""
    frontend.show(f"`import torch` now gives {new}.{reminder}")
    for mode in modes_on():
        if mode.pytorch_detector and not on:
            mode.pytorch_detector.warn("`import torch` gives PyTorch")


def warn_if_on_pytorch(frontend: Frontend, mode: Mode) -> None:
    """Warn now if `torch` is PyTorch, whose operations the mode cannot see."""
    if mode.pytorch_detector and _torch_is_pytorch(frontend):
        mode.pytorch_detector.warn("`torch` is PyTorch")


def _torch_is_pytorch(frontend: Frontend) -> bool:
    """Whether the name `torch` is PyTorch's, or would be once imported, with no trepl in sight."""
    if "torch" in frontend.namespace:
        return "torch" in _names_for("torch", frontend)
    engine_is_on = trepl_as_torch.is_installed()
    return frontend.name == "python" and not engine_is_on and not _names_for("trepl", frontend)


def _names_for(package: str, frontend: Frontend) -> list[str]:
    return [
        name
        for name, value in frontend.namespace.items()
        if issubclass(type(value), ModuleType) and value.__name__.partition(".")[0] == package
    ]
