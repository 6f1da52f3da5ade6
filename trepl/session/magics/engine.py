"""`%engine`."""

from types import ModuleType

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
    stale = [
        name
        for name, value in front.namespace.items()
        if issubclass(type(value), ModuleType)
        and value.__name__.partition(".")[0] == old_package
        and not name.startswith(("_", "trepl"))
    ]
    reminder = f" Still {old}'s until imported again: {', '.join(stale)}." if stale else ""
    front.show(f"`import torch` now gives {new}.{reminder}")
