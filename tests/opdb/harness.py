"""One operation on op_db's samples: values, dtype, shape, every form, gradients and errors."""

import contextlib
import math
import random
import re

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map

import trepl
from tests.opdb import catalogue
from tests.opdb.exceptions import ON_ERRORS, ON_SAMPLES, deviation
from tests.oracle import TOLERANCES, assert_same, to_torch, to_trepl
from trepl.core.errors import TensorError


def tensors_in(value, module):
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [tensor for item in items for tensor in tensors_in(item, module)]
    return [value] if isinstance(value, module.Tensor) else []


def _copied(arguments, widen=False):
    """Fresh leaves on fresh storage; with `widen`, in float64."""

    def copy(value):
        if widen and isinstance(value, torch.dtype) and value.is_floating_point:
            return torch.float64
        if not isinstance(value, torch.Tensor):
            return value
        whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage())
        whole = whole.to(
            torch.float64 if widen and value.is_floating_point() else value.dtype, copy=True
        )
        view = whole.as_strided(value.shape, value.stride(), value.storage_offset())
        return view.detach().requires_grad_(value.requires_grad)

    return tree_map(copy, arguments, is_leaf=lambda value: isinstance(value, torch.Size))


def _grad_output(tensor):
    """A gradient for a result: exact in every float type, and unlike from element to element."""
    values = (torch.arange(tensor.numel()) * 5 % 13 - 4) / 8
    return values.view(tuple(tensor.shape))


def _seed(module):
    """PyTorch's `manual_seed` formats the stack three times, for GPUs that it does not have."""
    (torch.default_generator if module is torch else module).manual_seed(0)


class Trial:
    """One sample of one operation, on one device."""

    def __init__(self, info, sample, device):
        self.info, self.device = info, device
        self.form = catalogue.main_form(info.full_name, info.name)
        self.arguments = [sample.input, *sample.args], dict(sample.kwargs)
        self.broadcasts_input = sample.broadcasts_input

    def ours(self):
        return to_trepl(self.arguments, self.device)

    def outcome(self, module, arguments, form=None):
        """The result, and the gradient at each input that requires one."""
        args, kwargs = arguments
        place = self.device if module is trepl else "cpu"
        _seed(module)
        with module.device(place) if module is trepl else contextlib.nullcontext():
            result = (form or self.form)(module, *args, **kwargs)
        fields = getattr(result, "_fields", None) or getattr(result, "__match_args__", None)
        if self.info.name in catalogue.CANONICALIZERS:
            result = catalogue.CANONICALIZERS[self.info.name](result, args, kwargs)
        leaves = [each for each in tensors_in(arguments, module) if each.requires_grad]
        results = [each for each in tensors_in(result, module) if each.requires_grad]
        if module is trepl:
            assert all(each.device.type == place for each in tensors_in(result, module))
        if not results:
            return fields, result, [leaf.new_zeros(leaf.shape) for leaf in leaves]
        grad_outputs = [
            module.tensor(_grad_output(each).numpy(), device=place).to(each.dtype)
            for each in results
        ]
        return (
            fields,
            result,
            module.autograd.grad(results, leaves, grad_outputs, materialize_grads=True),
        )

    def check(self, actual):
        """Equal to PyTorch's; or, where rounding adds up, as near to float64 as PyTorch is."""
        expected = self.outcome(torch, _copied(self.arguments))
        try:
            assert_same(actual, expected)
        except AssertionError as mismatch:
            exact = self.outcome(torch, _copied(self.arguments, widen=True))
            if not _as_accurate(actual, expected, exact):
                raise mismatch from None

    def check_main_form(self):
        self.check(self.outcome(trepl, self.ours()))

    def check_other_forms(self):
        wanted = self.outcome(trepl, self.ours())
        for label, form in catalogue.other_forms(self.info).items():
            if self._pytorch_takes(form):
                with with_note(label):
                    _assert_alike(self.outcome(trepl, self.ours(), form), wanted)
        for label, form in catalogue.in_place_forms(self.info).items():
            if self._pytorch_takes(_on_a_copy(form)) and not self.broadcasts_input:
                with with_note(label):
                    self._check_in_place(_on_a_copy(form))
        if self.info.supports_out and not any(
            each.requires_grad for each in tensors_in(self.arguments, torch)
        ):
            with with_note("out="):
                self._check_out()

    def _pytorch_takes(self, form):
        try:
            self.outcome(torch, _copied(self.arguments), form)
        except (RuntimeError, TypeError, AttributeError, IndexError, ValueError):
            return False
        return True

    def _check_in_place(self, form):
        main, self.form = self.form, form
        try:
            self.check_main_form()
        finally:
            self.form = main

    def _check_out(self):
        args, kwargs = self.ours()
        with trepl.device(self.device):
            wanted = self.form(trepl, *args, **kwargs)
        outs = [each.new_empty(0) for each in tensors_in(wanted, trepl)]
        if outs and self._pytorch_takes(
            _with_out(self.form, to_torch(outs), isinstance(wanted, tuple))
        ):
            args, kwargs = self.ours()
            result = _with_out(self.form, outs, isinstance(wanted, tuple))(trepl, *args, **kwargs)
            assert list(map(id, tensors_in(result, trepl))) == list(map(id, outs))
            _assert_alike(result, wanted)


def _with_out(form, outs, several):
    out = tuple(outs) if several else outs[0]
    return lambda module, *args, **kwargs: form(module, *args, **kwargs, out=out)


def _on_a_copy(form):
    def run(module, input, *args, **kwargs):
        target = input.clone()
        assert form(module, target, *args, **kwargs) is target
        return target

    return run


def _assert_alike(actual, wanted):
    assert_same(actual, to_torch(wanted))


def _as_accurate(actual, expected, exact):
    ours, theirs, truth = (tree_leaves(each) for each in (to_torch(actual), expected, exact))
    if not len(ours) == len(theirs) == len(truth):
        return False
    for own, other, true in zip(ours, theirs, truth, strict=True):
        if not isinstance(other, torch.Tensor):
            if own != other:
                return False
        elif (own.shape, own.dtype) != (other.shape, other.dtype):
            return False
        elif not own.is_floating_point():
            if not ((own == other) | (own == true)).all():
                return False
        elif own.numel():
            rtol, atol = TOLERANCES[own.dtype]
            own, other, true = (each.detach().double() for each in (own, other, true))
            slack = 4 * (other - true).abs().nan_to_num(0, 0).max().item()
            near_truth = torch.isclose(own, true, rtol, atol + slack, equal_nan=True)
            if not (near_truth | torch.isclose(own, other, rtol, atol, equal_nan=True)).all():
                return False
    return True


@contextlib.contextmanager
def with_note(note):
    try:
        yield
    except BaseException as error:
        error.add_note(note)
        raise


def draw_samples(info, dtype, most):
    differentiable = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
    for requires_grad in (False, True) if differentiable and dtype.is_floating_point else (False,):
        _seed(torch)
        every = list(info.sample_inputs("cpu", dtype, requires_grad=requires_grad, set_seed=False))
        chosen = random.Random(f"{dtype} {requires_grad}").sample(every, min(len(every), most))
        yield from every if most >= len(every) else chosen


def check_samples(info, dtype, device, most=math.inf):
    """Return how many samples agreed. With `most`, each dtype takes another choice of them."""
    agreed = 0
    for number, sample in enumerate(draw_samples(info, dtype, most)):
        trial = Trial(info, sample, device)
        with with_note(f"{info.full_name}, {dtype}, sample {number}: {sample.summary()}"):
            if known := deviation(ON_SAMPLES, info.name, device, *trial.arguments):
                if known.refused_with:
                    with pytest.raises(Exception, match=re.escape(known.refused_with)):
                        trial.check_main_form()
                continue
            trial.check_main_form()
            trial.check_other_forms()
            if info.name != "as_strided":  # Its samples describe one particular storage.
                with with_note("not contiguous"):
                    Trial(info, sample.noncontiguous(), device).check_main_form()
        agreed += 1
    return agreed


def check_errors(info, device):
    """Return how many of op_db's error inputs were refused, each with one of trepl's own errors."""
    refused = 0
    for number, case in enumerate(info.error_inputs("cpu") if info.error_inputs_func else ()):
        trial = Trial(info, case.sample_input, device)
        if deviation(ON_ERRORS, info.name, device, *trial.arguments):
            continue
        if any(each.is_meta for each in tensors_in(trial.arguments, torch)):
            continue  # A meta tensor, which op_db uses as a second device, has no values.
        with (
            with_note(f"{info.full_name}, error {number}: {case.error_regex}"),
            trepl.device(device),
            pytest.raises((TensorError, AttributeError), match=r"^[\w.]+: |not supported"),
        ):
            args, kwargs = trial.ours()
            trial.form(trepl, *args, **kwargs)
        refused += 1
    return refused
