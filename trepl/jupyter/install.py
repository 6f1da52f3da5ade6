"""`trepl install-kernel`."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpecManager

from trepl.session.streams import InputError

_CONNECTION = ("-f", "{connection_file}")
_PYTHON: dict[str, Any] = {
    "argv": [sys.executable, "-Xfrozen_modules=off", "-m", "trepl.jupyter", *_CONNECTION],
    "display_name": "trepl",
}
_LUA: dict[str, Any] = {
    "argv": [sys.executable, "-P", "-m", "trepl.lua.kernel", *_CONNECTION],
    "display_name": "trepl (Lua)",
    "language": "lua",
}


def install_kernels(prefix: str | None) -> dict[str, str]:
    """Register the kernels under a prefix, or else for the user, and return their folders.

    The wheel's kernelspecs say `python`, which Jupyter takes for its own. These name ours.
    """
    # What this ipykernel says that it supports, such as encryption, holds for us too.
    usual = get_kernel_dict()
    without_debugger = {"metadata": usual["metadata"] | {"debugger": False}}
    return {
        "trepl": _install("trepl", usual | _PYTHON, prefix),
        "Lua": _install(_lua_kernel_name(prefix), usual | _LUA | without_debugger, prefix),
    }


def _lua_kernel_name(prefix: str | None) -> str:
    """iTorch's, which its notebooks ask for, unless that would replace or hide the real one."""
    manager = KernelSpecManager()
    if prefix:
        manager.kernel_dirs.insert(0, os.path.join(prefix, "share", "jupyter", "kernels"))
    existing = manager.get_all_specs().get("itorch")
    is_foreign = existing and existing["spec"]["display_name"] != _LUA["display_name"]
    return "trepl-lua" if is_foreign else "itorch"


def _install(name: str, spec: dict[str, Any], prefix: str | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)  # Its mode is copied, and the scratch folder's is private.
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=2) + "\n", encoding="utf-8")
        try:
            return KernelSpecManager().install_kernel_spec(
                os.fspath(folder), user=not prefix, prefix=prefix or None
            )
        except OSError as error:
            raise InputError(f"cannot install the kernel: {error}") from None
