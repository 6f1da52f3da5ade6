"""Ctrl-C at any moment: the session goes on, and later results are right."""

import random
import time
from pathlib import Path

import pytest

from tests.fronts import Kernel, Terminal

pytestmark = pytest.mark.slow

WORKLOAD = Path(__file__).with_name("workload.py")
LONGEST_WAIT = {"computing": 0.02, "compiling": 0.1, "printing": 0.02, "saving": 0.02}
COUNTS = [4, pytest.param(200, marks=pytest.mark.exhaustive)]


def moments(count):
    chance = random.Random(count)
    return [
        (work, chance.uniform(0, most)) for work, most in [*LONGEST_WAIT.items()] * (count // 4)
    ]


@pytest.fixture(scope="module")
def terminal(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    settings = {"TREPL_GPU": "emulator", "TREPL_CACHE": str(home / "cache")}
    with Terminal(home, "-i", str(WORKLOAD), size=(60, 120), **settings) as terminal:
        yield terminal


def enter(terminal, statement):
    """Return as the statement starts. The window's title tells, since it cannot scroll away."""
    terminal.screen.title = ""
    terminal.paste(rf"print(end='\x1b]2;started\a', flush=True); {statement}")
    terminal.press("\r")
    terminal.wait_until(lambda: terminal.screen.title == "started")


def assert_passes(terminal, statement):
    enter(terminal, f"{statement}; print('passed')")
    terminal.wait_for_prompt()
    assert terminal.line(terminal.screen.cursor.y - 2) == "passed", terminal.text


@pytest.mark.parametrize("count", COUNTS)
def test_ctrl_c_in_the_terminal(terminal, count):
    for work, seconds in moments(count):
        enter(terminal, f"forever(*STEPS[{work!r}])")
        time.sleep(seconds)
        terminal.press("\x03")
        terminal.wait_for_prompt()
        assert terminal.line(terminal.screen.cursor.y - 2) == "KeyboardInterrupt", terminal.text
        assert "interrupts.py" not in terminal.text
        assert_passes(terminal, "check_results()")
    assert_passes(terminal, "check_memory()")


@pytest.mark.parametrize("count", [60, pytest.param(400, marks=pytest.mark.exhaustive)])
def test_no_gap_is_left_in_the_book_keeping(terminal, count):
    assert_passes(terminal, f"interrupt_rapidly({count})")


@pytest.mark.parametrize("count", [4, pytest.param(40, marks=pytest.mark.exhaustive)])
def test_interrupts_in_a_notebook(count, tmp_path):
    with Kernel(tmp_path) as kernel:

        def assert_passes(code):
            response = kernel.run(code)
            assert response.reply["content"]["status"] == "ok", response.text

        assert_passes(WORKLOAD.read_text())
        for work, seconds in moments(count):

            def interrupt(message, seconds=seconds):
                if message["content"].get("name") == "stderr":
                    time.sleep(seconds)
                    kernel.manager.interrupt_kernel()

            code = f"print(file=sys.stderr, flush=True); forever(*STEPS[{work!r}])"
            assert kernel.run(code, interrupt).reply["content"]["ename"] == "KeyboardInterrupt"
            assert_passes("check_results()")
        assert_passes(f"interrupt_rapidly({5 * count})")
