"""What is too large or too deep is refused at once, under a cap on memory and processor time."""

import sys

import pytest

from tests.fronts import Kernel
from tests.robustness.sessions import last_line, outputs_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS"),
]

CAPS = [
    "import resource, numpy as np",
    "def pages(): return [int(count) for count in open('/proc/self/statm').read().split()]",
    "def held(field): return pages()[field] * resource.getpagesize()",
    "torch.empty(1, device='cuda');",
    "resource.setrlimit(resource.RLIMIT_AS, (held(0) + (2 << 30), -1))",
    "resource.setrlimit(resource.RLIMIT_CPU, (120, 120))",
]
VARIABLES = [
    "x = torch.arange(3.)",
    "huge = torch.ones(1).expand(10**12)",
    "loop = []; loop += [loop, loop]; tail = [1.]; tail.append(tail)",
    "class Endless(nn.Module): forward = lambda self, x: self(x + 1)",
]
HOST = "out of memory on cpu: "
REFUSALS = {
    "torch.ones(10**11)": f"OutOfMemoryError: ones: {HOST}372.5 GiB needed",
    "torch.ones(2**47 - 4096, dtype=torch.uint8)": f"ones: {HOST}128.0 TiB needed",
    "torch.ones(2**40, device='cuda')": "ones: out of memory on cuda:0: 4.0 TiB needed",
    "x.resize_(10**12)": f"resize_: {HOST}",
    "huge + 1": f"add: {HOST}",
    "huge.tolist()": f"tolist: {HOST}",
    "huge.unbind()": f"unbind: {HOST}",
    "huge.split(1)": f"split: {HOST}",
    "x.tensor_split(10**12)": f"tensor_split: {HOST}",
    "nn.Linear(10**6, 10**6)": f"Linear: {HOST}",
    "torch.tensor(range(10**12))": f"tensor: {HOST}",
    "torch.tensor([[0] * 10**6] * 10**6)": f"tensor: {HOST}",
    "torch.tensor([[[]] * 10**6] * 10**6)": f"tensor: {HOST}",
    "torch.tensor([np.ones(10**6)] * 10**6)": f"tensor: {HOST}",
    "torch.tensor(np.broadcast_to(1., 10**12), dtype=torch.float16)": f"tensor: {HOST}",
    "x[range(10**12)]": f"index: {HOST}",
    "torch.ones(2**62)": "SizeError: ones: the number of bytes overflows 64 bits",
    "torch.ones(2**32, 2**32, 0)": "ones: the number of elements overflows 64 bits",
    "x.expand(2**62, 3)": "expand: the number of elements overflows 64 bits",
    "torch.arange(0, 1, 1e-300)": "arange: the length overflows 64 bits",
    "x.as_strided([1], [2**62])": "as_strided: a stride in bytes overflows 64 bits",
    "x.unfold(0, 1, 2**64)": "unfold: a stride in bytes overflows 64 bits",
    "x.as_strided([4], [1])": "as_strided: out of bounds for a storage of 3 elements",
    "x.as_strided_([2], [1], 2)": "as_strided_: out of bounds for a storage of 3 elements",
    "x.as_strided([33], [2**59])": "as_strided: out of bounds",  # Its end wraps round to 0.
    "torch.tensor([[1, 2], [3]])": "tensor: ragged data: expected a sequence of length 2",
    "torch.tensor(tail)": "tensor: ragged data: expected a number",
    "torch.tensor(loop)": "tensor: too many dimensions: the lists nest deeper than 64",
    "x[loop]": "index: too many dimensions",
    "Endless()(x)": "RecursionError: maximum recursion depth exceeded",
}
VIEWS = {
    "huge": "1000000000000",
    "x.cuda().expand(10**9, 10**9, 3)": "1000000000x1000000000x3",
    "x.as_strided([2] * 60, [0] * 60)": "x".join("2" * 60),
    "torch.ones(10**6).unfold(0, 500_000, 1)": "500001x500000",
}
# A machine that promises 2 GiB, and has 400 MiB.
SMALL_MACHINE = [
    "from trepl.core.process import host_memory",
    "ceiling = held(1) + (400 << 20)",
    "host_memory.available_bytes = lambda: ceiling - held(1)",
    "def attempt(action): kept = []; [kept.append(action()) for _ in range(1000)]",
]
OVERCOMMITS = [
    "torch.ones(500 << 20, dtype=torch.uint8)",
    "torch.ones(500 << 20, dtype=torch.uint8, device='cuda')",
    "torch.arange(30 << 20)",  # Its result would fit by itself.
    "attempt(lambda: torch.empty(1 << 20, dtype=torch.uint8).copy_(torch.tensor(1)))",
]
# Not `ru_maxrss`, which starts at the peak of the process that launched this one.
PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 < ceiling"


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    statements = [*CAPS, *VARIABLES, "6 * 7", *REFUSALS, "_", *VIEWS]
    statements += [*SMALL_MACHINE, *OVERCOMMITS, PEAK, "(x + 1).tolist()"]
    home = tmp_path_factory.mktemp("home")
    return outputs_of(home, statements, TREPL_GPU="emulator")[0]


@pytest.mark.parametrize(("statement", "message"), REFUSALS.items())
def test_it_is_refused_with_the_reason(shown, statement, message):
    assert message in last_line(shown[statement])
    assert shown[statement].count("Traceback") == 1
    assert len(shown[statement].splitlines()) < 60


def test_the_variables_and_the_last_result_are_intact(shown):
    assert (shown["_"], shown["(x + 1).tolist()"]) == ("42", "[1.0, 2.0, 3.0]")


@pytest.mark.parametrize(("view", "size"), VIEWS.items())
def test_a_huge_view_prints(shown, view, size):
    assert shown[view].endswith(f"{size}]")


def test_memory_that_is_only_promised_is_refused_before_it_is_written_to(shown):
    for statement in OVERCOMMITS:
        assert HOST in last_line(shown[statement]), statement
    assert shown[PEAK] == "True"


def test_a_notebook_does_the_same(tmp_path):
    with Kernel(tmp_path) as kernel:
        assert kernel.run("\n".join([*CAPS, *VARIABLES])).reply["content"]["status"] == "ok"
        for statement in ("huge + 1", "torch.tensor(loop)", "Endless()(x)"):
            assert REFUSALS[statement] in kernel.run(statement).text
        for view, size in VIEWS.items():
            assert f"{size}]" in kernel.run(view).text
        stored = kernel.run("print(get_ipython().history_manager.exceptions[4]['traceback'])").text
        assert "frames of trepl folded" in stored  # Ours, and so quick to make.
        assert kernel.run("x.tolist()").text.startswith("[0.0, 1.0, 2.0]")


DEEP = """\
import threading, weakref
def chain(step, depth):
    x = torch.ones(1, dtype=torch.float64, requires_grad=True)
    y = x * 1
    first = weakref.ref(y.grad_fn)
    for _ in range(depth):
        y = step(y)
    y.backward(retain_graph=True)
    del y
    print(x.grad.item(), first())

def on_a_small_stack(*arguments):
    threading.stack_size(1 << 19)
    thread = threading.Thread(target=chain, args=arguments)
    thread.start(), thread.join()
"""


@pytest.mark.parametrize(
    "step",
    [
        "y + 0",
        pytest.param("y.relu()", marks=pytest.mark.exhaustive),
        pytest.param("y.view(1)", marks=pytest.mark.exhaustive),
        pytest.param("y.mul_(1)", marks=pytest.mark.exhaustive),
    ],
)
def test_a_deep_graph_runs_backward_and_is_freed(step, tmp_path):
    statement = f"on_a_small_stack(lambda y: {step}, 100_000)"
    shown, errors = outputs_of(tmp_path, [DEEP, statement])
    assert (shown[statement], errors) == ("1.0 None", "")
