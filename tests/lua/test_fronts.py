"""The command, the prompt and the %%lua cell."""

import signal
import subprocess
import sys

import pytest

import trepl as torch
from tests.fronts import TIMEOUT, Kernel, Terminal, allow_ctrl_c, environment, run_trepl
from trepl.lua import magic
from trepl.lua.interpreter import LuaInterpreter
from trepl.lua.runtime import Runtime
from trepl.session.interpreter import Interpreter


@pytest.fixture
def prompt():
    return LuaInterpreter(Runtime())


def shown(prompt, source):
    outcome = prompt.run(source)
    return prompt.format_error(outcome.error) if outcome.error else outcome.text


TABLE = """\
{
  1 : "a"
  inner :\x20
    {
      empty : {}
    }
  self : {...}
  x : DoubleTensor - size: 2x3
}
"""


def test_values_show_as_in_th(prompt):
    assert shown(prompt, "1 + 1, nil, 'a'") == "2\tnil\ta\t\n"
    assert shown(prompt, "= 3 -- three") == "3\t\n"
    assert shown(prompt, "torch.ones(1)") == " 1\n[torch.DoubleTensor of size 1]\n\n"
    assert shown(prompt, "t = {'a', x = torch.ones(2, 3), inner = {empty = {}}} t.self = t") == ""
    assert shown(prompt, "t") == TABLE
    assert shown(prompt, "t;") == ""
    assert prompt.run("-- nothing").timing is None


def test_statements_end_where_lua_says(prompt):
    pieces = ["x = 1 +\n2", "x", "function f()\n\n  return [[\n]]\nend", "y = = 1", "%time f(\n)"]
    assert prompt.statements_of("\n".join(pieces) + "\n\n") == pieces
    assert prompt.is_unfinished("1 +") and not prompt.is_unfinished("x = 'open")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("y = torch.rand", ["rand", "randn", "random", "randperm"]),
        ("x:nEl", ["nElement"]),
        ("t.list[1]:resize", ["resize", "resizeAs"]),
        ("t.", ["list", "method"]),
        ("t:", ["method"]),
        ("timer:res", ["reset", "resume"]),
        ("'a'..whi", ["while"]),
        ("f().x", []),
        ("none.x.y", []),
    ],
)
def test_completion(prompt, typed, expected):
    prompt.run("x = torch.ones(2); t = {list = {x}, method = print}; timer = torch.Timer()")
    assert prompt.complete(typed)[1] == expected


def test_debug_modes_count_from_one(prompt, capsys):
    try:
        prompt.run("%nan on")
        prompt.run("%verify on")
        assert "element [1, 2]" in shown(prompt, "torch.Tensor{{1, 0}}:log()")
        prompt.run("torch.LongTensor{16777217}:float();")
    finally:
        prompt.run("%nan off")
        prompt.run("%verify off")
    assert capsys.readouterr().err.splitlines()[-1].startswith("input 2:1: warning: ")


def test_a_cell_shares_tensors_by_name(capsys):
    magic._cells.cache_clear()
    x = torch.ones(2, requires_grad=True)
    python = Interpreter({"x": x, "n": 3, "path": torch.ones(1)})
    assert (
        python.run("%%lua -i n -o t\nx:mul(n)\ny = x:long()\nt = {a = {1}}\nx:sum()").error is None
    )
    assert capsys.readouterr().out == "6\t\n"
    names = python.namespace
    assert names["x"] is x and x.tolist() == [3, 3] and names["t"] == {"a": [1]}
    names["y"][0] = 7
    python.run("%%lua\nprint(y[1], type(path))\nx:resize(1);")
    assert capsys.readouterr().out == "7\ttable\t\n"
    assert x.shape == (2,) and names["x"].shape == (1,)
    error = python.run("%%lua\nlocal z = 1\nx:add(y)").error
    assert python.format_error(error).startswith("input 3:3: add: invalid arguments")


def test_a_cell_passes_a_number_exactly_or_refuses_it():
    python = Interpreter({"zero": -0.0, "large": 2**53 + 1})
    assert python.run("%%lua -i zero -o same\nsame = zero").error is None
    assert repr(python.namespace["same"]) == "-0.0"
    assert "-i large: Lua would round" in str(python.run("%%lua -i large\nlarge").error)


def test_a_cell_refuses_a_dtype_that_lua_lacks():
    python = Interpreter({"x": torch.ones(2, dtype=torch.uint16)})
    assert "x: Lua has no tensors of uint16" in str(python.run("%%lua\nx:sum()").error)


@pytest.mark.slow
def test_a_script_gets_its_arguments_and_luas_print(tmp_path):
    source = "\ufeff#!/usr/bin/env th\r\nprint(arg[0], #arg, ...)\r\nerror('é')\r\n"
    (tmp_path / "my é.lua").write_bytes(source.encode())
    done = run_trepl(tmp_path, "my é.lua", "-i", "b")
    assert (done.returncode, done.stdout) == (1, "my é.lua\t2\t-i\tb\n")
    assert done.stderr.startswith("my é.lua:3: é\nstack traceback:\n")
    assert run_trepl(tmp_path, "--lua", "-e", "os.exit(4)").returncode == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "frames"),
    [
        ("while true do end", b""),
        ("io.read() print('went on')", b""),
        ("while true do x:add(1) end", b"\n\t(command line):1: in main chunk"),
    ],
)
def test_ctrl_c_ends_a_script(tmp_path, work, frames):
    code = f"x = torch.ones(1):add(1) print(1) {work}"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-m", "trepl", "--lua", "-e", code],
        env=environment(tmp_path),
        preexec_fn=allow_ctrl_c,
        **pipes,
    ) as script:
        assert script.stdout.readline() == b"1\n"
        script.send_signal(signal.SIGINT)
        assert script.wait(TIMEOUT) == 128 + signal.SIGINT
        assert script.stdout.read() == b""
        report = script.stderr.read()
    assert report.startswith(b"interrupted!") and report.endswith(frames + b"\n")


ENDLESS = [
    "while true do end",
    "while true do pcall(function() while true do x:add(1) end end) end",
    "coroutine.wrap(function() repeat until false end)()",
]


@pytest.mark.slow
def test_the_terminal_continues_completes_and_is_interrupted(tmp_path):
    with Terminal(tmp_path, "--lua") as terminal:
        terminal.type("x = torch.ones(")
        terminal.new_line()
        terminal.run("3)")
        terminal.press("x:nEl\t")
        terminal.wait_until(lambda: terminal.current_line.endswith("nElement"))
        assert terminal.run("()").strip() == "3"
        for count, loop in enumerate(ENDLESS, start=1):
            terminal.press(f"print(1000 + {count}) {loop}\r")
            terminal.wait_until(lambda count=count: f"\n{1000 + count}" in terminal.text)
            terminal.press("\x03")
            terminal.wait_until(lambda count=count: terminal.text.count("interrupted!") == count)
            terminal.wait_for_prompt()
        assert terminal.run("x:dim()").strip() == "1"


@pytest.mark.slow
def test_a_notebook_shows_output_and_errors_and_is_interrupted(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.run("x = torch.zeros(2)")
        assert kernel.run("%%lua\nio.write('é', 1, '\\n')\nx:add(2);").text.startswith("é1\n")
        assert kernel.run("print(x.tolist())").text.startswith("[2.0, 2.0]")
        report = kernel.run("%%lua\nx:narrow(2, 1, 1)").text
        assert "narrow: dimension 2" in report and ".py" not in report
        stopped = kernel.run(
            "%%lua\nio.write('in') while true do end",
            on_output=lambda sent: (
                sent["msg_type"] == "stream" and kernel.manager.interrupt_kernel()
            ),
        )
        assert "interrupted!" in stopped.text
