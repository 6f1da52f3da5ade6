"""Every covered operation does the same when replayed as when its Python runs."""

import math
import random

import pytest
import torch

from tests.opdb import catalogue, replay_harness
from tests.opdb.test_opdb import ONE_PER_TEMPLATE
from tests.oracle import DTYPES
from trepl.core import replay
from trepl.core.view import View

pytestmark = [
    pytest.mark.native,
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore", "error:NumPy stands in"),
]


def _ends(name, dtypes, device, most):
    return [
        end
        for info in catalogue.variants(name)
        for dtype in (getattr(torch, each) for each in dtypes)
        if dtype in info.supported_dtypes("cpu")
        for end in replay_harness.check_samples(info, dtype, device, most)
    ]


def _cases():
    for name in catalogue.NAMES:
        yield name, "cpu"
        marks = () if name in ONE_PER_TEMPLATE else pytest.mark.exhaustive
        yield pytest.param(name, "cuda", marks=marks)


@pytest.mark.parametrize(("name", "device"), list(_cases()))
def test_samples(name, device, pytestconfig):
    most = math.inf if pytestconfig.getoption("every_sample") else 1
    ends = _ends(name, ["float32"], device, most) or _ends(name, ["int64"], device, most)
    assert ends and all(end.was_replayed or end.obstacles for end in ends)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", catalogue.NAMES)
def test_other_dtypes(name):
    _ends(name, [each for each in DTYPES if each != "float32"], "cpu", 2)


@pytest.mark.parametrize(
    ("device", "share"),
    [
        ("cpu", 0.15),
        pytest.param("cpu", 1, marks=pytest.mark.exhaustive),
        pytest.param("cuda", 1, marks=pytest.mark.exhaustive),
    ],
)
def test_error_inputs(device, share):
    rng = random.Random(0)
    for name in catalogue.NAMES:
        for info in catalogue.variants(name) if rng.random() < share else ():
            replay_harness.check_errors(info, device)


def test_everyday_operations_are_really_replayed():
    for name in (*ONE_PER_TEMPLATE, "cat", "__getitem__", "nn.functional.cross_entropy"):
        assert any(end.was_replayed for end in _ends(name, ["float32"], "cpu", 1)), name


def _forget_offsets(monkeypatch):
    monkeypatch.setattr(View, "offset", property(lambda view: view._offset))
    monkeypatch.setattr(replay, "read_slot", getattr)


def _forget_guards(monkeypatch):
    monkeypatch.setattr("trepl.core.replay.program.Program.guard", lambda *_: None)


def _forget_versions(monkeypatch):
    monkeypatch.setattr("trepl.core.replay.recorder.Recorder.bump_version", lambda *_: None)


@pytest.mark.parametrize(
    ("plant_fault", "name"),
    [
        (_forget_offsets, "transpose"),
        (_forget_guards, "masked_select"),
        (_forget_guards, "narrow"),
        (_forget_versions, "zero_"),
    ],
)
def test_a_faulty_recorder_is_caught(plant_fault, name, monkeypatch):
    plant_fault(monkeypatch)
    with pytest.raises(AssertionError, match="replayed: "):
        _ends(name, ["float32"], "cpu", 3)
