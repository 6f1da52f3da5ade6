import subprocess
import sys

import pytest

from tests.fronts import TIMEOUT, environment

pytestmark = pytest.mark.slow


def test_transcripts_are_collected_and_differences_shown(tmp_path):
    folder = tmp_path / "my café"
    folder.mkdir()
    (folder / "good.trepl").write_bytes("\ufeff> 'é' * 2\r\n'éé'\r\n".encode())
    (folder / "bad.trepl").write_text("> 6 * 7\n41\n")
    (folder / "empty.trepl").write_text("")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "pytest_trepl", "--assert=plain"],
        cwd=tmp_path,
        env=environment(tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
    )
    assert "2 failed, 1 passed" in done.stdout, done.stdout + done.stderr
    assert "bad.trepl:1: - expected, + got\n> 6 * 7\n- 41\n+ 42\n" in done.stdout
    assert "empty.trepl is not a transcript" in done.stdout
