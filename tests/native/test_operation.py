"""The door: it passes for a function, and survives threads, fork, Ctrl-C and a lack of memory."""

import copy
import inspect
import os
import pickle
import pydoc
import signal
import sys
import threading
import typing
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from trepl.nn import functional as F

import trepl
from tests import replays
from trepl.core import replay
from trepl.core.errors import OutOfMemoryError
from trepl.core.process import host_memory, low_memory
from trepl.core.replay import doors
from trepl.native import extension

OPERATIONS = [trepl.add, trepl.cat, trepl.zeros, trepl.Tensor.view, trepl.Tensor.add_, F.relu]
OPERATIONS += [F.conv2d, trepl.linalg.norm, trepl.Tensor.__add__, trepl.nn.init.constant_]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.__name__)
def test_an_operation_passes_for_a_function(operation):
    assert type(operation) is extension.operation
    assert pickle.loads(pickle.dumps(operation)) is operation
    assert copy.copy(operation) is copy.deepcopy(operation) is weakref.ref(operation)() is operation
    assert repr(operation).startswith(f"<function {operation.__qualname__} at ")
    assert inspect.isroutine(operation) and "def " in inspect.getsource(operation)
    signature = inspect.signature(operation)
    assert signature.parameters and "args" not in signature.parameters
    help_text = pydoc.render_doc(operation, renderer=pydoc.plaintext)
    assert operation.__doc__.splitlines()[0] in help_text
    assert f"({next(iter(signature.parameters.values()))}" in help_text


def test_an_operation_has_its_type_hints():
    assert typing.get_type_hints(F.relu)["input"] is trepl.Tensor


def test_a_method_binds():
    x = trepl.ones(2)
    assert x.add.__self__ is x and x.add.__func__ is trepl.Tensor.add
    assert list(inspect.signature(x.add).parameters)[:1] == ["other"]
    assert pickle.loads(pickle.dumps(x.add))(1).tolist() == [2, 2]


def _in_a_thread(action):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(action).result(30)


@pytest.mark.parametrize(
    "meddle",
    [
        lambda x: x.add_(1),
        lambda x: x.requires_grad_(),
        lambda x: x.unsqueeze_(0),
        lambda x: setattr(x, "data", trepl.zeros(2)),
        lambda x: trepl.rand(3),
    ],
)
def test_what_another_thread_does_during_a_recording_is_not_recorded(meddle):
    def definition(x):
        while pending:
            _in_a_thread(pending.pop())
        return x * 2

    first = trepl.ones(2)
    door, pending = replay.door(definition), [lambda: meddle(first)]
    meddle(trepl.ones(2))  # So that the other thread's call is a replay.
    door(first)
    for _ in range(3):
        replays.assert_as_defined(lambda x: (door(x), trepl.rand(1)), _seeded_ones)


def _seeded_ones():
    trepl.manual_seed(0)
    return [trepl.ones(2)]


def test_threads_that_record_and_replay_at_once_get_their_own_results():
    weight = trepl.linspace(-1, 1, 16).view(4, 4).requires_grad_()

    def work(seed):
        generator, results = trepl.Generator().manual_seed(seed), []
        for step in range(16):
            if step % 8 == seed:
                doors.reset_cache(sightings=1)
            with trepl.set_grad_enabled(step % 4 != seed), trepl.autocast("cpu", enabled=seed == 1):
                x = trepl.randn(6, 4, generator=generator)[step % 3 :][:3]
                loss = (x @ weight * (step / 9)).softmax(1)[x > 0].square().sum()
            grads = trepl.autograd.grad(loss, weight) if loss.requires_grad else ()
            results.append((loss.item(), [each.tolist() for each in grads]))
        return results

    with replay.suspended():
        wanted = [*map(work, range(4))]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [*pool.map(work, range(4))] == wanted
    finally:
        sys.setswitchinterval(interval)


def test_share_memory_loses_no_replayed_write():
    for _ in range(8):
        x, has_begun = trepl.zeros(200_000), threading.Event()

        def write(x=x, has_begun=has_begun):
            for count in range(30):
                x.add_(1)
                if count == 3:
                    has_begun.set()

        writer = threading.Thread(target=write)
        writer.start(), has_begun.wait(), x.share_memory_(), writer.join()
        assert x.is_shared() and x.min() == x.max() == 30


def _exit_code_in_a_child(check):
    if not (child := os.fork()):
        try:
            signal.alarm(30)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("earlier_calls", [0, 1], ids=["recording", "replaying"])
def test_a_child_works_though_another_thread_was_in_a_call(earlier_calls):
    has_arrived, may_go_on = threading.Event(), threading.Event()

    @replay.host_call(has_effects=False)
    def pause():
        if threading.current_thread() is not threading.main_thread():
            has_arrived.set(), may_go_on.wait(30)

    def check():
        y = trepl.ones(5).share_memory_()
        return (y * 3).sum().item() == 15 and replays.is_replayed(lambda: y * 3)

    door, x = replay.door(lambda x: (pause(), x + 1)[1]), trepl.ones(2)
    for _ in range(earlier_calls):
        door(x)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(door, x)
        has_arrived.wait(30)
        code = _exit_code_in_a_child(check)
        may_go_on.set()
    assert (code, result.result().tolist()) == (0, [2, 2])


@pytest.mark.parametrize("stride", [53, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_ctrl_c_at_any_point_of_a_recording_leaves_the_engine_working(stride):
    x = trepl.arange(6.0).view(3, 2).requires_grad_()

    def call(n):
        return x[n % 3] * (n / 7)

    def interrupt(frame, event, _):
        nonlocal countdown
        is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR  # Closing one drops errors.
        if event in ("call", "return") and not is_generator and not (countdown := countdown - 1):
            raise KeyboardInterrupt

    for moment in range(1, 10_000, stride):
        doors.reset_cache(sightings=1)
        call(1)
        countdown = moment
        try:
            sys.setprofile(interrupt)
            call(2)
        except KeyboardInterrupt:
            assert not replay.recorders
        finally:
            sys.setprofile(None)
        if countdown > 0:
            break
        for n in (3, 4, 5):
            replays.assert_as_defined(call, lambda n=n: [n])
    assert 100 < moment < 9000


def test_ctrl_c_stops_a_replay_between_its_kernels():
    def count_up(x):
        for _ in range(1000):
            x.add_(1)
        return x

    door, x = replay.door(count_up), trepl.zeros(400_000)
    door(x)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), replays.definitions_entered() as names:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
            door(x)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0), signal.signal(signal.SIGVTALRM, handler)
    assert not names and 1000 <= x.min() == x.max() < 2000
    assert extension.replay_numbers()[0] == extension.replay_numbers()[1]


@pytest.mark.parametrize(
    "call",
    [lambda x: x + 1, lambda x: x.cumsum(0), lambda x: x.cumsum_(0), lambda x: x[::2].normal_()],
)
def test_a_replay_runs_out_of_memory_as_the_definition_does(call, monkeypatch):
    def failure():
        version = x._version
        with pytest.raises(OutOfMemoryError) as caught:
            call(x)
        return str(caught.value), x._version - version

    x = trepl.ones(200_000)
    call(x)
    with monkeypatch.context() as patch:
        patch.setattr(low_memory, "_allowance", 0)
        patch.setattr(host_memory, "available_bytes", lambda: 0)
        found = failure()
        with replay.suspended():
            assert found == failure()
    assert replays.is_replayed(call, x)
