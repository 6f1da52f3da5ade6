"""`trepl --pytorch`. One session serves, since importing PyTorch is slow."""

import pytest

from tests.fronts import Terminal

pytestmark = pytest.mark.slow


def test_torch_is_pytorch_with_the_typed_display(tmp_path):
    with Terminal(tmp_path, "--pytorch", size=(100, 120)) as terminal:
        assert "PyTorch's" in terminal.text
        assert terminal.run("x = torch.ones(2); x") == " 1\n 1\n[torch.FloatTensor of size 2]\n\n"
        real = "import torch as real, numpy as np; real is torch, torch.__name__, F.__name__"
        assert terminal.run(real) == "(True, 'torch', 'torch.nn.functional')\n"
        assert terminal.run("a = np.arange(3); a").endswith("[numpy.int64 array of size 3]\n\n")
        assert "\n  'weight': torch.FloatTensor of size 2x9,\n" in terminal.run(
            "nn.Linear(9, 2).state_dict()"
        )
        assert "  torch.complex64 tensor of size 2,\n" in terminal.run("[x * 1j]")

        report = terminal.run("x + torch.from_numpy(a)")
        assert "x: torch.FloatTensor of size 2" in report
        assert "a: numpy.int64 array of size 3" in report

        terminal.type("x.sum(")  # It is written in C, and has no signature.
        terminal.wait_until(lambda: terminal.hint.startswith("sum(dim=None, keepdim=False"))
