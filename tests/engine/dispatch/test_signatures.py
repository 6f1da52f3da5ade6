import inspect
import subprocess
import sys

import numpy as np
import pytest

import trepl
from trepl.engine.dispatch.registry import FUNCTIONS
from trepl.engine.tensor.methods import TensorMethods


def test_help_sees_real_signatures():
    def names(function):
        return list(inspect.signature(function).parameters)

    assert names(trepl.add) == ["input", "other", "alpha", "out"]
    assert names(trepl.ones(1).add_) == ["other", "alpha"]
    assert names(trepl.topk) == ["input", "k", "dim", "largest", "sorted", "out"]
    assert "requires_grad" in names(trepl.zeros)


def test_every_operation_has_a_docstring():
    members = {**vars(TensorMethods), **FUNCTIONS}
    assert [name for name, value in members.items() if callable(value) and not value.__doc__] == []


@pytest.mark.slow
def test_the_stubs_are_current():
    pytest.importorskip("ruff")
    from scripts.write_stubs import stubs

    for path, text in stubs().items():
        assert path.read_text(encoding="utf-8") == text, "run `make stubs`"


def test_importing_needs_numpy_alone():
    program = "import sys, trepl; print(repr(trepl.ones(3) + 1), *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    unwanted = {
        "torch",
        "ml_dtypes",
        "platformdirs",
        "prompt_toolkit",
        "IPython",
        "trepl.gpu",
        "trepl.nn",
    }
    assert "numpy" in loaded and not unwanted.intersection(loaded)


@pytest.mark.parametrize("truth", [True, 1, np.True_, np.int64(1), trepl.tensor(True)])
def test_a_flag_takes_any_clear_truth_by_keyword(truth):
    assert trepl.ones(2, 3).norm(dim=0, keepdim=truth).shape == (1, 3)
