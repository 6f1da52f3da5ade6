import sys

import pytest

from tests.fronts import UNTIL_CTRL_C, Terminal, run_trepl, without_timings
from tests.terminal.keys import BACKSPACE, CTRL_C, CTRL_D, TAB, UP

pytestmark = pytest.mark.slow


def test_values_timings_and_highlighting(terminal):
    row = terminal.screen.cursor.y
    assert terminal.run("torch.ones(2)") == " 1\n 1\n[torch.FloatTensor of size 2]\n\n"
    assert len(terminal.line(row + 5)) == terminal.screen.columns - 1
    name, number = (terminal.screen.buffer[row][column] for column in (2, 13))
    assert (name.data, name.fg, number.data, number.fg) == ("t", "default", "2", "cyan")

    assert terminal.run("_.sum().item();  # hidden") == ""
    assert terminal.run("print('unfinished', end=''); _.numel()") == "unfinished\n2\n"
    assert terminal.run("1 / 0").endswith("ZeroDivisionError: division by zero\n")
    assert terminal.run("1; 2") + terminal.run("3") + terminal.run("_, __") == "2\n3\n(3, 2)\n"


def test_a_block_is_indented_and_ends_at_an_empty_line(terminal):
    for keys in ["def sign(x):", "if x < 0:", "return -1", "if x:", "x = 1"]:
        terminal.type(keys)
        terminal.new_line()
    terminal.press(BACKSPACE + BACKSPACE + TAB)
    terminal.type("return x")
    terminal.new_line()
    terminal.run()
    assert without_timings(terminal.text).splitlines() == [
        "> def sign(x):",
        ">>     if x < 0:",
        ">>         return -1",
        ">>     if x:",
        ">>         x = 1",
        ">>     return x",
        ">>",
    ]
    assert terminal.run("sign(-5), sign(5)") == "(-1, 1)\n"


def test_a_block_sent_as_keys_keeps_its_own_indentation(terminal):
    assert terminal.run("for n in 1, 2:\r    m = n\r    print(m)\r").endswith(">>\n1\n2\n")


@pytest.mark.parametrize(
    "text",
    [
        "> x = 2\n   [0.0001s]\n> x\nold output\n> if x:\n>>     print(x * 2)\n4\n",
        ">>> x = 2\n>>> x\nold output\n>>> if x:\n...     print(x * 2)\n... \n4\n>>> ",
        "    x = 2\n\n    x\n    if x:\n        print(x * 2)\n",
    ],
    ids=["trepl", "python", "indented"],
)
def test_pasted_text_runs_statement_by_statement(terminal, text):
    terminal.paste(text)
    terminal.run(statements=3)
    shown = without_timings(terminal.text)
    assert shown == "> x = 2\n> x\n2\n> if x:\n>>     print(x * 2)\n4\n"


def test_ctrl_c_keeps_the_variables(terminal):
    terminal.run("x = 42")
    terminal.type("x = 0")
    terminal.press(CTRL_C)
    terminal.wait_for_prompt()

    terminal.run(f"def wait(*_): print('wait' + 'ing'); {UNTIL_CTRL_C}")
    terminal.run("class Slow: __repr__ = wait")
    for count, statements in enumerate(["wait()\nx = 0", "Slow()"], start=1):
        terminal.paste(statements)
        terminal.press("\r")
        terminal.wait_until(lambda count=count: terminal.text.count("waiting") == count)
        terminal.press(CTRL_C)
        terminal.wait_until(lambda count=count: terminal.text.count("KeyboardInterrupt") == count)
        terminal.wait_for_prompt()
    assert terminal.run("x") == "42\n"


def test_ctrl_c_stops_a_flood_of_output(terminal):
    terminal.press("x = 42; 'ab' * 50_000_000\r")
    terminal.wait_until(lambda: "abab" in terminal.text)
    terminal.press(CTRL_C)
    terminal.wait_for_prompt()
    assert terminal.text.endswith("KeyboardInterrupt\n")
    terminal.clear()
    assert terminal.run("x") == "42\n"


def test_history_is_saved_for_the_next_session(tmp_path):
    with Terminal(tmp_path, size=(24, 200)) as first:
        first.paste("if True:\n    print('é' * 2)\n")
        first.run()
        first.press(CTRL_D)
        assert first.exit_status() == 0
    with Terminal(tmp_path, size=(24, 200)) as second:
        second.press(UP)
        second.wait_until(lambda: "print" in second.current_line)
        assert second.run("\x1b") == "éé\n"
    [history] = tmp_path.rglob("history")
    assert history.stat().st_mode & 0o777 == 0o600


def test_session_works_without_its_history_file(tmp_path):
    for blocked in (".local", "Library"):
        (tmp_path / blocked).write_text("a file where a folder should be")
    with Terminal(tmp_path, size=(24, 200)) as terminal:
        assert terminal.run("1").startswith("trepl: history is not saved: ")
        assert terminal.run("2") == "2\n"


@pytest.mark.parametrize(("keys", "status"), [("exit(3)\r", 3), ("exit\r", 0)])
def test_leaving(keys, status, tmp_path):
    with Terminal(tmp_path, size=(24, 80)) as terminal:
        terminal.press(keys)
        assert terminal.exit_status() == status


def test_input_and_the_debugger_share_the_terminal(terminal):
    terminal.run("def f(hidden): 1 / 0")
    terminal.run("f(41)")
    terminal.press("import pdb; pdb.pm()\r")
    terminal.wait_until(lambda: terminal.current_line == "(Pdb)")
    terminal.press("hidden + 1\r")
    terminal.wait_until(lambda: terminal.text.endswith("\n42\n"))
    terminal.run("continue")


def test_a_plain_terminal_after_a_script(tmp_path):
    settings = {"NO_COLOR": "1", "PYTHONIOENCODING": "ascii"}
    with Terminal(tmp_path, "-i", "-c", "x = 6", size=(40, 80), **settings) as terminal:
        assert terminal.run("x * 7") == "42\n"
        assert terminal.run("print(chr(233)); chr(8364)") == "\\xe9\n'\\u20ac'\n"
        loaded = terminal.run("import sys; {'IPython', 'jedi', 'trepl.gpu'} & {*sys.modules}")
        assert loaded == "set()\n"
        assert terminal.run("raise ValueError(chr(233))").endswith("ValueError: \\xe9\n")
        terminal.process.send(b"'caf\xe9'")
        assert terminal.run().startswith("UsageError: the terminal sent bytes that are not ascii")
        terminal.press("torch.ones(")
        terminal.wait_until(lambda: terminal.hint.startswith("ones("))
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        assert {cell.fg for cell in cells} | {cell.bg for cell in cells} == {"default"}


def test_output_follows_the_width_and_the_saved_session_replays(tmp_path):
    with Terminal(tmp_path, size=(300, 41)) as terminal:
        terminal.run("x = torch.arange(40.).view(2, 20) / 3")
        for source in ("x", "print(x)", "[x[0, :8]]", "%help", "torch.prod?", "x.max(0)"):
            terminal.run(source)
        assert "Columns 0 to 3\n" in terminal.text
        terminal.run("%verify on")
        for source in (
            "%timeit -n1 -r1 x",
            "nn.BatchNorm2d(8)",
            "torch.tensor([2**24 + 1]).half()",
        ):
            lines = terminal.run(source).splitlines()
            assert len(lines) > 1 and lines[1].startswith("  "), lines
        terminal.run("%verify off")
        terminal.run("!echo shell")
        report = terminal.run("print('> a', end=''); x + x.t()")
        assert "\n  other is torch.FloatTensor of size 20x2\n" in report
        terminal.press(f"print('wait' + 'ing'); {UNTIL_CTRL_C}\r")
        terminal.wait_until(lambda: terminal.text.endswith("\nwaiting\n"))
        terminal.press(CTRL_C)
        terminal.wait_until(lambda: "KeyboardInterrupt" in terminal.text)
        terminal.wait_for_prompt()
        assert terminal.run("%save 'my café'") == "Saved the session in my café.trepl\n"
    saved = (tmp_path / "my café.trepl").read_text(encoding="utf-8")
    printed = saved[: saved.index("> %verify on")].splitlines()
    assert max(len(line) for line in printed if not line.startswith(("> ", "File:"))) <= 41
    assert "> x\nColumns 0 to 3\n" in saved and "\\> a\nTraceback" in saved
    assert "\n> # print('wait'" in saved and "%save" not in saved.rpartition("> !echo")[2]
    checked = run_trepl(tmp_path, "check", "my café.trepl")
    assert checked.returncode == 0, checked.stdout


def test_a_script_that_closes_the_streams_and_exits_leaves_the_session_whole(tmp_path):
    (tmp_path / "leaving.py").write_text(
        "import sys\nwith sys.stdout, sys.stderr.buffer:\n    made = 1\nexit()"
    )
    with Terminal(tmp_path, size=(24, 80)) as terminal:
        terminal.run("%run leaving.py")
        terminal.press("made + int(input('how ' + 'many? '))\r")
        terminal.wait_until(lambda: terminal.current_line == "how many?")
        assert terminal.run("2") == "3\n"


def test_the_start_up_file_runs_first_and_can_choose_vi(tmp_path):
    startup = tmp_path / "settings" / "trepl" / "startup.py"
    startup.parent.mkdir(parents=True)
    startup.write_bytes("\ufeffword = 'é'\r\nword\r\n%vi on\r\n1 / 0\r\nword = 2\r\n".encode())
    settings = {"XDG_CONFIG_HOME": str(tmp_path / "settings")}
    if sys.platform != "linux":
        settings = {"TREPL_STARTUP": str(startup)}
    with Terminal(tmp_path, size=(40, 200), **settings) as terminal:
        assert f"{startup} stopped at an error" in terminal.text
        assert "ZeroDivisionError" in terminal.text and "'é'" not in terminal.text
        terminal.wait_until(lambda: terminal.status_bar.startswith("vi insert | cpu"))
        terminal.press("wrong word\x1b")
        terminal.wait_until(lambda: terminal.status_bar.startswith("vi normal"))
        assert terminal.run("0dw") == "'é'\n"
        terminal.run("%vi off")
        terminal.wait_until(lambda: terminal.status_bar.startswith("cpu"))


def test_a_missing_start_up_file_is_named(tmp_path):
    with Terminal(tmp_path, "--vi", size=(24, 80), TREPL_STARTUP="gone.py") as terminal:
        assert "trepl: cannot read gone.py: No such file" in terminal.text
        terminal.wait_until(lambda: terminal.status_bar.startswith("vi insert"))
