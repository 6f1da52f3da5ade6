"""Compiling in the background: when it starts, and that the program never notices."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

pytestmark = [
    pytest.mark.native,
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler"),
]

PROLOGUE = """
import os, signal, sys, time
import trepl
from trepl.core.activity import activity
from trepl.cpu.compiled import compiler

x = trepl.linspace(-9, 9, 1 << 20)
earlier = set(compiler._used)
first = x.sigmoid()
(upgrade,) = set(compiler._used) - earlier

def is_upgraded():
    return upgrade.library is not None

def work_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert x.sigmoid().equal(first) and time.monotonic() < deadline
"""
# It never ends, and leaves its process id beside itself.
STUCK = '#!/bin/sh\necho $$ >> "$0.pids"\nexec sleep 300\n'
WORK_UNTIL_STUCK = "work_until(lambda: os.path.exists(os.environ['CC'] + '.pids'))\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "scratch").mkdir()
    settings = {"TREPL_CACHE": str(tmp_path / "cache"), "TMPDIR": str(tmp_path / "scratch")}

    def run(program, status=0, **more):
        done = subprocess.run(
            [sys.executable, "-W", "error", "-c", PROLOGUE + program],
            env=os.environ | settings | more,
            capture_output=True,
            text=True,
            timeout=200,
            start_new_session=True,
        )
        assert (done.returncode, done.stderr) == (status, "")
        wait_until(lambda: not list((tmp_path / "scratch").iterdir()))
        return done.stdout.strip()

    return run


@pytest.fixture
def stuck(tmp_path):
    (path := tmp_path / "stuck").write_text(STUCK)
    path.chmod(0o700)
    return path


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def started_by(compiler):
    return compiler.with_suffix(".pids").read_text().split()


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().split()[2] != "Z"
    except FileNotFoundError:
        return False


def test_heavy_use_upgrades_a_formula_and_the_next_session_finds_it_cached(run, tmp_path):
    assert run("work_until(is_upgraded); x.sigmoid(); print(activity.compile_seconds)") == "0.0"
    assert list((tmp_path / "cache/kernels").iterdir())
    program = "import subprocess; del subprocess.run\nfor _ in range(100): x.sigmoid()\n"
    assert run(program + "print(is_upgraded())") == "True"


def test_a_launch_that_exists_changes_over(run):
    program = """
from trepl.core.codegen.formula import MAXIMUM
from trepl.cpu.compiled import pointwise
from trepl.native import extension

out, views = trepl.empty_like(x), (x._view, first._view)
tiling, layout, tasks, count, _ = extension.plan_tiles(x._view.shape, None, out._view, *views)
launch = pointwise._kernel(MAXIMUM, x.dtype, layout).launch(tiling, tasks, count)
plans = []
for _ in range(3):
    plans.append(launch.plan)
    out.zero_()
    launch(out._view, *views)
    assert out.equal(x.maximum(first))
    compiler.finish_upgrades()
print(plans[0] == plans[1] != plans[2])
"""
    assert run(program) == "True"


def test_light_use_starts_no_compiler(run, stuck, tmp_path):
    run("for _ in range(5000): x[:1000].sigmoid()\nfor _ in range(300): x + x", CC=str(stuck))
    assert not stuck.with_suffix(".pids").exists() and not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL)]
)
def test_one_compiler_runs_at_low_priority_and_ends_with_the_session(run, stuck, ending, status):
    program = """
for _ in range(100): x.sigmoid(), x.relu(), x.double().sigmoid()
with open(os.environ['CC'] + '.pids') as pids:
    print(os.getpriority(os.PRIO_PROCESS, int(pids.read())), flush=True)
"""
    lower = min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19)
    assert run(WORK_UNTIL_STUCK + program + ending, status, CC=str(stuck)) == str(lower)
    (pid,) = started_by(stuck)
    wait_until(lambda: not is_running(pid))


def test_the_program_has_no_child_or_thread_and_its_own_children_start_no_compiler(run, stuck):
    program = """
import threading
assert threading.active_count() == 1
if not (child := os.fork()):
    for _ in range(100): x.relu()
    os._exit(int(not x.sigmoid().equal(first)))
assert os.wait() == (child, 0)
try:
    os.wait()
except ChildProcessError:
    print("none")
"""
    assert run(WORK_UNTIL_STUCK + program, CC=str(stuck)) == "none"
    assert len(started_by(stuck)) == 1


def test_ctrl_c_does_not_reach_the_compiler(run):
    program = """
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
work_until(lambda: compiler._running)
try:
    os.killpg(0, signal.SIGINT)
    time.sleep(100)
except KeyboardInterrupt:
    compiler.finish_upgrades()
print(is_upgraded())
"""
    assert run(program) == "True"


def test_without_a_compiler_there_is_no_upgrade(run):
    program = "for _ in range(100): x.sigmoid()\ncompiler.finish_upgrades(); print(is_upgraded())"
    assert run(program, CC="no-such-compiler") == "False"


def test_a_failed_build_is_quiet_until_it_is_awaited(run):
    program = """
work_until(lambda: compiler._failure)
try:
    compiler.finish_upgrades()
except RuntimeError as error:
    print("no-such-option" in str(error), x.sigmoid().equal(first))
"""
    assert run(program, CC="cc --no-such-option") == "True True"
