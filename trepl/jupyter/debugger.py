"""Keeping JupyterLab's debugger in the user's code."""

from pathlib import Path
from typing import Any

from trepl.jupyter.patches import Patches

_OWN_FILES = str(Path(__file__).parents[1] / "**")


def skip_own_code(shell: Any, patches: Patches) -> None:
    """ipykernel skips the modules that had loaded when it started, but most of ours load later."""
    debugger = getattr(getattr(shell, "kernel", None), "debugger", None)
    if (skipped := getattr(debugger, "kernel_modules", None)) is not None:  # Since ipykernel 7.
        skipped.append(_OWN_FILES)
        patches.callback(skipped.remove, _OWN_FILES)
