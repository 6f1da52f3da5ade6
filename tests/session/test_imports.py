"""One `torch` in a process: under the `trepl` command it is trepl, for all code."""

import pickle
import shutil
import subprocess
import sys

import pytest
import torch as pytorch
from packaging.version import Version

import trepl
import trepl_as_torch
from tests.fronts import environment, run_trepl
from tests.oracle import assert_same

FORMS = """\
import importlib.metadata, importlib.util, inspect, sys, timeit
import trepl
import torch
import torch.nn as nn
import torch.nn.functional
import torch.nn.utils.weight_norm
import torch.cpu.amp
import library
from torch import *
from torch import autograd
from torch.autograd import Variable
from torch.nn import functional as F

scope = {}
exec("import torch", scope)
timeit.timeit("assert torch.__name__ == 'trepl'", "import torch", number=1)
assert trepl is torch is library.torch is scope["torch"] is __import__("torch", fromlist=[])
assert nn is trepl.nn is importlib.import_module("torch.nn") is sys.modules["torch.nn"]
assert F is trepl.nn.functional is importlib.import_module(".functional", "torch.nn")
assert autograd is trepl.autograd and Variable is autograd.Variable
assert callable(nn.utils.weight_norm) and F.__spec__.name == "trepl.nn.functional"

assert importlib.util.find_spec("torch") and importlib.util.find_spec("torch.optim")
assert importlib.util.find_spec("torch.missing") is None
assert importlib.metadata.version("torch") == torch.__version__ == "2.13.0+trepl"
assert "torch" in importlib.metadata.packages_distributions()["torch"]
assert not list(importlib.metadata.distributions(path=["."]))  # As pip asks.
assert str(type(torch.ones(1))) == "<class 'torch.Tensor'>"
assert nn.Parameter.__module__ == "torch.nn.parameter"
assert torch.optim.SGD is sys.modules["torch.optim"].SGD
assert inspect.getsource(nn.Parameter).startswith("class Parameter")

assert torch.cpu.is_available() and torch.cpu.device_count() == 1
with torch.cpu.amp.autocast():
    assert (torch.ones(1, 1) @ torch.ones(1, 1)).dtype == torch.bfloat16
print("ok")
"""

LIBRARY = """\
import torch
def backbone():
    return torch.nn.Sequential(torch.nn.Linear(4, 64), torch.nn.Dropout(0.5))
def image():
    return torch.full((1, 4), 255, dtype=torch.uint8)
def noise():
    return torch.rand(3)
"""

MIXED = """\
import torch, library

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone, self.head = library.backbone(), torch.nn.Linear(64, 1)
    def forward(self, x):
        return self.head(self.backbone(x))

model, image = Model().eval(), library.image()
assert image.dtype == torch.uint8 and torch.is_tensor(image) and isinstance(image, torch.Tensor)
assert model(image / 255).item() == model(image / 255).item()
assert "backbone.0.weight" in model.state_dict() and len(list(model.parameters())) == 4
with torch.no_grad():
    assert not model.backbone(image / 255).requires_grad
torch.manual_seed(1)
first = library.noise()
torch.manual_seed(1)
assert torch.equal(first, torch.rand(3))
print("ok")
"""

CHILDREN = """\
import multiprocessing, subprocess, sys
from concurrent.futures import ProcessPoolExecutor

class Answer:
    name = None

def ask(_):
    import library
    answer = Answer()
    answer.name = library.torch.__name__
    return answer

def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True).strip()

if __name__ == "__main__":
    if sys.argv[1] == "subprocess":
        lazily = "import importlib.metadata as m, sys; m.entry_points()\\n"
        lazily += "print('trepl' in sys.modules)"
        assert python("-c", lazily) == "False"
        version = "import importlib.metadata as m; print(m.version('torch'))"
        assert python("-c", version) == "2.13.0+trepl"
        assert python("-c", "import sys, trepl; print(sys.modules['torch'] is trepl)") == "True"
        answer = Answer()
        answer.name = python("-I", "-c", "import torch.nn; print(torch.__name__)")
    elif sys.argv[1] == "loky":
        from joblib import Parallel, delayed
        [answer] = Parallel(2)([delayed(ask)(0)])
    else:
        with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
            [answer] = pool.map(ask, [0])
    print(answer.name, type(answer) is Answer)
"""

PICKLES = """\
import pickle, sys, torch
theirs = pickle.load(open("theirs.pkl", "rb"))
assert type(theirs[0]) is torch.Tensor and type(theirs[1]) is torch.nn.Parameter
assert theirs[2].note == "kept" and theirs[3:5] == [torch.int8, torch.Size([2])]
ours = [*theirs[:3], theirs[5](theirs[0].float())]
for protocol in (2, 5):
    pickle.dump(ours, open(f"{protocol}.pkl", "wb"), protocol)
    torch.save([*ours, torch.Tensor], f"{protocol}.pt", pickle_protocol=protocol)
pickle.dump([torch.Tensor, torch.nn.Parameter], open("classes.pkl", "wb"))
"""


@pytest.fixture
def library(tmp_path):
    """The settings under which an installed library can be imported."""
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/library.py").write_text(LIBRARY)
    inherited = environment(tmp_path).get("PYTHONPATH")
    return {"PYTHONPATH": ":".join(filter(None, [str(tmp_path / "site-packages"), inherited]))}


@pytest.mark.parametrize("program", [FORMS, MIXED], ids=["every form of import", "a library"])
def test_torch_is_trepl_for_all_code(program, library, tmp_path):
    (tmp_path / "main.py").write_text(program)
    done = run_trepl(tmp_path, "main.py", **library)
    assert (done.stdout, done.stderr) == ("ok\n", "")


def test_importing_trepl_leaves_torch_alone(tmp_path):
    program = "import sys, trepl.nn; print([name for name in sys.modules if 'torch' in name[:15]"
    program += " and not name.startswith('trepl.')], trepl.Tensor)"
    shown = subprocess.check_output([sys.executable, "-c", program], env=environment(tmp_path))
    assert shown == b"[] <class 'trepl.Tensor'>\n"


def test_missing_and_private_modules_are_refused_by_their_torch_name(tmp_path):
    refused = {
        "import torch.missing": "torch.missing",
        "from torch.missing.deeper import x": "torch.missing",
        "import torch.nn.missing": "torch.nn.missing",
        "import torch.engine.tensor": "torch.engine",
        "import torch.cpu.backend": "torch.cpu.backend",
        "import torch.cli": "torch.cli",
        "import torch.__main__": "torch.__main__",
        "from torch import nn, missing": "torch.missing",
        "__import__('importlib').import_module('torch.core')": "torch.core",
    }
    lines = run_trepl(tmp_path, stdin="\n".join(refused)).stdout.splitlines()
    named = [line.split(": ")[1] for line in lines if line.startswith("Hint: ")]
    assert named == [f"trepl has no {name}" for name in refused.values()]


@pytest.mark.parametrize("kind", ["fork", "spawn", "forkserver", "subprocess", "loky"])
def test_child_processes_get_the_same_torch(kind, library, tmp_path):
    (tmp_path / "main.py").write_text(CHILDREN)
    done = run_trepl(tmp_path, "main.py", kind, **library)
    assert done.stdout == "trepl True\n", done.stderr


def test_the_flag_gives_pytorch_to_a_sessions_child_and_to_its_children(tmp_path):
    find = "import importlib.util as u; print('/torch/' in u.find_spec('torch').origin, flush=True)"
    program = f"{find}; import subprocess, sys; subprocess.run([sys.executable, '-c', {find!r}])"
    done = run_trepl(tmp_path, "--pytorch", "-c", program, TREPL_AS_TORCH="1")
    assert (done.stdout, done.stderr) == ("True\nTrue\n", "")


def test_pickles_pass_between_pytorch_a_session_and_a_plain_program(tmp_path):
    noted, layer = pytorch.ones(2, dtype=pytorch.bfloat16), pytorch.nn.Linear(2, 1)
    noted.note = "kept"
    tensors = [pytorch.arange(6).view(2, 3).T[1:], layer.weight, noted]
    (tmp_path / "theirs.pkl").write_bytes(
        pickle.dumps([*tensors, pytorch.int8, pytorch.Size([2]), layer])
    )
    done = run_trepl(tmp_path, "-c", PICKLES)
    assert done.stderr == ""
    expected = [*tensors, layer(tensors[0].float())]
    for protocol in (2, 5):
        ours = pickle.loads((tmp_path / f"{protocol}.pkl").read_bytes())
        assert type(ours[1]) is trepl.nn.Parameter
        assert_same(ours, expected)
        *ours, kind = trepl.load(tmp_path / f"{protocol}.pt", weights_only=False)
        *theirs, their_kind = pytorch.load(tmp_path / f"{protocol}.pt", weights_only=False)
        assert (kind, their_kind) == (trepl.Tensor, pytorch.Tensor)
        assert_same(ours, theirs)
    assert pickle.loads((tmp_path / "classes.pkl").read_bytes()) == [
        trepl.Tensor,
        trepl.nn.Parameter,
    ]


@pytest.mark.parametrize("relation", ["==", "!=", "<", "<=", ">", ">="])
def test_the_version_compares_as_pytorchs_does(relation):
    ours = trepl.__version__
    theirs = pytorch.torch_version.TorchVersion(str(ours))
    assert Version(ours).base_version == Version(pytorch.__version__).base_version
    for other in ("2.9", "2.13.0", "2.13.0+trepl", "10", "parrot", (2, 9), (2, 13, 1), [3]):
        compare = f"version {relation} {other!r}"
        assert eval(compare, {"version": ours}) is eval(compare, {"version": theirs}), compare
    assert ours > Version("2.9") and {ours: 1}["2.13.0+trepl"] == 1


def test_folders_that_git_leaves_behind_hide_no_module(tmp_path):
    for package in (trepl, trepl_as_torch):
        shutil.copytree(package.__path__[0], tmp_path / package.__name__)
    for gone in ("nn", "torch/nn/parallel"):
        (tmp_path / "trepl" / gone / "__pycache__").mkdir(parents=True, exist_ok=True)
    program = "from torch.nn.parallel import DataParallel as d; import torch; print(torch.__file__)"
    result = run_trepl(tmp_path, "-c", program, PYTHONPATH=str(tmp_path))
    assert result.stdout.startswith(str(tmp_path)), result.stderr
