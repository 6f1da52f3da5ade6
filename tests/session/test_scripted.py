import subprocess
import sys

import pytest

from tests.fronts import run_trepl, without_timings
from trepl.display.timing import is_timing_line
from trepl.session.transcript import parse

BEHAVIOUR = """\
> # A comment.
> 6 * 7
42
> _ + 1;
> "é" * 2 ;  # hidden
> "#;"  # shown;
'#;'
> 1; _
'#;'
> for n in range(2): n
> None
> torch.ones(2)
 1
 1
[torch.FloatTensor of size 2]

> from __future__ import annotations
> def f(x: undefined): return x
> f.__annotations__
{'x': 'undefined'}
> import inspect, pickle, sys
> print(inspect.getsource(f), end="")
def f(x: undefined): return x
> class Point:
>>     x = 1
>>
>>     y = 2
> type(pickle.loads(pickle.dumps(Point()))) is Point
True
> __name__, sys.argv, '' in sys.path
('__main__', [''], True)
> nn is torch.nn, F is torch.nn.functional
(True, True)
> del F
> "F" in dir()
False
> sys.displayhook = lambda value: print("shown", value)
> 5
shown 5
"""

AWKWARD_OUTPUT = r"""
import ctypes, os, subprocess, sys
print("> a\n>> b\n\\c\rd\r> e")
print("unfinished", end="")
print("first"); os.write(1, b"> raw \xff\n"); subprocess.run(["echo", "> child"]); print("last")
ctypes.CDLL(None).printf(b"> from C");
print("x" * 200_000)
print("aside", file=sys.stderr)
raise ValueError("one\n> two")
"""


def test_statements_behave_as_if_typed(tmp_path):
    script = "\n\n".join(entry.source for entry in parse(BEHAVIOUR))
    done = run_trepl(tmp_path, stdin=script)
    assert (without_timings(done.stdout), done.stderr, done.returncode) == (BEHAVIOUR, "", 0)
    timings = [line for line in done.stdout.splitlines() if is_timing_line(line)]
    assert [len(line) for line in timings] == [80] * (len(parse(BEHAVIOUR)) - 1)


def test_a_tensor_is_printed_without_the_slow_imports(tmp_path):
    script = "torch.ones(1)\nimport sys\nprint(*sys.modules)"
    loaded = set(parse(run_trepl(tmp_path, stdin=script).stdout)[-1].output[0].split())
    assert "trepl.engine.tensor" in loaded
    assert not loaded & {"trepl.nn", "trepl.gpu", "IPython", "ipykernel", "prompt_toolkit"}
    assert "torch._C" not in loaded  # `torch` is trepl itself, and PyTorch would load this.


def test_all_output_is_escaped_in_order_and_replays(tmp_path):
    done = run_trepl(tmp_path, stdin=AWKWARD_OUTPUT)
    outputs = [entry.output[:-1] for entry in parse(done.stdout)]
    assert outputs[1:7] == [
        ["\\> a", "\\>> b", "\\\\c", "d", "\\> e"],
        ["unfinished"],
        ["first", "\\> raw \\xff", "\\> child", "last"],
        ["\\> from C"],
        ["x" * 200_000],
        [],
    ]
    assert outputs[7][-2:] == ["ValueError: one", "\\> two"]
    assert done.stderr == "aside\n"

    (tmp_path / "again.trepl").write_text(done.stdout, encoding="utf-8")
    assert run_trepl(tmp_path, "check", "again.trepl").stdout == "again.trepl: ok, 8 statements\n"


def test_session_goes_on_after_errors_and_exits_with_1(tmp_path):
    script = "x = 1\n1 / 0\ny = (\nreturn\ninput()\n'\0'\nx + 1\n"
    done = run_trepl(tmp_path, stdin=script)
    last_lines = [entry.output[-2].split(":")[0] for entry in parse(done.stdout)[1:]]
    assert last_lines[:4] == ["ZeroDivisionError", "SyntaxError", "SyntaxError", "EOFError"]
    assert (last_lines[5], done.returncode, done.stderr) == ("2", 1, "")


@pytest.mark.parametrize(
    ("script", "status"), [("exit()", 0), ("exit(5)", 5), ("1 / 0\nexit()", 1), ("exit('bye')", 1)]
)
def test_exit_stops_the_session(script, status, tmp_path):
    done = run_trepl(tmp_path, stdin=script + "\nprint('too late')")
    assert (done.returncode, "too late" in done.stdout) == (status, False)


def test_windows_text_is_read_and_utf_8_is_written(tmp_path):
    script = "\ufeffif 1:\r\n    print('é')\r\n"
    done = run_trepl(tmp_path, stdin=script, PYTHONIOENCODING="ascii")
    assert without_timings(done.stdout) == "> if 1:\n>>     print('é')\né\n"


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_other_encodings_are_refused_before_anything_runs(encoding, tmp_path):
    done = run_trepl(tmp_path, stdin="1\n2\n'é'\n".encode(encoding))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("trepl: cannot read standard input") and "UTF-8" in done.stderr


LONG_SESSION = """\
import gc, sys
def blocks(): gc.collect(); return sys.getallocatedblocks()
{statements}
before = blocks()
{statements}
blocks() - before
import inspect; inspect.getsource(blocks)[:10]
%save long
"""


@pytest.mark.parametrize("count", [1100, pytest.param(50_000, marks=pytest.mark.exhaustive)])
def test_a_long_session_takes_no_more_memory(count, tmp_path):
    statements = "\n".join(f"x = torch.tensor({number}); x.item()" for number in range(count))
    entries = parse(run_trepl(tmp_path, stdin=LONG_SESSION.format(statements=statements)).stdout)
    growth, source, _ = (entry.output[0] for entry in entries[-3:])
    assert int(growth) < 300
    assert source == "'def blocks'"
    assert len(parse((tmp_path / "long.trepl").read_text())) == len(entries) - 1


def test_files_in_the_working_folder_do_not_hide_the_standard_library(tmp_path):
    for name in ("statistics", "difflib", "mine"):
        (tmp_path / f"{name}.py").write_text("found = 'mine'")
    done = run_trepl(tmp_path, stdin="import mine\n%time mine.found\nmien")
    assert "\n'mine'\n" in done.stdout and "\nNameError: " in done.stdout
    assert not done.stderr


@pytest.mark.parametrize(
    ("redirection", "cause"),
    [("<&-", "is closed"), (">&-", "is closed"), (">/dev/full", "No space")],
)
def test_a_stream_that_cannot_be_used_is_named(redirection, cause):
    command = f'echo 1 | "$0" -m trepl {redirection}'
    done = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert done.returncode == 2
    assert cause in done.stderr and done.stderr.count("\n") == 1
