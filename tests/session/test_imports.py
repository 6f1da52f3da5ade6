import pytest

from tests.fronts import run_trepl

FORMS = """\
import importlib, pickle, sys, timeit
import trepl
import torch
import torch.nn as nn
import torch.nn.functional
import helper
from torch import *
from torch import autograd
from torch.autograd import Variable
from torch.nn import functional as F

def inside():
    import torch
    return torch

scope = {}
exec("import torch", scope)
timeit.timeit("assert torch.__name__ == 'trepl'", "import torch", number=1)
assert trepl is torch is helper.torch is inside() is scope["torch"] is __import__("torch")
assert nn is trepl.nn is importlib.import_module("torch.nn")
assert F is trepl.nn.functional is importlib.import_module(".functional", "torch.nn")
assert autograd is trepl.autograd and Variable is autograd.Variable
assert "torch" not in sys.modules
print("ok")
"""

CHILDREN = """\
import multiprocessing, sys
import torch

class Answer:
    name = None

def ask(_):
    answer = Answer()
    answer.name = torch.__name__
    return answer

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        [answer] = pool.map(ask, [0])
    print(answer.name, type(answer) is Answer)
"""


def test_every_form_of_import_gives_trepl_to_the_user(tmp_path):
    (tmp_path / "helper.py").write_text("import torch")
    (tmp_path / "main.py").write_text(FORMS)
    done = run_trepl(tmp_path, "main.py")
    assert (done.stdout, done.stderr) == ("ok\n", "")


def test_a_library_installed_in_the_users_folder_gets_pytorch(tmp_path):
    installed = tmp_path / ".venv/lib/python3/site-packages"
    installed.mkdir(parents=True)
    (installed / "library.py").write_text(
        "import importlib, torch\n"
        "assert importlib.import_module('torch') is torch\n"
        "exec('import torch as generated', scope := {})\n"
        "assert scope['generated'] is torch\n"
    )
    (tmp_path / "main.py").write_text(
        f"import pickle, sys; sys.path.append({str(installed)!r})\n"
        "import library, torch\n"
        "theirs = pickle.loads(pickle.dumps(library.torch.ones(2)))\n"
        "print(torch.__name__, library.torch.__name__, repr(theirs))\n"
    )
    done = run_trepl(tmp_path, "main.py")
    assert done.stdout == "trepl torch tensor([1., 1.])\n", done.stderr


def test_missing_and_private_modules_are_refused_by_their_torch_name(tmp_path):
    refused = {
        "import torch.missing": "torch.missing",
        "from torch.missing.deeper import x": "torch.missing.deeper",
        "import torch.nn.missing": "torch.nn.missing",
        "import torch.engine.tensor": "torch.engine.tensor",
        "import torch.cli": "torch.cli",
        "import torch.__main__": "torch.__main__",
        "from torch import nn, missing": "torch.missing",
        "from torch import session": "torch.session",
        "__import__('importlib').import_module('torch.core')": "torch.core",
    }
    reason = "it is misspelt, or a part of PyTorch that trepl lacks"
    lines = run_trepl(tmp_path, stdin="\n".join(refused)).stdout.splitlines()
    assert [line for line in lines if line.startswith("ModuleNotFoundError")] == [
        f"ModuleNotFoundError: trepl has no {name}: {reason}" for name in refused.values()
    ]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_child_processes_get_the_same_torch(method, tmp_path):
    (tmp_path / "main.py").write_text(CHILDREN)
    done = run_trepl(tmp_path, "main.py", method)
    assert done.stdout == "trepl True\n", done.stderr
