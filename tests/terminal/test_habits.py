"""What IPython's users expect of a terminal."""

import sys

import pytest

from tests.fronts import Terminal
from tests.terminal.keys import CTRL_U, TAB

pytestmark = pytest.mark.slow

# A toolkit whose event loop leaves a mark on the screen.
BACKEND = """\
import os
from matplotlib.backend_bases import FigureCanvasBase, FigureManagerBase

class FigureManager(FigureManagerBase):
    def show(self):
        print("shown")

    @classmethod
    def start_main_loop(cls):
        print("waited")

class FigureCanvas(FigureCanvasBase):
    manager_class = FigureManager
    required_interactive_framework = "headless"
    served = 0

    def flush_events(self):
        self.served += 1
        if self.served == 3:
            os.write(1, b"served")
"""


def test_the_users_event_loop_outlasts_the_prompt(terminal):
    terminal.run("import asyncio; mine = asyncio.new_event_loop(); asyncio.set_event_loop(mine)")
    assert terminal.run("asyncio.get_event_loop() is mine") == "True\n"
    terminal.run("task = mine.create_task(asyncio.sleep(0, 5))")
    assert terminal.run("await task") == "5\n"
    assert terminal.run("asyncio.run(asyncio.sleep(0, 6))") == "6\n"
    terminal.type("async with asyncio.Lock():")
    terminal.new_line()
    terminal.type("print(asyncio.get_running_loop() is mine)")
    terminal.new_line()
    assert terminal.run() == "True\n"


def test_ctrl_c_cancels_an_await_and_leaves_other_tasks(terminal):
    terminal.paste(
        "import asyncio\n"
        "async def wait():\n"
        "    global other\n"
        "    other = asyncio.ensure_future(release.wait())\n"
        "    try:\n"
        "        asyncio.get_running_loop().call_soon(print, 'wait' + 'ing')\n"
        "        await asyncio.sleep(1000)\n"
        "    finally:\n"
        "        print('cleaned' + ' up')\n"
        "release = asyncio.Event()"
    )
    terminal.run(statements=3)
    terminal.press("await wait()\r")
    terminal.wait_until(lambda: "waiting" in terminal.text)
    terminal.press("\x03")
    terminal.wait_until(lambda: "KeyboardInterrupt" in terminal.text)
    terminal.wait_for_prompt()
    assert "cleaned up" in terminal.text and "CancelledError" not in terminal.text
    assert terminal.run("release.set(); await other") == "True\n"


def test_pdb_opens_after_an_error_but_not_after_a_typo(terminal):
    assert terminal.run("%pdb on") == "Automatic pdb calling has been turned ON\n"
    assert "SyntaxError" in terminal.run("1 +* 2")
    terminal.press("(lambda hidden: 1 / 0)(1000)\r")
    terminal.wait_until(lambda: terminal.current_line == "(Pdb)")
    terminal.press("p hidden + 234\rq\r")
    terminal.wait_for_prompt()
    assert "1234" in terminal.text
    assert terminal.run("%pdb") == "Automatic pdb calling has been turned OFF\n"


def test_import_lines_complete_without_running_the_module(terminal):
    (terminal.home / "my_package").mkdir()
    (terminal.home / "my_package/__init__.py").write_text(
        "open('ran', 'w')\ndef my_function(): ..."
    )
    (terminal.home / "my_package/inner_module.py").touch()
    for typed, completed in [
        ("import my_pack", "import my_package"),
        ("import os, my_package.inn", "import os, my_package.inner_module"),
        ("from my_package i", "from my_package import "),
        ("from my_package import my_f", "from my_package import my_function"),
        ("from collections import deque, Ord", "from collections import deque, OrderedDict"),
        ("import torch.distributions.categ", "import torch.distributions.categorical"),
        ("from torch.utils.data import DataLo", "from torch.utils.data import DataLoader"),
        ("%edit my_pack", "%edit my_package/"),
    ]:
        terminal.press(CTRL_U + typed + TAB)
        terminal.wait_until(lambda line=f"> {completed}": terminal.typed == line)
    assert not (terminal.home / "ran").exists()


def test_a_pasted_example_needs_no_dots(terminal):
    terminal.paste(
        ">>> rows = [1,\n            2]\n>>> for row in rows:\n>>>     print(row * 11)\n11"
    )
    assert terminal.run(statements=2).endswith("\n11\n22\n")


def test_wide_characters_count_twice_when_a_line_wraps(terminal):
    lines = terminal.run("raise ValueError(' '.join(['\\u540d' * 4] * 15))").splitlines()[-2:]
    assert [len(line.split()) for line in lines] == [10, 6]


def test_history_reset_edit_and_windows(tmp_path):
    (state := tmp_path / ".local/state/trepl").mkdir(parents=True)
    (state / "history").write_text("\n# 2001\n+needle = 0\n")
    (tmp_path / "toolkit.py").write_text(BACKEND)
    (tmp_path / "editor.py").write_text("import sys; open(sys.argv[1], 'w').write(input('text? '))")
    settings = {"XDG_STATE_HOME": str(state.parent), "VISUAL": f"{sys.executable} -IS editor.py"}
    with Terminal(tmp_path, size=(60, 100), **settings) as terminal:

        def answer(statement, question, reply):
            terminal.press(statement + "\r")
            terminal.wait_until(lambda: terminal.current_line.endswith(question))
            return terminal.run(reply)

        terminal.run("needle = 1")
        if sys.platform == "linux":  # Elsewhere the history is in another folder.
            assert terminal.run("%history -g needle") == "   ~: needle = 0\n   1: needle = 1\n"
        assert answer("%reset", "(y/[n])?", "") == "Nothing done.\n"
        assert answer("%edit", "text?", "needle + 1") == "2\n"
        answer("%reset", "(y/[n])?", "y")
        assert "NameError" in terminal.run("needle")

        def printed_by(statement, text):
            terminal.press(statement + "\r")
            terminal.wait_until(lambda: text in terminal.text + terminal.current_line)

        terminal.run("%env MPLBACKEND=module://toolkit")
        printed_by("import matplotlib.pyplot as plt; plt.figure(); plt.show()", "served")
        assert "shown" in terminal.text and "waited" not in terminal.text
        printed_by("for _ in [1]: plt.show()\r", "waited")
        printed_by("%matplotlib module://toolkit", "backend: module://toolkit")
        printed_by("print(plt.isinteractive(), 6 * 7)", "True 42")
