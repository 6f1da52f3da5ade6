"""The sanitized run notices faults that are planted in a copy of the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PLANTED_C = """
int last_byte(const char *bytes, int count) { return bytes[count - 1]; }
int shifted(int places) { return 1 << places; }
"""
PLANTED_TESTS = """
from ctypes import CFUNCTYPE, c_int, c_void_p
from trepl.cpu.compiled.library import prebuilt
from trepl.native import extension

def last_byte(count):
    buffer = extension.HostBuffer(40)
    CFUNCTYPE(c_int, c_void_p, c_int)(prebuilt("last_byte"))(buffer.address, count)

def test_sound(): last_byte(40)
def test_overrun(): last_byte(41)
def test_shift(): CFUNCTYPE(c_int, c_int)(prebuilt("shifted"))(32)
"""


@pytest.mark.native
@pytest.mark.exhaustive
def test_planted_faults_fail_the_run(tmp_path):
    for folder in ("trepl", "tests", "scripts"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    (tmp_path / "trepl/cpu/compiled/prebuilt/planted.c").write_text(PLANTED_C)
    (tmp_path / "tests/test_planted.py").write_text(PLANTED_TESTS)

    def run(test):
        command = [sys.executable, "-m", "scripts.run_sanitized", f"tests/test_planted.py::{test}"]
        settings = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)

    sound = run("test_sound")
    if "were skipped" in sound.stdout:
        pytest.skip(sound.stdout)
    assert sound.returncode == 0 and "1 passed" in sound.stdout, sound.stdout + sound.stderr
    for test, report in [
        ("test_overrun", "heap-buffer-overflow"),
        ("test_shift", "shift exponent"),
    ]:
        done = run(test)
        assert done.returncode == 1 and report in done.stderr and "planted.c" in done.stderr
