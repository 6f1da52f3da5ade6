"""trepl installed outside the checkout, with only what it declares. The tests need an index.

`UV_PYTHON` names another Python to install it for.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fronts import REPLAYS, TRANSCRIPTS, environment, run_trepl

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]
LUA_TRANSCRIPTS = sorted((CHECKOUT / "tests/lua/transcripts").glob("*.luarepl"))

CLUSTER = """
from distributed import Client
from trepl.dask import prepare
import torch

with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
    prepare(client)
    print(client.submit(torch.sum, torch.ones(3)).result())
"""
PLOT = """
import io, huggingface_hub, matplotlib.pyplot as plt, sklearn, tokenizers, torch, tqdm
[line] = plt.plot(torch.arange(4.))
plt.savefig(io.BytesIO())
print(line.get_ydata()[-1])
"""


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, CHECKOUT)  # It makes the wheel from the sdist.
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": f"git+{CHECKOUT.as_uri()}"}


class Installed:
    def __init__(self, home, requirement, *options):
        self.home, self.prefix = home, home / "env"
        self.python = str(self.prefix / "bin/python")
        uv("venv", "--python", os.environ.get("UV_PYTHON", sys.executable), self.prefix)
        uv("pip", "install", "--python", self.python, *options, requirement)

    def output_of(self, program, *arguments):
        command = [self.prefix / "bin" / program, *arguments]
        return subprocess.check_output(
            command, cwd=self.home, env=environment(self.home), text=True
        )

    def assert_works(self):
        probe = "import importlib.util as u, trepl; print(trepl.__file__, u.find_spec('torch'))"
        location, pytorch = self.output_of("python", "-c", probe).rsplit(maxsplit=1)
        assert Path(location).is_relative_to(self.prefix) and pytorch == "None"

        program = "import torch.nn as nn; print(nn.Linear(2, 3).bias.size(0))"
        assert self.output_of("trepl", "-c", program) == "3\n"
        assert self.output_of("trepl", "check", *TRANSCRIPTS).count(": ok, ") == 5
        for replay in REPLAYS:
            replay(TRANSCRIPTS[0], self.home, self.python)

        specs = json.loads(self.output_of("jupyter-kernelspec", "list", "--json"))["kernelspecs"]
        assert Path(specs["trepl"]["resource_dir"]).is_relative_to(self.prefix)
        (self.home / "cell.py").write_text("print(torch.ones(2).sum())")
        assert self.output_of("jupyter-run", "--kernel=trepl", "cell.py").startswith("2")

    def assert_has(self, extras):
        if "lua" in extras:
            report = self.output_of("trepl", "check", *LUA_TRANSCRIPTS)
            assert report.count(": ok, ") == len(LUA_TRANSCRIPTS) > 0
        else:
            refusal = run_trepl(self.home, "--lua", python=self.python)
            assert refusal.returncode == 2 and "Lua needs the package lupa" in refusal.stderr
        if "dask" in extras:
            assert self.output_of("trepl", "-c", CLUSTER) == "3.0\n"
        if "notebooks" in extras:
            assert self.output_of("trepl", "-c", PLOT) == "3.0\n"


@pytest.fixture(autouse=True)
def _no_way_to_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_the_wheel_has_every_file_and_works_without_extras(sources, tmp_path):
    installed = Installed(tmp_path, f"trepl-torch @ {sources['wheel']}")
    [package] = installed.prefix.glob("lib/*/site-packages/trepl")
    assert files_in(package) == files_in(CHECKOUT / "trepl")
    installed.assert_works()
    installed.assert_has([])


@pytest.mark.parametrize("kind", ["wheel", "editable"])
def test_mypy_finds_the_types_of_a_users_program(kind, sources, tmp_path):
    source = ["--editable", CHECKOUT] if kind == "editable" else [sources["wheel"]]
    installed = Installed(tmp_path, "numpy")
    uv("pip", "install", "--python", installed.python, "--no-deps", *source)
    shutil.copy(Path(__file__).with_name("typed_program.py"), tmp_path)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed.python]
    done = subprocess.run([*mypy, "typed_program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def files_in(package):
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("source", "extras"), [("sdist", ["lua"]), ("git", ["dask"]), ("wheel", ["notebooks"])]
)
def test_each_source_and_each_extra(sources, source, extras, tmp_path):
    if source == "git" and not shutil.which("git"):
        pytest.skip("this test needs git")
    installed = Installed(tmp_path, f"trepl-torch[{','.join(extras)}] @ {sources[source]}")
    installed.assert_works()
    installed.assert_has(extras)


@pytest.mark.exhaustive
@pytest.mark.skipif(
    sys.version_info >= (3, 12) or "UV_PYTHON" in os.environ, reason="they predate newer Pythons"
)
def test_the_lowest_versions_that_we_declare(tmp_path):
    # Only a folder's dependencies count as direct ones.
    installed = Installed(tmp_path, f"{CHECKOUT}[dask,lua]", "--resolution", "lowest-direct")
    assert (
        installed.output_of("python", "-c", "import numpy; print(numpy.__version__)") == "2.0.0\n"
    )
    installed.assert_works()
    installed.assert_has(["dask", "lua"])
