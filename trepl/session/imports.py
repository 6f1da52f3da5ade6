"""Which library `torch` is. A process has one `torch`, for all of its code and its children."""

import atexit
import importlib.util
import sys

import trepl
import trepl_as_torch
from trepl.core import import_finder
from trepl.core.process import real_pytorch, remote_tracebacks


def install() -> None:
    """Make `torch` trepl. If PyTorch is loaded, ask `switching` first."""
    if not trepl_as_torch.is_installed() and "torch" in sys.modules:
        real_pytorch.set_aside()
        atexit.register(uninstall)  # PyTorch's own exit handlers import its modules.
    trepl_as_torch.install()
    sys.modules["torch"] = trepl  # Libraries look there, to see whether a value may be a tensor.
    import_finder.update_torch_names()
    remote_tracebacks.formatter = _format_traceback


def uninstall() -> None:
    trepl_as_torch.uninstall()
    real_pytorch.bring_back()
    import_finder.update_torch_names()


def has_pytorch() -> bool:
    """Whether PyTorch is installed, whichever library `torch` is now."""
    if not trepl_as_torch.is_installed():
        return importlib.util.find_spec("torch") is not None
    specs = (finder.find_spec("torch", None) for finder in sys.meta_path)
    return any(spec and spec.origin != trepl.__file__ for spec in specs)


def _format_traceback(error: BaseException) -> str:
    from trepl.display.tracebacks import format_traceback

    return format_traceback(error)
