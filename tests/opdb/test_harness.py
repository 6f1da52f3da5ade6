"""The harness must notice each kind of fault that it is there to find."""

import pytest
import torch

import trepl
from tests.opdb import catalogue, harness

pytestmark = pytest.mark.slow

FAULTS = {
    "value": lambda x, **out: x.sin() * 1.001,
    "dtype": lambda x, **out: x.sin().double(),
    "shape": lambda x, **out: x.sin().unsqueeze(0),
    "gradient": lambda x, **out: x.sin() + 0.01 * (x - x.detach()),
    "no gradient": lambda x, **out: x.sin().detach(),
    "strides": lambda x, **out: x.as_strided(x.shape, x.contiguous().stride()).sin(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(monkeypatch, fault):
    monkeypatch.setattr(harness.Trial, "check_other_forms", lambda self: None)
    (info,) = catalogue.variants("sin")
    assert harness.check_samples(info, torch.float32, "cpu")
    monkeypatch.setattr(trepl, "sin", FAULTS[fault])
    with pytest.raises(AssertionError):
        harness.check_samples(info, torch.float32, "cpu")


def test_a_wrong_in_place_form_is_found(monkeypatch):
    monkeypatch.setattr(trepl.Tensor, "sin_", lambda x: x.cos_())
    with pytest.raises(AssertionError):
        harness.check_samples(catalogue.variants("sin")[0], torch.float32, "cpu")


def test_a_missing_error_is_found(monkeypatch):
    monkeypatch.setattr(trepl, "dot", lambda *operands: 0)
    with pytest.raises(pytest.fail.Exception):
        harness.check_errors(catalogue.variants("dot")[0], "cpu")
