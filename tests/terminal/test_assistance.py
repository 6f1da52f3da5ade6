"""What the terminal offers while a statement is being typed."""

import re

import pytest

from tests.fronts import without_timings
from tests.terminal.keys import CTRL_R, CTRL_U, RIGHT, TAB, UP

pytestmark = pytest.mark.slow


def test_tab_completes(terminal):
    (terminal.home / "my data").mkdir()
    (terminal.home / "my data" / "café.py").touch()
    terminal.run("tensors = [torch.ones(1)]")
    for typed, completed in [
        ("nn.Sequen", "nn.Sequential"),
        ("1 + tensors[0].index_sel", "1 + tensors[0].index_select"),
        ("torch.ones(exit()).t().index_sel", "torch.ones(exit()).t().index_select"),
        ("tensors[0].sum(0, keep", "tensors[0].sum(0, keepdim="),
        ("whil", "while"),
        ("%ver", "%verify"),
        ("%cu", "%%cuda"),
        ("%nan of", "%nan off"),
        ("%timeit tensors[0].index_sel", "%timeit tensors[0].index_select"),
        ("open('my data/c", "open('my data/café.py"),
        ("%run my", "%run 'my data/"),
        ('!cat -n "my data/c', '!cat -n "my data/café.py'),
    ]:
        terminal.press(CTRL_U + typed + TAB)
        terminal.wait_until(lambda line=f"> {completed}": terminal.typed == line)


def test_several_completions_are_listed(terminal):
    terminal.press("torch.argm" + TAB)
    below = range(1, 4)
    terminal.wait_until(
        lambda: {"argmax", "argmin"} <= set(" ".join(map(terminal.line, below)).split())
    )


def test_the_hint_marks_the_current_parameter_and_fits(terminal):
    def marked():
        row = terminal.screen.buffer[terminal.screen.cursor.y + 1]
        return "".join(row[x].data for x in sorted(row) if row[x].underscore)

    terminal.type("nn.Linear(len([1, 2]), ")
    terminal.wait_until(lambda: marked() == "out_features")
    assert terminal.hint.startswith("Linear(in_features, out_features, bias=True")

    terminal.press(CTRL_U + "nn.Conv2d(1, dtype=")
    terminal.wait_until(lambda: marked() == "dtype=None")
    assert terminal.hint.startswith("Conv2d(..., ") and terminal.hint.endswith(")")

    terminal.press(")")
    terminal.wait_until(lambda: not terminal.hint)


def test_history_is_suggested_and_searched(terminal):
    terminal.run("'needle'.upper()")
    terminal.run("2 + 2")
    terminal.type("'nee")
    terminal.wait_until(lambda: terminal.current_line == "> 'needle'.upper()")
    assert terminal.run(RIGHT) == "'NEEDLE'\n"

    terminal.press("2 +" + UP)
    terminal.wait_until(lambda: terminal.typed == "> 2 + 2")

    terminal.clear()
    terminal.press(CTRL_R + "dle'.up")
    terminal.wait_until(lambda: terminal.line(0) == "> 'needle'.upper()")
    terminal.press("\r")
    terminal.wait_until(lambda: terminal.screen.cursor.y == 0)
    assert terminal.run() == "'NEEDLE'\n"


def test_a_suggestion_is_not_run_or_left_on_the_screen(terminal):
    terminal.run("1000 + 1")
    terminal.type("1000")
    terminal.wait_until(lambda: terminal.current_line == "> 1000 + 1")
    terminal.run()
    assert without_timings(terminal.text).endswith("> 1000\n1000\n")


def test_the_status_bar_shows_each_device_with_its_memory(terminal):
    terminal.run("big = torch.empty(1 << 20, device='cuda')")
    status = re.compile(r"cpu.* \| cuda:0 .*emulated.* 4\.0 MiB")
    terminal.wait_until(lambda: status.fullmatch(terminal.status_bar))
    terminal.run("del big")
    terminal.wait_until(lambda: terminal.status_bar.endswith(" 0 bytes"))


def test_a_typed_cell_ends_at_an_empty_line_outside_braces(terminal):
    for keys in ["%%unknown", "void f() {", "", "}"]:
        terminal.type(keys)
        terminal.new_line()
    assert terminal.run().startswith("UsageError: %%unknown: no such magic")


@pytest.mark.parametrize(
    "text",
    [
        "%%unknown\nint a;\n\n\nint b;\n%%\n6 * 7",
        "> %%unknown\n>> int a;\n>>\n>>\n>> int b;\nold output\n> 6 * 7\n",
    ],
    ids=["code", "transcript"],
)
def test_a_pasted_cell_keeps_its_empty_lines(terminal, text):
    terminal.paste(text)
    terminal.run(statements=2)
    shown = without_timings(terminal.text)
    assert shown.startswith("> %%unknown\n>> int a;\n>>\n>>\n>> int b;\n>> %%\nUsageError")
    assert shown.endswith("> 6 * 7\n42\n")


def test_a_cell_sent_as_keys_keeps_its_empty_lines(terminal):
    assert terminal.run("%%unknown\rint a;\r\rint b;\r").startswith(">> int a;\n>>\n>> int b;\n")


def test_questions_and_commands_run_at_one_enter(terminal):
    assert "Signature: torch.outer(input: Tensor" in terminal.run("torch.outer?")
    assert terminal.run("!test -t 1 && echo '(on a terminal'") == "(on a terminal\n"
