"""trepl installed outside the checkout, with only what it declares. The tests need an index.

`UV_PYTHON` names another Python to install it for.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.fronts import REPLAYS, TRANSCRIPTS, environment, run_trepl
from trepl.cpu.compiled.instruction_sets import runnable_here

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]
PYTHON = os.environ.get("UV_PYTHON", sys.executable)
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
import io, matplotlib.pyplot as plt, sklearn, torch, tqdm, transformers
[line] = plt.plot(torch.arange(4.))
plt.savefig(io.BytesIO())
print(line.get_ydata()[-1])
"""
STEP = """
import torch
torch.manual_seed(0)
layer = torch.nn.Linear(3, 4)
for _ in range(5):
    layer(torch.rand(2, 3)).tanh().sort(1).values.cumsum(1).sum().backward()
print(layer.weight.grad)
"""
IS_NATIVE = "from trepl import native; print(native.is_available)"
# The engine's tests that run on the install without a compiler: so many from each place.
ON_NUMPY = {"tests/engine": 400, "tests/torch/nn": 100, "tests/opdb/test_opdb.py": 30}


def uv(*arguments, **settings):
    command = [sys.executable, "-m", "uv", "--quiet", *arguments]
    subprocess.run(command, check=True, env=os.environ | settings)


def distributions(folder, **settings):
    """The wheel is made from the sdist."""
    uv("build", "--python", PYTHON, "--out-dir", folder, CHECKOUT, **settings)
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return wheel, sdist


@pytest.fixture(scope="module")
def without_a_compiler(tmp_path_factory):
    return distributions(tmp_path_factory.mktemp("dist"), CC="absent-cc", TREPL_NATIVE="")


@pytest.fixture(scope="module")
def sources(without_a_compiler):
    wheel, sdist = without_a_compiler
    return {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": f"git+{CHECKOUT.as_uri()}"}


class Installed:
    def __init__(self, home, requirement, *options):
        self.home, self.prefix = home, home / "env"
        self.python = str(self.prefix / "bin/python")
        uv("venv", "--python", PYTHON, self.prefix)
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
        child = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {program!r}])"
        assert self.output_of("trepl", "-c", child) == "3\n"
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


@pytest.mark.native
def test_the_wheel_has_every_file_and_works_without_extras(tmp_path):
    # The checkout's own build is the optimised one, and takes several times as long.
    wheel, _ = distributions(tmp_path / "dist", CFLAGS="-O0")
    installed = Installed(tmp_path, f"trepl-torch @ {wheel.as_uri()}")
    [package] = installed.prefix.glob("lib/*/site-packages/trepl")
    assert files_in(package) == files_in(CHECKOUT / "trepl")
    assert installed.output_of("python", "-c", IS_NATIVE) == "True\n"
    run = partial(run_trepl, tmp_path, "-c", STEP, python=installed.python)
    expected = run(TREPL_NATIVE="0").stdout
    for each in runnable_here():
        assert run(TREPL_INSTRUCTION_SET=each.name).stdout == expected != ""
    installed.assert_works()
    installed.assert_has([])


def test_without_a_compiler_the_engine_passes_its_tests(without_a_compiler, tmp_path, monkeypatch):
    """The wheel goes beside a copy of the tests, which need this environment's PyTorch."""
    wheel, _ = without_a_compiler
    assert wheel.name.endswith("-py3-none-any.whl")
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path, wheel)
    for folder in ("tests", "scripts"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CC", "absent-cc")
    for name in ("CI", "TREPL_NATIVE"):  # The extension's own tests skip.
        monkeypatch.delenv(name, raising=False)
    assert subprocess.check_output([sys.executable, "-c", IS_NATIVE], text=True) == "False\n"

    limits = (f"--at-most={path}={count}" for path, count in ON_NUMPY.items())
    left_out = "not (test_compiled or test_large_indices or test_random_programs)"
    selection = ["-m", "not exhaustive and not native", "-k", left_out, *limits, *ON_NUMPY]
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *selection]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.findall(r"(\d+) passed", done.stdout)[-1]) > 0.8 * sum(ON_NUMPY.values())


@pytest.mark.parametrize("kind", ["wheel", "editable"])
def test_mypy_finds_the_types_of_a_users_program(kind, sources, tmp_path):
    source = ["--editable", CHECKOUT] if kind == "editable" else [sources["wheel"]]
    installed = Installed(tmp_path, "numpy")
    uv("pip", "install", "--python", installed.python, "--no-deps", *source, TREPL_NATIVE="0")
    shutil.copy(Path(__file__).with_name("typed_program.py"), tmp_path)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed.python]
    done = subprocess.run([*mypy, "typed_program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def files_in(package):
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts and path.suffix != ".so"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("source", "extras"), [("sdist", ["lua"]), ("git", ["dask"]), ("wheel", ["notebooks"])]
)
def test_each_source_and_each_extra(sources, source, extras, tmp_path):
    if source == "git" and not shutil.which("git"):
        pytest.skip("this test needs git")
    installed = Installed(tmp_path, f"trepl-torch[{','.join(extras)}] @ {sources[source]}")
    assert installed.output_of("python", "-c", IS_NATIVE) == f"{source != 'wheel'}\n"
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


@pytest.mark.exhaustive
@pytest.mark.parametrize("pytorch", ["2.8.0", "2.11.0"])  # For CUDA 12, and for CUDA 13.
def test_pytorchs_pins_of_nvidias_wheels_stay(pytorch, tmp_path):
    """The resolver reads only metadata, and fails if trepl needs another version of any."""
    wanted, alone, both = (tmp_path / name for name in ("wanted.in", "alone.txt", "both.txt"))
    wanted.write_text(f"torch=={pytorch}")
    resolve = "pip", "compile", "--python-version=3.12", "--python-platform=x86_64-manylinux_2_28"
    uv(*resolve, "--no-annotate", "--no-header", "-o", alone, wanted)
    uv(*resolve, "-o", both, alone, CHECKOUT / "pyproject.toml")
    assert "nvidia-cuda-nvrtc" in alone.read_text()
    assert {*alone.read_text().split()} < {*both.read_text().split()}
