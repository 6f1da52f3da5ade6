"""One operation on op_db's samples, recorded on some values and replayed on others."""

import contextlib
import math
import random
from typing import NamedTuple

import numpy as np
import torch

import trepl
from tests import replays
from tests.opdb import catalogue
from tests.opdb.harness import draw_samples, tensors_in, with_note
from tests.oracle import to_trepl
from trepl.core import replay
from trepl.core.errors import TensorError
from trepl.core.view import View
from trepl.engine.tensor import primitives, wrap
from trepl.engine.tensor.backends import backend_for

_SLACK = 64  # Bytes to spare in each storage, whose size is in the key.
_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 1e-3, 1e30, math.inf, math.nan)


def _shuffled(array, rng):
    return rng.permutation(array)


def _with_one(value):
    def change(array, rng):
        array = array.copy()
        array[rng.integers(len(array))] = np.array(value).astype(array.dtype)
        return array

    return change


# The first two keep a sample valid, as a rule. The others flip guards.
_ELEMENTS = {
    "same": lambda array, rng: array,
    "shuffled": _shuffled,
    "zeros": lambda array, rng: np.zeros_like(array),
    "ones": lambda array, rng: np.ones_like(array),
    "a zero": _with_one(0),
    "a negative": _with_one(-1),
    "a large one": _with_one(100),
    "a NaN": lambda array, rng: _with_one(-100 if array.dtype.kind in "iub" else np.nan)(
        array, rng
    ),
}


class Variation(NamedTuple):
    """Other values for a sample, of the same shapes, strides and dtypes."""

    elements: str
    changes_numbers: bool
    seed: int


class End(NamedTuple):
    """Whether a sample's second call ran no definition, or else why not."""

    was_replayed: bool
    obstacles: list[str]


def _variations(rng, has_numbers):
    """Any kind of values may be the recorded one."""
    hostile = rng.sample(list(_ELEMENTS)[2:], 2)
    kinds = rng.sample(["same", "same", "shuffled", *hostile], 5)
    plan = [(kind, False) for kind in kinds] + [("same", True)] * (4 * has_numbers)
    return [Variation(*each, rng.getrandbits(32)) for each in plan]


def _mapped(function, value):
    if type(value) in (list, tuple):
        return type(value)(_mapped(function, item) for item in value)
    if type(value) is dict:
        return {name: _mapped(function, item) for name, item in value.items()}
    if type(value) is slice:
        return slice(*_mapped(function, (value.start, value.stop, value.step)))
    return function(value)


class Case:
    """One sample on one device."""

    def __init__(self, info, sample, device):
        self.info, self.device, self.backend = info, device, backend_for(device)
        self.with_elements = "empty" not in info.name and "resize" not in info.name
        self.arguments = to_trepl(([sample.input, *sample.args], dict(sample.kwargs)), "cpu")
        kinds = set()
        _mapped(lambda value: kinds.add(type(value)), self.arguments)
        self.has_numbers = bool(kinds & {int, float})

    def varied(self, variation):
        rng, made = np.random.default_rng(variation.seed), {}

        def moved(view):
            """The storage's new content, and by how many bytes it has moved."""
            raw = primitives.to_host(primitives.bytes_of(view.storage))
            if len(raw) and not len(raw) % view.dtype.itemsize:
                kind = variation.elements if rng.random() < 0.7 else "same"
                raw = _ELEMENTS[kind](raw.view(view.dtype._numpy), rng).view(np.uint8)
            shift = 8 * int(rng.integers(_SLACK // 8))
            padded = np.zeros(len(raw) + _SLACK, np.uint8)
            padded[shift : shift + len(raw)] = raw
            return primitives.from_host(padded, trepl.uint8, self.backend).storage, shift

        def vary(value):
            if isinstance(value, trepl.Tensor):
                if id(value) not in made:
                    view = value._view
                    if view.storage not in made:
                        made[view.storage] = moved(view)
                    storage, shift = made[view.storage]
                    offset = view.offset + shift // view.dtype.itemsize
                    tensor = wrap(View(storage, view.dtype, view.shape, view.strides, offset))
                    made[id(value)] = tensor.requires_grad_(value.requires_grad)
                return made[id(value)]
            if isinstance(value, trepl.device) or (type(value) is str and value == "cpu"):
                return trepl.device(self.device)
            if variation.changes_numbers and type(value) is float:
                return value * rng.random() if rng.random() < 0.6 else float(rng.choice(_FLOATS))
            if variation.changes_numbers and type(value) is int and rng.random() < 0.6:
                return value + int(rng.integers(-2, 3))
            return value

        arguments = _mapped(vary, self.arguments)
        trepl.manual_seed(variation.seed)
        return arguments

    def forms(self):
        info = self.info
        main = catalogue.main_form(info.full_name, info.name)
        forms = {"main": main, **catalogue.other_forms(info)}
        for label, form in catalogue.in_place_forms(info).items():
            forms[f"in place, {label}"] = _on_no_leaf(form)
        if self.arguments[1] or len(self.arguments[0]) > 2:
            forms = {label: form for label, form in forms.items() if "operator" not in label}
        if info.supports_out and not any(
            each.requires_grad for each in tensors_in(self.arguments, trepl)
        ):
            args, kwargs = self.varied(Variation("same", False, 0))
            with contextlib.suppress(TensorError), trepl.device(self.device):
                if tensors_in(model := main(trepl, *args, **kwargs), trepl):
                    forms["out="] = _with_out(main, model)
        return forms

    def check(self, form, rng):
        order, variations = rng.choice((1, 2)), _variations(rng, self.has_numbers)
        with trepl.device(self.device), replays.recording_at_once():
            end = self._record(form, variations[0])
            for number, variation in enumerate(variations[1:], 1):
                with with_note(f"call {number} of {variations}"):
                    self._compare(form, order, variation)
        return end

    def _record(self, form, variation):
        """Call it twice on the same values."""
        with replay.suspended():
            first, second = self.varied(variation), self.varied(variation)
        try:
            with replays.refusals() as obstacles:
                form(trepl, *first[0], **first[1])
            trepl.manual_seed(variation.seed)
            with replays.definitions_entered() as names:
                form(trepl, *second[0], **second[1])
        except (TensorError, TypeError, AttributeError) as error:
            return End(False, [f"it raises {error!r}"])
        return End(not names, obstacles)

    def _compare(self, form, order, variation):
        forwards = []

        def run(args, kwargs):
            result = form(trepl, *args, **kwargs)
            forwards.append(replays.snapshot((result, args, kwargs), self.with_elements))
            grads = _derivatives(result, tensors_in((args, kwargs), trepl), order)
            with replay.suspended():
                return result, grads, trepl.rand(1)  # It shows how far the generator has moved.

        replays.assert_as_defined(run, lambda: self.varied(variation), self.with_elements)
        if forwards:
            replays.assert_identical(forwards[1], forwards[0])


def _on_no_leaf(form):
    return lambda module, input, *args, **kwargs: form(
        module, input.clone() if input._node else input, *args, **kwargs
    )


def _with_out(form, model):
    """`out` has the sizes of the result `model`."""

    def run(module, *args, **kwargs):
        outs = [each.new_zeros(each.shape) for each in tensors_in(model, trepl)]
        return form(
            module, *args, **kwargs, out=tuple(outs) if isinstance(model, tuple) else outs[0]
        )

    return run


def _derivatives(result, inputs, order):
    """The first through `grad`, if there is a second; the last through `backward`."""
    leaves, grads = [each for each in inputs if each.requires_grad], ()
    for remaining in reversed(range(order)):
        results = [each for each in tensors_in(grads or result, trepl) if each.requires_grad]
        if not results:
            break
        with replay.suspended():
            seeds = [trepl.rand(each.shape, device=each.device).to(each.dtype) for each in results]
        if remaining:
            grads = trepl.autograd.grad(results, leaves, seeds, None, True, allow_unused=True)
        else:
            trepl.autograd.backward(results, seeds)
    return grads


def check_samples(info, dtype, device, most=math.inf):
    """With `most`, that many samples without gradients and with, each in one of its forms."""
    rng, ends = random.Random(f"{info.full_name} {dtype}"), []
    for number, sample in enumerate(draw_samples(info, dtype, most)):
        with replay.suspended():
            case = Case(info, sample, device)
            forms = list(case.forms().items())
        for label, form in forms if most == math.inf else [rng.choice(forms)]:
            with with_note(f"{info.full_name}, {label}, sample {number}: {sample.summary()}"):
                ends.append(case.check(form, rng))
    return ends


def check_errors(info, device):
    rng = random.Random(info.full_name)
    for number, error in enumerate(info.error_inputs("cpu") if info.error_inputs_func else ()):
        sample = error.sample_input
        if any(
            each.is_meta for each in tensors_in((sample.input, sample.args, sample.kwargs), torch)
        ):
            continue
        try:
            with replay.suspended():
                case = Case(info, sample, device)
        except (TensorError, AttributeError):
            continue  # trepl cannot even make its arguments: complex ones, or of 65 dimensions.
        with with_note(f"{info.full_name}, error {number}: {error.error_regex}"):
            case.check(catalogue.main_form(info.full_name, info.name), rng)
