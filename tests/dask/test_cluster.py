"""A session with a Dask cluster that it did not start. notebooks/sweep.ipynb starts its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.fronts import environment, run_trepl

FOLDER = Path(__file__).parent


@pytest.mark.slow
def test_tensors_modules_and_code_travel(tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    with subprocess.Popen(
        [sys.executable, FOLDER / "cluster.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=elsewhere,
        env=environment(elsewhere, TREPL_GPU="emulator"),
    ) as cluster:
        address = cluster.stdout.readline().strip()
        checked = run_trepl(tmp_path, "check", FOLDER / "travel.trepl", SCHEDULER=address)
    assert checked.returncode == 0, checked.stdout + checked.stderr
