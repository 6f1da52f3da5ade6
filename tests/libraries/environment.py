"""A virtual environment that has PyTorch's libraries at pinned versions, and no PyTorch."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from filelock import FileLock

CHECKOUT = Path(__file__).parents[2]
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PREFIX = CHECKOUT / "build" / "libraries"
PYTHON = PREFIX / "bin" / "python"
SITE_PACKAGES = sysconfig.get_path("purelib", "venv", {"base": PREFIX})
VARIABLES = {
    "PYTHONPATH": str(CHECKOUT),
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "USE_HUB_KERNELS": "0",  # On a GPU, transformers would download compiled kernels.
    "TREPL_EMULATOR_DEVICES": "1",  # Trainers use all that they find.
}


def install():
    """Once for each list of requirements. Skips the test if there is no package index."""
    stamp, wanted = PREFIX / REQUIREMENTS.name, REQUIREMENTS.read_text()
    PREFIX.parent.mkdir(exist_ok=True)
    with FileLock(PREFIX.with_suffix(".lock")):
        if stamp.exists() and stamp.read_text() == wanted:
            return
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, PREFIX], check=True)
        # Chat templates need jinja2, which would have come with PyTorch.
        sources = ["-r", REQUIREMENTS, "-r", CHECKOUT / "pyproject.toml", "jinja2"]
        command = [*uv, "pip", "install", "--python", PYTHON, "--excludes", "-", *sources]
        result = subprocess.run(command, input="torch", capture_output=True, text=True)
        if result.returncode:
            pytest.skip(f"the libraries could not be installed: {result.stderr:.500}")
        stamp.write_text(wanted)


def run_trepl(*arguments, cwd, input=None):
    """The `trepl` command in that environment."""
    install()
    return _run([PYTHON, "-m", "trepl", *arguments], cwd, input)


def run_pytorch(script, *arguments, cwd):
    """A script on real PyTorch, with the same copies of the libraries."""
    install()
    launcher = Path(__file__).with_name("on_pytorch.py")
    return _run([sys.executable, launcher, SITE_PACKAGES, script, *arguments], cwd, None)


def _run(command, cwd, input):
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | VARIABLES,
        input=input or "",
        capture_output=True,
        text=True,
        timeout=3000,
    )
