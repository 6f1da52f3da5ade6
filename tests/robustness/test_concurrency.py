"""Threads, subshells, child processes and real PyTorch, beside a session's own work."""

import pytest

from tests.fronts import TIMEOUT, Kernel, run_trepl

pytestmark = pytest.mark.slow

THREADS = """\
import sys
from concurrent.futures import ThreadPoolExecutor
import torch

weight = torch.ones(100_000, requires_grad=True)

def work(number):
    with torch.set_grad_enabled(number % 2 == 0):
        for _ in range(20):
            loss = (weight * 2).sum()
            assert (loss.item(), loss.requires_grad) == (200_000, number % 2 == 0)
            assert (torch.tensor([number]).cuda() + 1).item() == number + 1
            if loss.requires_grad:
                loss.backward()

sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(8) as pool:
    list(pool.map(work, range(8)))
print(set(weight.grad.tolist()), torch.cuda.memory_allocated())
"""

PROCESSES = """\
import multiprocessing, os, sys, threading
import torch

def work(x):
    return torch.__name__, (x + 1).sum(), (torch.tensor([1]).cuda() + 1).cpu()

def hold(lock, held):
    lock.acquire(), held.set()

if __name__ == "__main__":
    x = torch.ones(1 << 20)
    work(x)
    assert len(os.listdir("/proc/self/task")) > 1, "the kernels ran on no threads"
    for method in ("spawn", "fork"):
        if method == "fork":  # As if another thread were in the middle of an allocation.
            from trepl.engine.tensor.backends import opened_gpus
            held = threading.Event()
            threading.Thread(target=hold, args=(opened_gpus[0].memory._lock, held)).start()
            held.wait()
        with multiprocessing.get_context(method).Pool(1) as pool:
            name, total, on_gpu = pool.apply_async(work, [x]).get(200)
        print(name, total.item(), on_gpu.item(), (x + 1).sum().item())
"""

WITH_PYTORCH = """\
from concurrent.futures import ThreadPoolExecutor
import torch as theirs
import trepl as torch

def train(library):
    library.manual_seed(0)
    x = library.rand(1 << 18, dtype=library.float64, requires_grad=True)
    for _ in range(10):
        (x * x).sum().backward()
    return x.grad

with ThreadPoolExecutor(2) as pool:
    own, other = pool.map(train, (torch, theirs))
with theirs.no_grad():
    print(torch.__name__, theirs.__name__, torch.is_grad_enabled())
print(torch.equal(own, torch.from_dlpack(other)), theirs.equal(theirs.from_dlpack(own), other))
"""

PROGRAMS = {
    "threads": (THREADS, "{160.0} 0\n"),
    "processes": (PROCESSES, "trepl 2097152.0 2 2097152.0\n" * 2),
    "pytorch": (WITH_PYTORCH, "trepl torch True\nTrue True\n"),
}


@pytest.mark.parametrize(
    "name", ["threads", "processes", pytest.param("pytorch", marks=pytest.mark.exhaustive)]
)
def test_a_script_works_beside(name, tmp_path):
    program, expected = PROGRAMS[name]
    (tmp_path / "main.py").write_text(program)
    options = ["--pytorch"] * (name == "pytorch")
    done = run_trepl(tmp_path, *options, "main.py", OMP_NUM_THREADS="2", TREPL_GPU="emulator")
    assert (done.returncode, done.stdout) == (0, expected), done.stderr


def test_a_subshell_works_while_a_cell_runs_and_has_its_own_modes(tmp_path):
    with Kernel(tmp_path) as kernel:
        client = kernel.client
        client.control_channel.send(client.session.msg("create_subshell_request", {}))
        subshell = client.get_control_msg(timeout=TIMEOUT)["content"]["subshell_id"]
        kernel.run("import threading; x = torch.ones(2, requires_grad=True)")
        kernel.run("inside, seen = threading.Event(), threading.Event()")

        waiting = client.execute("with torch.no_grad(): inside.set(); seen.wait(); y = x * 2")
        request = client.session.msg("execute_request", {"silent": False})
        request["content"]["code"] = "inside.wait(); z = x * 3; seen.set(); z + torch.ones(3)"
        request["header"]["subshell_id"] = subshell
        client.shell_channel.send(request)
        replies = [client.get_shell_msg(timeout=TIMEOUT) for _ in range(2)]

        by_cell = {reply["parent_header"]["msg_id"]: reply for reply in replies}
        assert by_cell[waiting]["content"]["status"] == "ok"
        assert by_cell[request["msg_id"]]["content"]["ename"] == "SizeError"
        assert all(reply["metadata"]["trepl"]["seconds"] > 0 for reply in replies)
        assert kernel.run("print(y.requires_grad, z.requires_grad)").text.startswith("False True")
