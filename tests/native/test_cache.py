"""When a call is recorded, how far the cache grows, and what records keep alive."""

import contextlib
import gc
import math
import sys
import tracemalloc
import weakref

import pytest
from trepl.nn import functional as F

import trepl
from tests import replays
from trepl import nn
from trepl.core import replay
from trepl.core.replay import doors
from trepl.core.view import read_element
from trepl.engine.autograd import backward
from trepl.native import extension


class Runs(list):
    """Says of each run of a definition whether it was being recorded."""

    def note(self, value):
        self.append(replay.current_recorder() is not None)
        return value


def test_a_key_is_recorded_when_it_repeats():
    doors.reset_cache(sightings=3)
    runs, x = Runs(), trepl.ones(2)
    door = replay.door(lambda x: -runs.note(x))
    assert [door(x).tolist() for _ in range(6)] == [[-1, -1]] * 6
    assert runs == [False, False, True]


def test_shapes_that_never_repeat_are_never_recorded():
    doors.reset_cache(sightings=2)
    runs = Runs()
    inner = replay.door(lambda x: -runs.note(x))
    outer = replay.door(lambda x: inner(inner(inner(x))))
    for size in range(2, 50):
        outer(trepl.ones(size))
    assert runs and not any(runs)


@pytest.mark.parametrize("fate", ["refused", "guarded", "failing"])
def test_recordings_that_do_not_pay_become_rare(fate):
    @replay.door
    def square(x):
        if runs.note(fate) == "failing":
            raise ZeroDivisionError
        return x * (x.tolist() if fate == "refused" else read_element(x._view))

    runs = Runs()
    for value in range(600):
        with contextlib.suppress(ZeroDivisionError):
            assert square(trepl.full((), float(value))) == value * value
    assert len(runs) == 600 and 2 <= sum(runs) <= 10


def test_the_cache_is_bounded_and_records_less_once_it_has_overflowed():
    bound, runs, recordings = 50_000, Runs(), []
    doors.reset_cache(1, bound)
    door = replay.door(lambda size: trepl.ones(runs.note(size)).exp())
    for _ in range(6):
        for size in range(1, 150):
            assert door(size).shape == (size,)
            assert extension.cache_size()[1] < bound + 10_000
        recordings.append(sum(runs))
        runs.clear()
    assert recordings[0] > 0 and sum(recordings[3:]) < 150


def test_the_cache_may_be_emptied_by_a_call_that_it_is_running():
    @replay.host_call(has_effects=False)
    def empty_it():
        if armed:
            doors.reset_cache(1)

    door, x = replay.door(lambda x: (x + 1, empty_it(), x * 3)[::2]), trepl.ones(1)
    for armed in (True, False, True, False, False):  # noqa: B007
        assert [each.item() for each in door(x)] == [2, 3]


def _training_step(device="cpu"):
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(), nn.LayerNorm(3)).to(device)
    optimizer, x = trepl.optim.Adam(model.parameters()), trepl.ones(9, 3, device=device)

    def step(number):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x[number % 7 :][:2]) * (1 + number / 9), x[0, :2].long())
        loss.backward(), optimizer.step()
        return loss

    return model, x, step


def test_records_keep_nothing_of_the_users_alive(device):
    model, x, step = _training_step(device)
    generator, array = trepl.Generator(), trepl.ones(3).numpy().copy()
    for number in range(8):
        loss = step(number)
        trepl.rand(2, generator=generator), trepl.from_numpy(array)[1:] * 2
    tensors = [x, loss, *model.parameters(), *(each.grad for each in model.parameters())]
    watched = [*map(weakref.ref, [*tensors, model, loss.grad_fn, generator, array])]
    storages = [each._view.storage for each in tensors]
    del model, x, step, generator, array, loss, tensors
    gc.collect()
    assert extension.cache_size()[0] and [each() for each in watched] == [None] * len(watched)
    alone = [object()]
    assert {*map(sys.getrefcount, storages)} == {*map(sys.getrefcount, alone)}


@pytest.mark.parametrize(
    "call", [lambda x, n: x[n] * (n / 7), lambda x, n: x[x > n], lambda x, n: x.inverse()]
)
def test_an_argument_is_freed_at_once_after_any_kind_of_call(call):
    gc.disable()
    try:
        for n in range(4):
            x = trepl.eye(4, requires_grad=True) * 1
            result = call(x, n)
            result.sum().backward()
            watched = weakref.ref(x), weakref.ref(result), weakref.ref(result.grad_fn)
            del x, result
            assert [each() for each in watched] == [None] * 3
    finally:
        gc.enable()


def _growth(action, count):
    """In the allocator's blocks."""
    for number in range(300):
        action(number)
    gc.collect()
    before = sys.getallocatedblocks()
    for number in range(count):
        action(number)
    gc.collect()
    return sys.getallocatedblocks() - before


@pytest.mark.parametrize("count", [5000, pytest.param(100_000, marks=pytest.mark.exhaustive)])
def test_replays_leak_nothing(count):
    """Each round is 14 calls."""
    x, w = trepl.ones(9, 2), trepl.ones(2, requires_grad=True)
    shared = [x, w, x._view, x._view.storage, x.dtype, x._view.shape, w._node, trepl.Tensor]

    def calls(number):
        (x[number % 9] * w).sum().item(), x.mul_(1.0), trepl.cat([x, x], dim=1), x.max(0)
        x + number / 3, trepl.rand(2), x.unbind(), x[number % 9, 0].item()

    calls(0)
    gc.collect()
    before = [*map(sys.getrefcount, shared)]
    assert _growth(calls, count) < count / 10
    doors.reset_cache()
    gc.collect()
    after = [*map(sys.getrefcount, shared)]
    assert max(abs(new - old) for old, new in zip(before, after, strict=True)) < 300


def test_training_and_failing_calls_leak_nothing():
    (_, x, step), index = _training_step(), trepl.zeros(1, dtype=trepl.int64)

    def calls(number):
        step(number)
        try:
            x[index.fill_(number % 2 * 99)]
        except IndexError:
            assert number % 2

    assert _growth(calls, 600) < 300


def _peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _chain(x):
    for _ in range(12):
        x = x.sin()
    return x


@pytest.mark.parametrize("size", [50_000, 500_000])
def test_a_replay_frees_its_temporaries_as_python_does(size):
    door, x = replay.door(_chain), trepl.ones(size)
    with replay.suspended():
        door(x)
        defined = _peak_bytes(lambda: door(x))
    assert 2 * x.nbytes <= defined < 3 * x.nbytes
    recorded, replayed = (_peak_bytes(lambda: door(x)) for _ in range(2))
    assert replays.is_replayed(door, x) and max(recorded, replayed) < 3 * x.nbytes


def test_a_large_backward_pass_frees_its_saved_tensors_on_the_way():
    weights = [trepl.ones(1_000_000, requires_grad=True) for _ in range(14)]

    def step():
        trepl.autograd.grad(math.prod(weights).sum(), weights)

    with replay.suspended():
        defined = _peak_bytes(step)
    allowance = backward.MAX_REPLAYED_BYTES + weights[0].nbytes
    assert max(_peak_bytes(step) for _ in range(4)) < defined + allowance < 1.5 * defined


def test_every_key_that_repeats_is_recorded_however_many_compete():
    doors.reset_cache()
    runs = Runs()
    door = replay.door(lambda x: runs.note(x).detach())
    tensors = [trepl.empty(0, size) for size in range(5000)]
    for _ in range(4 * doors.SIGHTINGS):
        runs.clear()
        for x in tensors:
            door(x)
    assert not runs
