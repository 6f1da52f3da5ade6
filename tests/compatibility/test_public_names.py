"""A program that follows a release's docs keeps working: every name that they show is pinned."""

import inspect
import pickle
import re
from types import FunctionType

import pytest
import torch

import trepl
from scripts.write_public_names import LISTING, accepts_every_call, broken


@pytest.mark.slow
def test_every_pinned_name_still_works():
    assert list(broken(LISTING.read_text(encoding="utf-8").splitlines())) == []


@pytest.mark.slow
def test_a_lost_name_is_noticed():
    lost = ["trepl.nn.Nothing", "trepl.abs(x)", "trepl check --nothing", "%nothing"]
    assert len(list(broken(lost))) == len(lost)


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a=0, b=1, c=2, *, added=3: None, True),
        (lambda a, b=1, *, c=2, added: None, False),
        (lambda a, added=0, b=1, *, c=2: None, False),
        (lambda renamed, b=1, *, c=2: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, b, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, /, b=1, *, c=2: None, False),
        (lambda a, b=1: None, False),
    ],
)
def test_a_signature_may_only_grow(new, is_compatible):
    old = inspect.signature(lambda a, b=1, *, c=2: None)
    assert accepts_every_call(inspect.signature(new), old) == is_compatible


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
