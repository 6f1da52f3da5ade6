"""Guards and refusals, and what a replayed call shows of itself: lines, paths and warnings."""

import ast
import gc
import math
import signal
import warnings
from pathlib import Path

import pytest
from trepl.nn import functional as F

import trepl
from tests import replays
from trepl import nn
from trepl.core import replay
from trepl.core.errors import TensorError
from trepl.core.view import read_element

pytestmark = pytest.mark.native


def _each_as_defined(call, *arguments):
    for make in arguments:
        replays.assert_as_defined(call, make)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.item(),
        lambda x: (bool(x), float(x), 1 in x),
        lambda x: int(x),
        lambda x: [7, 8, 9][x.long()],
        lambda x: trepl.arange(3.0)[x.long()],
        lambda x: trepl.arange(3.0).index_select(0, x.long()[None]),
        lambda x: trepl.arange(3.0).index_fill_(0, x.long()[None], x),
        lambda x: trepl.arange(3).floor_divide_(x.long()),
        lambda x: trepl.arange(3.0)[trepl.arange(3.0) > x],
        lambda x: trepl.arange(3.0).repeat_interleave(x.clamp(-1, 5).long()),
        lambda x: trepl.arange(x.clamp(-1, 5)),
        lambda x: trepl.linspace(x, 1, 3),
        lambda x: trepl.full((2,), x),
        lambda x: trepl.tensor([x, x]),
        lambda x: trepl.zeros(x.clamp(-1, 5).long()),
        lambda x: trepl.ones(2).add(trepl.ones(2), alpha=x),
        lambda x: trepl.ones(2, dtype=trepl.int8).fill_(x),
        lambda x: trepl.ones(2, dtype=trepl.int8).masked_fill_(trepl.tensor([True, False]), x),
        lambda x: trepl.ones(2, requires_grad=True).pow(x).sum().backward(),
        lambda x: F.one_hot(x.clamp(-1, 5).long()),
        lambda x: F.cross_entropy(trepl.eye(3)[:1], x.long()[None], ignore_index=2),
    ],
)
def test_a_result_that_depends_on_an_element_follows_it(call):
    values = [1.0, 2.0, 0.0, -0.0, -1.0, 1.0, 0.5, 3.0, 300.0, math.inf, math.nan, 2.0, 1.0]
    for order in (values, values[::-1]):
        with replays.recording_at_once():
            _each_as_defined(call, *(lambda each=each: [trepl.tensor(each)] for each in order))


def test_a_failed_guard_leaves_no_write_and_no_draw_behind():
    def write_then_branch(x):
        x.add_(trepl.rand(()))
        return x * 2 if read_element(x._view) > 1 else x

    def operand(value):
        trepl.manual_seed(0)
        return [trepl.tensor(value)]

    door = replay.door(write_then_branch)
    with replays.refusals() as reasons:
        _each_as_defined(door, *(lambda each=each: operand(each) for each in (0.0, 5.0, 0.0)))
    assert "it branches on an element after a write" in reasons


_OUTSIDE = trepl.zeros(2)


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        (lambda x, log: x + _OUTSIDE, "neither an argument's nor its own"),
        (lambda x, log: _OUTSIDE.copy_(x) + 1, "neither an argument's nor its own"),
        (lambda x, log: _OUTSIDE, "neither an argument's nor its own"),
        (lambda x, log: x * x.tolist()[0], "it calls tolist"),
        (lambda x, log: log.append(x + 1), "it changes a list"),
        (lambda x, log: (x + 1, log), "it keeps a list"),
        (lambda x, log: (x + 1, object()), "its result holds a object"),
        (lambda x, log: (x + 1, lambda: x), "its result holds a Tensor"),
        (lambda x, log: None, "it makes no tensor"),
    ],
)
def test_what_a_replay_could_not_repeat_is_refused(definition, reason):
    door = replay.door(definition)
    with replays.refusals() as reasons:
        for value in (1.0, 2.0, 3.0):
            _OUTSIDE.fill_(value)
            replays.assert_as_defined(
                lambda x, log: repr(door(x, log)).partition(" at 0x")[0],
                lambda value=value: [trepl.full((2,), value), []],
            )
    assert any(reason in each for each in reasons), reasons


def test_results_share_nothing_that_can_change():
    x = trepl.ones(2, requires_grad=True)
    x * 2, trepl.tensor([1.0]), trepl.zeros(1, requires_grad=True)
    first, constant, leaf = x * 2, trepl.tensor([1.0]), trepl.zeros(1, requires_grad=True)
    first.note, seen = "mine", []
    first.register_hook(seen.append), leaf.register_hook(seen.append), constant.zero_()
    leaf.register_post_accumulate_grad_hook(seen.append)
    second, other_leaf = x * 2, trepl.zeros(1, requires_grad=True)
    (second.sum() + other_leaf).backward()
    assert (vars(second), seen, leaf.grad, other_leaf.grad.item()) == ({}, [], None, 1)
    assert trepl.tensor([1.0]).item() == 1


@pytest.mark.parametrize("interloper", ["finaliser", "signal handler"])
def test_code_that_interrupts_a_recording_is_not_recorded(interloper):
    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            trepl.rand(1)

    def definition(x):
        if gc.isenabled() and interloper == "finaliser":
            gc.collect(0)  # As any allocation may.
        elif pending:
            signal.raise_signal(pending.pop())
        return x + 1

    door, x = replay.door(definition), trepl.ones(1)
    pending = [signal.SIGUSR1] * (interloper != "finaliser")
    handler = signal.signal(signal.SIGUSR1, lambda *_: trepl.rand(1))
    thresholds = gc.get_threshold()
    try:
        gc.set_threshold(10**6)
        Garbage()
        door(x)
        gc.collect(0)
    finally:
        signal.signal(signal.SIGUSR1, handler), gc.set_threshold(*thresholds)
    state = trepl.get_rng_state()
    door(x)
    assert trepl.equal(trepl.get_rng_state(), state)


def test_an_error_in_backward_names_the_line_of_its_own_forward_call():
    def here(x):
        return x.exp()

    def there(x):
        return x.exp()

    for forward in (here, here, there, here, there):
        for _ in range(4):
            forward(trepl.ones(2, requires_grad=True)).sum().backward()
        loss = (result := forward(trepl.ones(2, requires_grad=True))).sum()
        result.detach().add_(1)
        with pytest.raises(TensorError, match="modified by an inplace") as caught:
            loss.backward()
        (note,) = caught.value.__notes__
        assert f"line {forward.__code__.co_firstlineno + 1}, in {forward.__name__}" in note


def test_a_replayed_node_knows_its_own_module():
    model, x = nn.Sequential(nn.Tanh(), nn.Tanh(), nn.Tanh(), nn.Tanh()), trepl.ones(2)
    node = model(x.requires_grad_()).grad_fn
    for layer in reversed(model):
        innermost, (outer, rest) = node.module_stack
        assert (innermost(), outer(), rest) == (layer, model, None)
        node = node.next_functions[0][0]
    assert x.tanh().grad_fn.module_stack is None


@pytest.mark.parametrize(
    "call",
    [
        lambda x: F.softmax(x),
        lambda x: F.mse_loss(x, x, size_average=False),
        lambda x: trepl.add(x, 1, out=trepl.ones(9)),
    ],
)
def test_a_warning_comes_at_every_call(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(6):
            call(trepl.ones(2, 2))
    assert len(caught) == 6
    assert len({(each.filename, each.lineno) for each in caught}) == 1


def _calls(function):
    return {ast.unparse(each.func) for each in ast.walk(function) if isinstance(each, ast.Call)}


def test_no_operation_can_warn_without_refusing():
    package = Path(trepl.__file__).parent
    # Its callers take another library's object, which has no key.
    exempt = {"engine/exchange/foreign_memory.py"}
    warners = {}
    for path in (*package.glob("engine/**/*.py"), *package.glob("torch/nn/functional/*.py")):
        if "warn" not in (source := path.read_text()) or str(path.relative_to(package)) in exempt:
            continue
        for each in ast.walk(ast.parse(source)):
            if isinstance(each, ast.FunctionDef) and _calls(each) & {"warnings.warn", "warn"}:
                is_never_replayed = "Replay.NEVER" in "".join(map(ast.unparse, each.decorator_list))
                refuses = bool(_calls(each) & {"replay.refuse", "refuse"})
                warners[f"{path.name}: {each.name}"] = is_never_replayed or refuses
    assert warners and all(warners.values()), warners


def test_an_element_is_read_after_a_write_through_numpys_alias():
    @replay.door
    def write_then_read(alias, x):
        alias.add_(1)
        return x * read_element(x._view, may_vary=True)

    x = trepl.zeros(1)
    alias = trepl.from_numpy(x.numpy())
    assert [write_then_read(alias, x).item() for _ in range(12)] == [n * n for n in range(1, 13)]
