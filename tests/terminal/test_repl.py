import pytest

from tests.fronts import Terminal, without_timings

CTRL_C, CTRL_D, CTRL_U, TAB, BACKSPACE, UP = "\x03", "\x04", "\x15", "\t", "\x7f", "\x1b[A"


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path) as terminal:
        yield terminal


def test_values_timings_and_highlighting(terminal):
    row = terminal.screen.cursor.y
    assert terminal.run("torch.ones(2)") == " 1\n 1\n[torch.FloatTensor of size 2]\n\n"
    assert len(terminal.line(row + 5)) == terminal.screen.columns - 1
    name, number = (terminal.screen.buffer[row][column] for column in (2, 13))
    assert (name.data, name.fg, number.data, number.fg) == ("t", "default", "2", "cyan")

    assert terminal.run("_.sum().item();  # hidden") == ""
    assert terminal.run("print('unfinished', end=''); _.numel()") == "unfinished\n2\n"
    assert terminal.run("1 / 0").endswith("ZeroDivisionError: division by zero\n")
    assert (
        terminal.run("import sys; {'IPython', 'jedi', 'trepl.gpu'} & {*sys.modules}") == "set()\n"
    )


def test_a_block_is_indented_and_ends_at_an_empty_line(terminal):
    for keys in ["def sign(x):", "if x < 0:", "return -1", "if x:", "x = 1"]:
        terminal.type(keys)
        terminal.new_line()
    terminal.press(BACKSPACE + BACKSPACE + TAB)
    terminal.type("return x")
    terminal.new_line()
    terminal.run()
    assert without_timings(terminal.text).splitlines()[1:] == [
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
    shown = without_timings(terminal.text).split("\n", 1)[1]
    assert shown == "> x = 2\n> x\n2\n> if x:\n>>     print(x * 2)\n4\n"


def test_ctrl_c_keeps_the_variables(terminal):
    terminal.run("import time; x = 42")
    terminal.type("x = 0")
    terminal.press(CTRL_C)
    terminal.wait_for_prompt()

    terminal.run("def wait(*_): print('wait' + 'ing'); time.sleep(1000)")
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
    assert terminal.run("x") == "42\n"


def test_tab_completes(terminal):
    terminal.run("tensors = [torch.ones(1)]")
    for typed, completed in [
        ("nn.Sequen", "nn.Sequential"),
        ("1 + tensors[0].index_sel", "1 + tensors[0].index_select"),
        ("torch.autograd.Varia", "torch.autograd.Variable"),
        ("whil", "while"),
    ]:
        terminal.press(CTRL_U + typed + TAB)
        terminal.wait_until(lambda line=f"> {completed}": terminal.current_line == line)


def test_history_is_saved_for_the_next_session(tmp_path):
    with Terminal(tmp_path) as first:
        first.paste("if True:\n    print('é' * 2)\n")
        first.run()
        first.press(CTRL_D)
        assert first.exit_status() == 0
    with Terminal(tmp_path) as second:
        second.press(UP)
        second.wait_until(lambda: "print" in second.current_line)
        assert second.run("\x1b") == "éé\n"
    [history] = tmp_path.rglob("history")
    assert history.stat().st_mode & 0o777 == 0o600


def test_session_works_without_its_history_file(tmp_path):
    for blocked in (".local", "Library"):
        (tmp_path / blocked).write_text("a file where a folder should be")
    with Terminal(tmp_path) as terminal:
        assert terminal.run("1").startswith("trepl: history is not saved: ")
        assert terminal.run("2") == "2\n"


@pytest.mark.parametrize(("keys", "status"), [("exit(3)\r", 3), ("exit\r", 0), ("quit()\r", 0)])
def test_leaving(terminal, keys, status):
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


def test_i_follows_a_script(tmp_path):
    with Terminal(tmp_path, "-i", "-c", "x = 6") as terminal:
        assert terminal.run("x * 7") == "42\n"


def test_no_color(tmp_path):
    with Terminal(tmp_path, NO_COLOR="1") as terminal:
        terminal.run("1 / 0")
        rows = terminal.screen.buffer.values()
        assert {cell.fg for row in rows for cell in row.values()} == {"default"}
