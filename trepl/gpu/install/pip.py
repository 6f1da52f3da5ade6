"""Running pip on this environment, even if it has no pip."""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from functools import cached_property
from pathlib import Path


class InstallError(Exception):
    """The message is for the user, and needs no traceback."""


def installed_versions() -> dict[str, str]:
    found = reversed(list(importlib.metadata.distributions()))  # The first on the path counts.
    return {re.sub(r"[-_.]+", "-", each.name or "").lower(): each.version for each in found}


class Pip:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def install(self, *requirements: str | Path) -> None:
        """NVIDIA's wheels stay at the versions that they have, since PyTorch pins them."""
        pins = self.scratch / "constraints.txt"
        pins.write_text(
            "".join(
                f"{name}=={version}\n"
                for name, version in installed_versions().items()
                if name.startswith(("nvidia-", "cuda-"))
            ),
            encoding="utf-8",
        )
        self.show("install", "--constraint", pins, *requirements)

    def show(self, *arguments: str | Path) -> None:
        """With pip's own progress bars."""
        if subprocess.run([*self._command, *arguments]).returncode:
            raise InstallError(f"pip {arguments[0]} failed, as it says above")

    def run(
        self, *arguments: str | Path, on_line: Callable[[str], object] = str, **settings: str
    ) -> None:
        """The output is shown only if pip fails."""
        ending: deque[str] = deque(maxlen=60)
        with subprocess.Popen(
            [*self._command, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | settings,
            encoding="utf-8",
            errors="replace",
        ) as pip:
            for line in pip.stdout or ():
                ending.append(line)
                on_line(line)
        if pip.returncode:
            raise InstallError(f"pip {arguments[0]} failed:\n{''.join(ending)}")

    @cached_property
    def _command(self) -> list[str | Path]:
        """uv cannot download an sdist, so where pip is missing a temporary one does the work."""
        pip = ["-m", "pip", "--disable-pip-version-check"]
        if importlib.util.find_spec("pip"):
            return [sys.executable, *pip]
        if importlib.util.find_spec("ensurepip"):
            make_venv = [sys.executable, "-m", "venv"]
        elif uv := shutil.which("uv"):
            make_venv = [uv, "venv", "--quiet", "--seed", "--python", sys.executable]
        else:
            raise InstallError("there is neither pip nor uv (apt install python3-venv)")
        if subprocess.run([*make_venv, self.scratch / "pip"]).returncode:
            raise InstallError("this environment has no pip, and a temporary one was not made")
        return [self.scratch / "pip/bin/python", *pip, "--python", sys.executable]
