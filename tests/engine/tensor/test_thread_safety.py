"""What is made at its first use, or read and then written, with several threads at it."""

import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import trepl
from trepl import nn
from trepl.cpu.backend import NumpyBackend
from trepl.cpu.random import MersenneStream
from trepl.engine import generators
from trepl.engine.dispatch import tracing
from trepl.engine.tensor.backends import backend_for
from trepl.gpu.emulator.checks.trials import Trials
from trepl.gpu.emulator.driver import Emulator

THREADS = 3


def together(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return [each.result() for each in [pool.submit(work) for _ in range(THREADS)]]


@pytest.fixture
def meet_after(monkeypatch):
    """Have each thread wait for the others after a call. Under a lock, the first waits in vain."""

    def patch(owner, name):
        original, barrier = getattr(owner, name), threading.Barrier(THREADS)

        def waiting(*args, **kwargs):
            result = original(*args, **kwargs)
            with contextlib.suppress(threading.BrokenBarrierError):
                barrier.wait(0.2)
            return result

        monkeypatch.setattr(owner, name, waiting)

    return patch


def in_turn_and_together(draw, prepare):
    trepl.manual_seed(1)
    expected = sorted(draw().tolist() for _ in range(THREADS))
    trepl.manual_seed(1)
    prepare()
    return expected, sorted(each.tolist() for each in together(draw))


def test_the_first_draws_after_a_seed_share_one_stream(device, meet_after):
    expected, actual = in_turn_and_together(
        lambda: trepl.rand(4, device=device),
        lambda: meet_after(type(backend_for(device)), "random_stream"),
    )
    assert actual == expected


def test_a_gpu_has_one_default_generator(monkeypatch, meet_after):
    gpu = backend_for("cuda")
    monkeypatch.setattr(generators, "_gpu_defaults", generators._GpuDefaults())
    meet_after(generators.Generator, "manual_seed")
    assert len(set(together(lambda: generators.default_for(gpu)))) == 1


def test_seeding_keeps_a_gpus_generator():
    held = generators.default_for(backend_for("cuda"))
    for seed, reseed in enumerate([trepl.manual_seed, trepl.cuda.manual_seed]):
        reseed(seed)
        assert generators.default_for(backend_for("cuda")) is held
        assert held.initial_seed() == seed


@pytest.fixture
def numpy_streams(monkeypatch):
    """They draw in Python, where a test can stop them halfway."""
    with monkeypatch.context() as patch:
        for name in ("random_stream", "random"):
            patch.setattr(type(backend_for("cpu")), name, getattr(NumpyBackend, name))
        yield
    trepl.manual_seed(0)


@pytest.mark.parametrize("size", [1, 3, 20])
def test_a_draw_is_one_step(size, meet_after, numpy_streams):
    """Odd counts leave a spare normal, and 20 are drawn in parts."""
    expected, actual = in_turn_and_together(
        lambda: trepl.randn(size), lambda: meet_after(MersenneStream, "_unit")
    )
    assert actual == expected


def test_a_state_is_never_from_the_middle_of_a_draw(monkeypatch, numpy_streams):
    generator = trepl.Generator()
    unit, states = MersenneStream._unit, []
    with ThreadPoolExecutor(1) as pool:

        def asking(*args):
            units = unit(*args)
            states.append(pool.submit(generator.get_state))
            with contextlib.suppress(TimeoutError):
                states[0].result(0.2)
            return units

        monkeypatch.setattr(MersenneStream, "_unit", asking)
        trepl.randn(1, generator=generator)
    assert trepl.equal(states[0].result(), generator.get_state())


def test_a_lazy_layer_is_initialised_once(meet_after):
    layer, x = nn.LazyLinear(2), trepl.ones(3)
    meet_after(nn.LazyLinear, "_shape_of")
    results = together(lambda: layer(x).tolist())
    assert results == [layer(x).tolist()] * THREADS


def test_a_back_end_has_one_tracer(meet_after):
    backend = type(backend_for("cpu"))()
    meet_after(tracing.Tracer, "__init__")
    assert len(set(together(lambda: tracing.tracer_for(backend)))) == 1


COUNTER = """
__device__ int calls;
template <class T> __global__ void count(T *total) { atomicAdd(total, 1), atomicAdd(&calls, 1); }
"""


@pytest.mark.emulator
@pytest.mark.parametrize("step", [(Trials, "check"), (Emulator, "load_program")])
def test_every_launch_of_a_users_kernel_counts(step, meet_after):
    module = trepl.cuda.compile(COUNTER)
    total = trepl.zeros(1, dtype=trepl.int32, device="cuda")
    meet_after(*step)
    together(lambda: module.count[1, 1](total))
    assert (total.item(), module.calls.get().item()) == (THREADS, THREADS)


FIRST_USES = """
import operator, sys, threading
from concurrent.futures import ThreadPoolExecutor
import trepl

deferred = trepl.core.process.lazy.deferred_imports(trepl.__file__)
names = [*deferred, "nn.functional.relu", "cuda.amp.autocast"]
barrier = threading.Barrier(len(names))

def load(name):
    barrier.wait()
    return operator.attrgetter(name)(trepl)

sys.setswitchinterval(1e-6)
with ThreadPoolExecutor(len(names)) as pool:
    list(pool.map(load, names))
"""


WITHOUT_THE_LOCK = """
import importlib, trepl

trepl.core.process.lazy.import_module = None  # A module that needs it could deadlock an `import`.
for name, source in trepl.core.process.lazy.deferred_imports(trepl.__file__).items():
    importlib.import_module(f"trepl.{name}" if source in ("trepl", "trepl.torch") else source)
for name in ("amp", "kernels", "nvtx"):
    importlib.import_module(f"trepl.cuda.{name}")
"""


@pytest.mark.parametrize("program", [FIRST_USES, WITHOUT_THE_LOCK], ids=["lazily", "plainly"])
def test_modules_load_in_many_threads_at_once(program):
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
