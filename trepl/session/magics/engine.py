"""`%engine`."""

from types import ModuleType

import trepl_as_torch
from trepl.debug.modes import Mode, modes_on
from trepl.display.arrays import show_foreign
from trepl.session.magics import Frontend, UsageError, parse_on_off
from trepl.session.switching import SwitchError, switch


def engine(frontend: Frontend, line: str) -> None:
    """Choose what `torch` is from now on, for all code: trepl, or real PyTorch.

    Variables such as `nn` and `F` follow. Once a library has imported `torch`, or while a variable
    holds one of its tensors, a switch would mix the two, and you are told to restart.
    """
    on = parse_on_off("%engine", line)
    try:
        rebound = [name for name in switch(on, frontend.namespace) if name != "torch"]
    except SwitchError as error:
        raise UsageError(f"%engine: {error}") from None
    others = f" These follow: {', '.join(rebound)}." if rebound else ""
    frontend.show(f"`torch` is now {'trepl' if on else 'PyTorch'}.{others}")
    if not on:
        show_foreign(True)
        for mode in modes_on():
            if mode.pytorch_detector:
                mode.pytorch_detector.warn("`torch` is PyTorch")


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
