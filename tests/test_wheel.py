"""The wheel, installed in a new environment with only what it declares. It needs an index."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fronts import FOUNDING_SESSIONS, REPLAYS, environment

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.slow
def test_installed_wheel_does_it_all_without_pytorch(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    prefix = tmp_path / "env"
    python = str(prefix / "bin/python")
    # With no options, build makes the wheel from the sdist, which tests both.
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", CHECKOUT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", wheel], check=True)

    def output_of(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment(tmp_path), text=True)

    probe = "import importlib.util, trepl; print(trepl.__file__, importlib.util.find_spec('torch'))"
    location, pytorch = output_of(python, "-c", probe).rsplit(maxsplit=1)
    assert Path(location).is_relative_to(prefix)
    assert pytorch == "None"

    (tmp_path / "script.py").write_text(
        "import torch.nn as nn\nprint(nn.Linear(2, 3).bias.size(0))"
    )
    assert output_of(prefix / "bin/trepl", "script.py") == "3\n"
    assert output_of(prefix / "bin/trepl", "check", *FOUNDING_SESSIONS).count(": ok, ") == 5

    specs = json.loads(output_of(prefix / "bin/jupyter-kernelspec", "list", "--json"))[
        "kernelspecs"
    ]
    assert Path(specs["trepl"]["resource_dir"]) == prefix / "share/jupyter/kernels/trepl"
    (tmp_path / "cell.py").write_text("print(torch.ones(2).sum())")
    assert output_of(prefix / "bin/jupyter-run", "--kernel=trepl", "cell.py").startswith("2")

    for replay in REPLAYS:
        for session in FOUNDING_SESSIONS:
            replay(session, tmp_path, python)
