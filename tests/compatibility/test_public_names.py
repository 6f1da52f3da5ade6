"""Public names are for ever, so none comes, goes or changes by accident."""

import difflib
import pickle
import re
import subprocess
import sys
from types import FunctionType

import pytest
import torch

import trepl
from scripts.write_public_names import LISTING


@pytest.mark.slow
def test_the_public_names_are_the_listed_ones():
    # In a new process, since other tests import private modules and so bind them in their packages.
    program = "from scripts.write_public_names import listing; print(listing(), end='')"
    found = subprocess.check_output(
        [sys.executable, "-c", program], cwd=LISTING.parents[1], text=True
    )
    listed = LISTING.read_text(encoding="utf-8")
    changes = "\n".join(difflib.unified_diff(listed.splitlines(), found.splitlines(), n=0))
    assert not changes, f"if this is meant, run `make names`:\n{changes}"


@pytest.mark.parametrize(
    "owner", [trepl, trepl.Tensor, trepl.nn.functional, trepl.nn.init, trepl.linalg, trepl.special]
)
def test_functions_pickle_by_name(owner):
    """A module that keeps `torch.tanh` as an attribute can be saved, or sent to a worker."""
    members = (getattr(owner, name) for name in dir(owner) if not name.startswith("_"))
    for function in (each for each in members if isinstance(each, FunctionType)):
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(("ours", "theirs"), [(trepl, torch), (trepl.Tensor, torch.Tensor)])
def test_few_names_are_not_pytorchs(ours, theirs):
    """A program that uses another would not run on PyTorch."""
    own = re.compile(r"_.*|[cC]uda[A-Z]\w+|\w+Error|debug|fuse|show|(un)?load_ipython_extension")
    assert [name for name in dir(ours) if not (hasattr(theirs, name) or own.fullmatch(name))] == []
