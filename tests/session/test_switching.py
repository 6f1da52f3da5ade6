"""`%engine` switches until that would mix trepl and PyTorch."""

import pytest

from tests.debug.sessions import FRONTS, in_script, last_line

pytestmark = pytest.mark.slow
FIND = "import importlib.util as u; print('/torch/' in u.find_spec('torch').origin)"
RULE = "UsageError: %engine: a process has one `torch`, and "


@pytest.mark.parametrize("front", ["script", pytest.param("kernel", marks=pytest.mark.exhaustive)])
def test_the_engine_switches_until_something_depends_on_it(front, tmp_path):
    (tmp_path / "library.py").write_text("from torch.nn import Linear")
    child = "__import__('subprocess').check_output([sys.executable, '-c', FIND])"
    session = {
        "import sys, torch.optim as optim": "",
        f"FIND = {FIND!r}": "",
        "kept = {'layers': [nn.ReLU()]}; x = torch.ones(1); number = 1": "",
        "%engine off": f"{RULE}trepl's objects are in kept, x: restart, or `del` those variables",
        "del kept, x": "",
        "%engine  off": "`torch` is now PyTorch. These follow: ",
        "torch.__name__, F.__name__, optim.__name__": "('torch', 'torch.nn.functional', 'torch.o",
        child: "b'True\\n'",
        "class Net(nn.Module): pass": "",
        "%engine on": f"{RULE}PyTorch's objects are in Net: restart, or `del` those variables",
        "del Net": "",
        "%engine  on": "`torch` is now trepl.",
        "import torch.utils.data as data; print(type(torch.ones(1)), data.__name__, nn.__name__)": (
            "<class 'torch.Tensor'> trepl.utils.data trepl.nn"
        ),
        f"{child}  # Again.": "b'False\\n'",
        "%engine   off": "`torch` is now PyTorch.",
        "import torch.utils.checkpoint; print(nn.ReLU()(torch.ones(1)))": "tensor([1.])",
        "import library": "",
        "%engine   on": f"{RULE}PyTorch is imported by library: restart, and switch before",
        "torch.__name__": "'torch'",
    }
    shown = FRONTS[front](tmp_path, list(session))
    for source, start in session.items():
        assert shown[source].startswith(start) and bool(shown[source].strip()) == bool(start), (
            source
        )


def test_a_library_or_a_child_on_trepl_keeps_the_engine_on(tmp_path):
    (tmp_path / "library.py").write_text("import torch")
    start = "import multiprocessing; pool = multiprocessing.get_context('fork').Pool(1)"
    statements = [start, "%engine off", "pool.terminate(); import library", "%engine  off"]
    shown = in_script(tmp_path, [*statements, "%engine on"])
    assert last_line(shown["%engine off"]).startswith(f"{RULE}child processes have trepl: restart")
    assert last_line(shown["%engine  off"]).startswith(f"{RULE}trepl is imported by library: rest")
    assert shown["%engine on"] == "`torch` is now trepl.\n"
