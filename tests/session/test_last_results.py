"""A session keeps three results and a traceback, and gives them up before an allocation fails."""

import sys

import pytest

from tests.fronts import Kernel, Terminal, without_timings

pytestmark = pytest.mark.slow

SETUP = [
    "import gc, resource, weakref",
    "class Box: __repr__ = lambda _: 'box'",
    "boxes = weakref.WeakSet()",
    "def box(t=None): b = Box(); b.t = t; boxes.add(b); return b",
    "def large(device): return torch.empty(300 << 20, dtype=torch.uint8, device=device)",
    "def fail(b): raise ValueError",
    "def used(): return int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()",
    "def limit(room): resource.setrlimit(resource.RLIMIT_AS, (used() + room, -1))",
    "torch.empty(1, device='cuda');",
]


@pytest.fixture(scope="module", params=["terminal", "kernel"])
def run(request, tmp_path_factory):
    home, in_kernel = tmp_path_factory.mktemp("home"), request.param == "kernel"
    with Kernel(home) if in_kernel else Terminal(home, TREPL_GPU="emulator") as front:

        def run(source):
            return without_timings(front.run(source).text) if in_kernel else front.run(source)

        for source in SETUP:
            run(source)
        yield run


def test_only_three_results_are_kept(run):
    for _ in range(5):
        assert run("box()") == "box\n"
    assert run("print(gc.collect() * 0 + len(boxes), _, __, ___)") == "3 box box box\n"


def test_the_next_error_frees_the_last_without_a_collection(tmp_path):
    with Terminal(tmp_path) as terminal:
        for source in [*SETUP[:6], "gc.disable()", "fail(box())", "1 / 0"]:
            terminal.run(source)
        assert terminal.run("len(boxes)") == "0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("holder", ["box(large({}))", "fail(box(large({})))"])
def test_what_is_kept_gives_way(run, holder, device):
    device = repr(device)
    run("limit(500 << 20)")
    assert run(holder.format(device)).endswith(("box\n", "ValueError\n"))
    assert run("print(gc.collect() * 0 + sum(b.t is not None for b in boxes))") == "1\n"
    assert run(f"named = large({device})").startswith("trepl: memory is short")
    assert "OutOfMemoryError" in run(f"large({device})")
    assert run("print(len(named)); del named; torch.cuda.empty_cache()") == f"{300 << 20}\n"


def test_it_gives_way_too_where_linux_would_promise_memory_that_it_lacks(run):
    run("from trepl.core.process import host_memory; real = host_memory.available_bytes")
    run("box(1)")
    assert run("named = large('cpu'); del named") == ""
    run("host_memory.available_bytes = lambda: 200 << 20")
    assert run("named = large('cpu'); del named").startswith("trepl: memory is short")
    assert run("print(len(boxes)); host_memory.available_bytes = real") == "0\n"
