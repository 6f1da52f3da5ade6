"""`%matplotlib`."""

from typing import Any

from trepl.session.magics import Frontend, UsageError


def matplotlib(frontend: Frontend, line: str) -> None:
    """Show each figure at once, in a window that follows your statements and blocks nothing.

    GUI is a toolkit such as qt, tk or osx, or a back end's name. By default matplotlib chooses.
    --list lists them.
    """
    try:
        from matplotlib import pyplot
        from matplotlib.backends.registry import backend_registry
    except ImportError as error:
        raise UsageError(f"%matplotlib: needs matplotlib 3.9 or later: {error}") from None
    registry: Any = backend_registry  # It has no annotations.
    if line in ("-l", "--list"):
        names = {*registry.list_gui_frameworks(), *registry.list_builtin()}
        frontend.show(f"Available matplotlib backends: {', '.join(sorted(names))}")
        return
    if line in ("inline", "notebook", "widget", "ipympl"):
        raise UsageError(f"%matplotlib: {line} needs a notebook; %matplotlib alone opens windows")
    try:
        name = pyplot.get_backend() if line in ("", "auto") else line
        backend, toolkit = registry.resolve_gui_or_backend(name)
        pyplot.switch_backend(backend)
    except (ImportError, RuntimeError) as error:
        raise UsageError(f"%matplotlib: {error}") from None
    pyplot.ion()
    frontend.show(f"Using matplotlib backend: {backend}{'' if toolkit else ', without windows'}")
