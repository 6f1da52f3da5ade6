"""A DataLoader's workers under the real fronts: spawning, Ctrl-C and a killed program."""

import subprocess
import sys

import psutil
import pytest

from tests.fronts import TIMEOUT, Kernel, Terminal, environment, run_trepl, without_timings

pytestmark = pytest.mark.slow

DEFINITIONS = """\
import dataclasses, multiprocessing
import torch
from torch.utils.data import DataLoader, Dataset

SCALE = 255

@dataclasses.dataclass
class Sample:
    peak: float

class Pixels(Dataset):
    def __init__(self):
        self.data = torch.full((4, 20_000), 255.)
        self.rows = list(self.data)
        self.visits = torch.zeros(4).share_memory_()
        self.total = multiprocessing.get_context("spawn").Value("i")
    def __len__(self):
        return 4
    def __getitem__(self, index):
        self.visits[index] += 1
        with self.total.get_lock():
            self.total.value += 1
        self.rows[index].div_(SCALE)
        return Sample(self.data[index].max().item())

def use(make=Pixels):
    pixels = make()
    options = {"collate_fn": lambda batch: batch[0], "multiprocessing_context": "spawn"}
    loader = DataLoader(pixels, num_workers=2, **options)
    right = [list(loader) == [Sample(1.0)] * 4 for _ in range(2)]
    print(right, pixels.visits.tolist(), pixels.total.value)
"""
USED = "[True, True] [2.0, 2.0, 2.0, 2.0] 8"
SUBCLASS = "class Typed(Pixels): __len__ = lambda self: 4"


def test_a_script_under_spawn(tmp_path):
    (tmp_path / "main.py").write_text(f"{DEFINITIONS}\nif __name__ == '__main__': use()")
    done = run_trepl(tmp_path, "main.py")
    assert (done.stdout, done.stderr) == (f"{USED}\n", "")


def test_a_data_set_typed_after_a_script_under_spawn(tmp_path):
    (tmp_path / "main.py").write_text(DEFINITIONS)
    done = run_trepl(tmp_path, "-i", "main.py", stdin=f"{SUBCLASS}\n\nuse(Typed)\n")
    assert USED in done.stdout, done.stdout + done.stderr


def test_a_data_set_typed_at_the_prompt_under_spawn(tmp_path):
    done = run_trepl(tmp_path, stdin=f"{DEFINITIONS}\nuse()\nSCALE = 'no'\nuse()\n")
    used, failed = without_timings(done.stdout).split("> use()\n")[1:]
    assert used.startswith(USED)
    assert "DataLoader worker 0:" in failed and "self.rows[index].div_(SCALE)" in failed


def test_a_data_set_and_a_function_of_a_cell_under_spawn(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.run(DEFINITIONS)
        assert kernel.run("use()").text.startswith(USED)
        kernel.run("def work(number, out): out[number] = SCALE\nout = torch.zeros(2)")
        spawning = "torch.multiprocessing.spawn(work, (out,), 2); print(out.tolist())"
        assert kernel.run(spawning).text.startswith("[255.0, 255.0]")


def test_a_script_without_a_guard_under_spawn_is_an_error(tmp_path):
    loader = "DataLoader([*range(10**5)], num_workers=1, multiprocessing_context='spawn')"
    (tmp_path / "main.py").write_text(f"from torch.utils.data import DataLoader\nlist({loader})")
    done = run_trepl(tmp_path, "main.py")
    assert "if __name__ == '__main__'" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("TensorError: DataLoader: worker 0 (pid ")


def test_ctrl_c_that_ends_a_starting_fork_server_is_a_keyboard_interrupt(tmp_path):
    program = """\
import multiprocessing.forkserver, signal, torch
def dies(fds):
    signal.raise_signal(signal.SIGINT)
    raise EOFError
multiprocessing.forkserver.connect_to_new_process = dies
try:
    iter(torch.utils.data.DataLoader([0], num_workers=1, multiprocessing_context="forkserver"))
except BaseException as error:
    print(type(error).__name__)
"""
    assert run_trepl(tmp_path, "-c", program).stdout == "KeyboardInterrupt\n"


SLOW = """\
import os, time, torch
def slow(batch):
    if batch[0] >= 2:
        print("busy", flush=True)
        time.sleep(600)
    return torch.ones(100_000)
loader = torch.utils.data.DataLoader(range(9), num_workers=2, collate_fn=slow)
"""


@pytest.mark.parametrize("body", ["pass", "time.sleep(600)"])
def test_ctrl_c_leaves_no_worker_and_no_segment(tmp_path, body):
    (tmp_path / "slow.py").write_text(SLOW)
    with Terminal(tmp_path, "-i", "slow.py") as terminal:
        session = psutil.Process(terminal.process.pid)
        terminal.press(f"for _, batch in enumerate(loader): {body}\r\r")
        terminal.wait_until(lambda: terminal.text.count("busy") == 2)
        assert len(session.children()) == 2
        terminal.press("\x03")
        terminal.wait_until(lambda: "KeyboardInterrupt" in terminal.text)
        terminal.wait_for_prompt()
        terminal.run("batch = None")
        assert terminal.text.count("Traceback") == 1 and not session.children()
        assert not [each for each in session.memory_maps() if "memfd:trepl" in each.path]


def test_workers_that_hang_end_with_a_killed_program(tmp_path):
    command = [sys.executable, "-m", "trepl", "-c", f"{SLOW}list(loader)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(tmp_path)) as program:
        assert b"busy" in program.stdout.readline()
        assert len(psutil.Process(program.pid).children()) == 2
        program.kill()
        program.communicate(timeout=TIMEOUT)  # The workers hold its pipe open.
