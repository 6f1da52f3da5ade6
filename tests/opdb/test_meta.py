"""On the meta device, every covered operation gives PyTorch's sizes and dtypes, cold and replayed.

It may ask for values only where PyTorch's own meta device fails too.
"""

import random

import pytest
import torch
from torch.utils._pytree import tree_map

import trepl
from tests.opdb import catalogue
from tests.opdb.exceptions import ON_ERRORS, ON_SAMPLES, deviation
from tests.opdb.harness import Trial, _copied, draw_samples, tensors_in, with_note
from tests.replays import recording_at_once
from trepl.core.errors import NoValuesError, TensorError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

IN_CI = {"linalg.svd", "__getitem__", "nonzero", *random.Random(0).sample(catalogue.NAMES, 30)}
NAMES = [
    pytest.param(name, marks=() if name in IN_CI else pytest.mark.exhaustive)
    for name in catalogue.NAMES
]


def _outcome(trial, module, arguments, device):
    """The size and dtype of each result, and of each gradient."""
    args, kwargs = arguments
    with module.device(device):
        results = tensors_in(trial.form(module, *args, **kwargs), module)
    leaves = [each for each in tensors_in(arguments, module) if each.requires_grad]
    if tracked := [each for each in results if each.requires_grad]:
        ones = [module.ones_like(each) for each in tracked]
        results += module.autograd.grad(tracked, leaves, ones, materialize_grads=True)
    assert module is torch or all(each.is_meta for each in results)
    return [(tuple(each.shape), str(each.dtype)) for each in results]


def _pytorch_error_on_meta(trial):
    def moved(value):
        if not isinstance(value, torch.Tensor):
            return value
        return value.detach().to("meta").requires_grad_(value.requires_grad)

    args, kwargs = tree_map(moved, trial.arguments, is_leaf=lambda x: isinstance(x, torch.Size))
    kwargs |= {"device": "meta"} if kwargs.get("device") else {}
    try:
        _outcome(trial, torch, (args, kwargs), "meta")
    except Exception as error:
        return error
    return None


def _check(trial):
    expected = _outcome(trial, torch, _copied(trial.arguments), "cpu")
    try:
        with recording_at_once():
            for _ in range(3):  # Cold, recorded, replayed.
                assert _outcome(trial, trepl, trial.ours(), "meta") == expected
    except NoValuesError:
        if not _pytorch_error_on_meta(trial):
            raise


@pytest.mark.parametrize("name", NAMES)
def test_sizes_and_dtypes(name, pytestconfig):
    most, checked = 10**6 if pytestconfig.getoption("every_sample") else 4, 0
    for info in catalogue.variants(name):
        for dtype in {torch.float32, torch.int64} & set(info.supported_dtypes("cpu")):
            for sample in draw_samples(info, dtype, most):
                trial = Trial(info, sample, "meta")
                if not deviation(ON_SAMPLES, name, "cpu", *trial.arguments):
                    with with_note(f"{info.full_name}, {dtype}: {sample.summary()}"):
                        _check(trial)
                    checked += 1
    assert checked


@pytest.mark.exhaustive
def test_bad_input_is_refused_wherever_pytorchs_meta_device_refuses_it():
    accepted, refused = [], 0
    for info in (info for name in catalogue.NAMES for info in catalogue.variants(name)):
        for case in info.error_inputs("cpu") if info.error_inputs_func else ():
            trial = Trial(info, case.sample_input, "meta")
            has_two_devices = any(each.is_meta for each in tensors_in(trial.arguments, torch))
            if has_two_devices or deviation(ON_ERRORS, info.name, "cpu", *trial.arguments):
                continue
            try:
                _outcome(trial, trepl, trial.ours(), "meta")
            except (TensorError, AttributeError):
                refused += 1
                continue
            if _pytorch_error_on_meta(trial):
                accepted.append(f"{info.full_name}: {case.error_regex}")
    assert refused > 400 and not accepted
