"""`trepl install-kernel`."""

import json
import os
import sys
import tempfile
from pathlib import Path

from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpecManager

from trepl.session.streams import InputError

_ARGUMENTS = ("-Xfrozen_modules=off", "-m", "trepl.jupyter", "-f", "{connection_file}")


def install_kernel(prefix: str | None) -> str:
    """Register the kernel under a prefix, or else for the user, and return its folder.

    The wheel's kernelspec says `python`, which Jupyter takes for its own. This one names ours.
    """
    # What this ipykernel says that it supports, such as encryption, holds for us too.
    spec = get_kernel_dict() | {"argv": [sys.executable, *_ARGUMENTS], "display_name": "trepl"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "trepl")  # Its mode is copied, and the scratch folder's is private.
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=2) + "\n", encoding="utf-8")
        try:
            return KernelSpecManager().install_kernel_spec(
                os.fspath(folder), user=not prefix, prefix=prefix or None
            )
        except OSError as error:
            raise InputError(f"cannot install the kernel: {error}") from None
