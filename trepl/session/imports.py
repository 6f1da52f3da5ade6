"""Which library `torch` is. A process has one `torch`, for all of its code and its children."""

import importlib

import trepl_as_torch
from trepl.core.process import remote_tracebacks


def install() -> None:
    trepl_as_torch.install()
    importlib.import_module("torch")  # Libraries look for it in `sys.modules`.
    remote_tracebacks.formatter = _format_traceback


def _format_traceback(error: BaseException) -> str:
    from trepl.display.tracebacks import format_traceback

    return format_traceback(error)


def uninstall() -> None:
    trepl_as_torch.uninstall()
