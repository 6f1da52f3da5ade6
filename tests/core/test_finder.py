"""Everything imports, prints and pickles under its public path, wherever its file is."""

import importlib
import importlib.util
import inspect
import io
import pickle
import pickletools
import subprocess
import sys
import zipfile
from pathlib import Path
from types import FunctionType

import pytest

import trepl
from tests.compatibility import archives, catalogue
from tests.compatibility.write import public_paths
from tests.fronts import run_trepl
from trepl import nn
from trepl.core.moved_names import MOVED

TESTS = Path(__file__).parents[1]
INTERNAL = {"core", "cpu", "display", "engine", "formats", "gpu", "session", "torch"}


def is_internal(module):
    """Checkpoints say `torch` for `trepl`. A private module is allowed if PyTorch has it too."""
    package, *parts = module.split(".")
    if package not in ("trepl", "torch") or not parts:
        return False
    if any(part.startswith("_") for part in parts):
        folder = Path(importlib.util.find_spec("torch").origin).parent.joinpath(*parts)
        return not (folder.is_dir() or folder.with_suffix(".py").exists())
    return parts[0] in INTERNAL or (parts[0] == "debug" and len(parts) > 1)


def modules_in_pickle(value):
    modules = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(value))).load()
    return modules


def modules_in_checkpoint(value):
    with zipfile.ZipFile(io.BytesIO(archives.WRITERS["pt"](value))) as archive:
        instructions = pickletools.genops(archive.read("archive/data.pkl"))
    return {argument.split()[0] for code, argument, _ in instructions if code.name == "GLOBAL"}


MODULES_IN = {"pickle": modules_in_pickle, "pt": modules_in_checkpoint}


def test_public_classes_and_functions_name_a_public_module():
    values = {path: catalogue.resolve(path) for path in public_paths()}
    modules = {
        path: value.__module__
        for path, value in values.items()
        if isinstance(value, type | FunctionType)
    }
    assert len(modules) > 1000
    assert {path: module for path, module in modules.items() if is_internal(module)} == {}


@pytest.mark.parametrize("format", MODULES_IN)
def test_stored_objects_name_only_public_modules(format):
    fixtures = archives.read(TESTS / "compatibility" / "5f0f237" / "objects.tar.xz")
    found = {
        module: fixture["name"]
        for fixture in fixtures
        if format in fixture["files"]
        for module in MODULES_IN[format](catalogue.evaluate(fixture["name"]))
    }
    assert any(module.endswith(".nn.modules.linear") for module in found)
    assert {module: name for module, name in found.items() if is_internal(module)} == {}


def test_a_class_is_named_for_its_file_and_a_function_for_its_package():
    assert repr(nn.ReLU) == "<class 'trepl.nn.modules.activation.ReLU'>"
    assert inspect.getsource(nn.ReLU).startswith("class ReLU(")
    assert nn.functional.dropout.__module__ == "trepl.nn.functional"
    assert trepl.manual_seed.__module__ == "trepl"


@pytest.mark.parametrize("first", ["trepl.nn", "trepl.torch.nn.functional", "torch.nn.functional"])
def test_a_module_is_the_same_under_each_name(tmp_path, first):
    (tmp_path / "main.py").write_text(f"""\
import {first}
import trepl.nn as public, trepl.torch.nn as real, torch.nn as session
import trepl.nn.functional as F
from trepl.torch.nn import functional
print(public is real is session, F is functional, real.__name__, F.__spec__.name)
""")
    done = run_trepl(tmp_path, "main.py")
    assert (done.stdout, done.stderr) == ("True True trepl.nn trepl.nn.functional\n", "")


THREADS = """\
import importlib, sys, threading
from concurrent.futures import ThreadPoolExecutor
import trepl

ways = [
    lambda: importlib.import_module("trepl.nn"),
    lambda: importlib.import_module("trepl.torch.nn"),
    lambda: trepl.nn,
] * 2
start = threading.Barrier(len(ways))

def use(way):
    start.wait()
    module = way()
    return module, module.Linear

sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(len(ways)) as pool:
    [(module, layer)] = set(pool.map(use, ways))
print(module.__spec__.name, layer.__module__)
"""


def test_threads_that_import_together_get_one_whole_module():
    output = subprocess.check_output([sys.executable, "-c", THREADS], text=True, timeout=100)
    assert output == "trepl.nn trepl.nn.modules.linear\n"


@pytest.mark.parametrize("name", ["trepl.absent", "trepl.nn.absent", "trepl.torch.nn.absent"])
def test_a_missing_submodule_is_not_found(name):
    with pytest.raises(ModuleNotFoundError) as caught:
        importlib.import_module(name)
    assert caught.value.name == name


@pytest.mark.parametrize("name", ["autograd.gradcheck", "multiprocessing.spawn"])
def test_importing_a_module_does_not_hide_the_function_of_its_name(name):
    program = f"import trepl.{name}; print(type(trepl.{name}).__name__)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "function\n"


def test_a_module_can_be_reloaded():
    module = trepl.compiler
    before = module.compile
    assert importlib.reload(module) is module
    assert module.compile is not before
    assert module.compile.__module__ == "trepl.compiler"


def test_no_moved_name_hides_a_module_that_exists():
    package = Path(trepl.__file__).parent
    paths = [
        root.joinpath(*old.split(".")[1:])
        for old in MOVED
        if ":" not in old
        for root in (package, package / "torch")
    ]
    files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
    assert [file for file in files if file.exists()] == []
