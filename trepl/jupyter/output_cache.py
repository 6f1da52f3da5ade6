"""IPython's output cache: limiting it, and releasing it when memory runs out."""

from functools import partial
from typing import Any

from trepl.core.process import low_memory
from trepl.jupyter.patches import Patches
from trepl.session import last_results  # noqa: F401 - It releases the last traceback.

_RESULTS_KEPT = 3
_RECENT = ("_", "__", "___")


def limit_output_cache(shell: Any, patches: Patches) -> None:
    """IPython's own limit warns each time, and leaves the results in its hidden names."""

    def keep(remember: Any, result: object) -> None:
        remember(result)
        _drop_numbered(shell, list(shell.user_ns["_oh"])[:-_RESULTS_KEPT])

    patches.wrap(shell.displayhook, "update_user_ns", keep)


def release_on_oom(shell: Any, patches: Patches) -> None:
    hook = partial(_release, shell)
    low_memory.release_hooks.append(hook)
    patches.callback(low_memory.release_hooks.remove, hook)


def _release(shell: Any) -> bool:
    had_any = bool(shell.user_ns["_oh"])
    _drop_numbered(shell, list(shell.user_ns["_oh"]))
    for name in _RECENT:
        _drop(shell, name, getattr(shell.displayhook, name))
        setattr(shell.displayhook, name, "")
        shell.user_ns.setdefault(name, "")
    shell.InteractiveTB.tb = shell.last_execution_result = None
    return had_any


def _drop_numbered(shell: Any, numbers: list[int]) -> None:
    for number in numbers:
        _drop(shell, f"_{number}", shell.user_ns["_oh"].pop(number))


def _drop(shell: Any, name: str, result: object) -> None:
    """The user may have given the name a value of their own."""
    hidden = shell.user_ns_hidden.pop(name, result)
    if name in shell.user_ns and any(shell.user_ns[name] is kept for kept in (result, hidden)):
        del shell.user_ns[name]
