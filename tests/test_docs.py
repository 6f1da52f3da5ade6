"""The sessions that the docs show are real."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


PAGES = (
    "clusters",
    "debugging",
    "exchange",
    "files",
    "kernels",
    "kernels",
    "limits",
    "nn",
    "performance",
    "tensors",
    "training",
)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_sessions_replay(page, tmp_path):
    sessions = re.findall(r"```\n(> .*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert sessions
    transcript = tmp_path / "page.trepl"
    transcript.write_text("".join(sessions), encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "trepl", "check", transcript], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout
