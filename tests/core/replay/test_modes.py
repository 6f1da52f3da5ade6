"""Settings outside a call's arguments: each is in the key, or suspends replay."""

import contextlib
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from trepl.nn import functional as F

import trepl
import trepl.debug
from tests import replays
from trepl.core import replay
from trepl.core.errors import NonFiniteError

pytestmark = pytest.mark.native


@contextlib.contextmanager
def _set(setter, value, default):
    setter(value)
    try:
        yield
    finally:
        setter(default)


MODES = [
    contextlib.nullcontext,
    trepl.no_grad,
    trepl.enable_grad,
    trepl.inference_mode,
    lambda: trepl.set_grad_enabled(False),
    lambda: trepl.autocast("cpu"),
    lambda: trepl.autocast("cpu", trepl.float16),
    lambda: trepl.autocast("cpu", enabled=False),
    lambda: _set(trepl.set_default_dtype, trepl.float64, trepl.float32),
    lambda: _set(trepl.set_default_tensor_type, trepl.DoubleTensor, trepl.FloatTensor),
    lambda: _set(trepl.use_deterministic_algorithms, True, False),
]
GPU_MODES = [
    contextlib.nullcontext,
    lambda: trepl.device("cuda"),
    lambda: trepl.device("cuda:1"),
    lambda: trepl.device("cpu"),
    lambda: trepl.cuda.device(1),
    lambda: trepl.autocast("cuda"),
    lambda: _set(trepl.set_default_device, "cuda", "cpu"),
    lambda: _set(trepl.cuda.set_device, 1, 0),
    lambda: _set(trepl.use_deterministic_algorithms, True, False),
]


def _operands():
    trepl.manual_seed(0)
    return trepl.eye(2, dtype=trepl.float32, device="cpu").requires_grad_(), trepl.arange(2).cpu()


def _on_the_host(x, whole):
    made = trepl.ones(2), trepl.tensor([0.1]), trepl.rand(2), whole * 0.1, whole / whole
    return made, x @ x, F.linear(x, x).sum(), x[0], whole.sin(), trepl.result_type(whole, 0.5)


def _on_a_gpu(x, whole):
    there = x.cuda()
    summed = there.index_add(0, whole.cuda(), there)
    return trepl.ones(2), trepl.rand(2), trepl.zeros(2, device="cuda"), there @ there, summed


@pytest.mark.parametrize(
    ("modes", "call"),
    [(MODES, _on_the_host), pytest.param(GPU_MODES, _on_a_gpu, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize("stride", [4, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_a_record_is_for_the_modes_that_it_was_made_in(modes, call, stride):
    pairs = list(itertools.product(modes, repeat=2))[::stride]
    for outer, inner in pairs:
        with outer():
            with inner():
                replays.assert_as_defined(call, _operands)
            replays.assert_as_defined(call, _operands)


@pytest.mark.parametrize("mode", MODES[1:8])
def test_a_mode_of_one_thread_does_not_reach_another(mode):
    def check():
        for _ in range(2):
            replays.assert_as_defined(_on_the_host, _operands)

    def leave_on():
        mode().__enter__()
        check()

    with mode():
        check()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(check).result()
    if mode in MODES[1:5]:  # A new thread may get the identity of one that has ended.
        for work in (leave_on, check):
            with ThreadPoolExecutor(1) as pool:
                pool.submit(work).result()
    check()


def test_a_debug_mode_sees_calls_that_were_being_replayed():
    x = trepl.ones(2)
    x.log(), x / x
    assert replays.is_replayed(lambda: (x.log(), x / x))
    with trepl.debug.nan():
        with pytest.raises(NonFiniteError, match="log"):
            x.fill_(-1).log()
        with pytest.raises(NonFiniteError, match="div"):
            x.zero_() / x
    assert replays.is_replayed(lambda: (x.log(), x / x))


def test_anomaly_detection_sees_a_backward_pass_that_was_being_replayed():
    def step(value):
        (trepl.full((2,), value, requires_grad=True).sqrt() * 0).sum().backward()

    for _ in range(6):
        step(1.0)
    with pytest.raises(NonFiniteError, match="sqrt"), trepl.autograd.detect_anomaly():
        step(0.0)


def test_suspended_runs_the_definition():
    x = trepl.ones(2)
    x.exp()
    with replay.suspended():
        assert not replays.is_replayed(x.exp)
    assert replays.is_replayed(x.exp)


def test_the_environment_can_switch_replay_off():
    code = "import trepl\nfor _ in range(9): trepl.ones(1) + 1\n"
    code += "print(trepl.native.extension.cache_size()[0])"
    environment = os.environ | {"TREPL_REPLAY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"0"
