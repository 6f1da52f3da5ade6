"""The habits of `th`: help, `who`, shell commands, results, `print` and the command's options."""

import gc
import weakref

import pytest

from tests.fronts import run_trepl
from trepl.lua.help import summaries
from trepl.lua.interpreter import LuaInterpreter, name_at
from trepl.lua.runtime import Runtime


@pytest.fixture
def prompt():
    return LuaInterpreter(Runtime())


@pytest.fixture
def shown(prompt, capsys):
    def run(source):
        outcome = prompt.run(source)
        report = prompt.format_error(outcome.error) if outcome.error else outcome.text
        return capsys.readouterr().out + report

    return run


@pytest.mark.parametrize(
    ("question", "start", "words"),
    [
        ("?torch.randn", "torch.randn([res], [gen], sizes...)\n", "mean 0"),
        ("? torch.cmul", "torch.cmul([res], tensor, tensor2)\n", "With `res`"),
        ("x:add?", "Tensor:add([tensor], value)\nTensor:add([tensor], [value=1], t", "writes to"),
        ("?x:sum", "Tensor:sum()\nTensor:sum(dim)\n", "along a dimension"),
        ("?torch.CudaTensor", "torch.CudaTensor(sizes...", "not set"),
        ("?nn.Linear", "nn.Linear(inputSize, outputSize, [", "W * x + b"),
        ("?net.modules[1]", "net.modules[1]: an object of the class\nnn.Tanh()", "each element"),
        ("?net:getParameters", "nn.Module:getParameters()\n", "one vector"),
        ("help(optim.adam)", "optim.adam(evaluate, x, config, state)\n", "beta1"),
        ("?optim", "optim: a table\n", "adadelta  adagrad"),
        ("?paths.concat", "paths.concat(...)", "absolute"),
        ("?who", "who(withSystem)\n", "Lists your global variables"),
        ("?twice", "twice(value, ...)\n", "Doubles it."),
        ("??twice", "twice(value, ...)\n", "function twice(value, ...)\n  return 2 * value\nend"),
        ("?torch.nothing", "UsageError: ?torch.nothing: it is nil", "require"),
        ("?", "%debug", "%help"),
    ],
)
def test_help(shown, question, start, words):
    shown("require 'nn'; require 'optim'; x, net = torch.ones(2), nn.Sequential():add(nn.Tanh())")
    shown("-- Doubles it.\nfunction twice(value, ...)\n  return 2 * value\nend")
    text = shown(question)
    assert text.startswith(start) and words in text


def test_all_of_the_main_packages_has_help_and_nothing_else_does(prompt):
    packages = ["torch", "nn", "optim", "image", "cudnn", "threads", "cjson", "hdf5"]
    prompt.run("require 'nngraph'; x = torch.ones(1)")
    assert not prompt.run("; ".join(f"{each} = require '{each}'" for each in packages)).error
    owners = {"x:": "torch"} | {f"{each}.": each for each in packages}
    names = [(owner, name) for owner in owners for name in prompt.complete(owner)[1]]
    bare = {"".join(each) for each in names if "\n\n" not in prompt.help_on("".join(each))}
    settings = {f"cudnn.{each}" for each in ("benchmark", "fastest", "verbose", "version")}
    assert bare == {"cjson.null", *settings}
    methods = {("methods", name) for name in prompt.complete("nn.Module.")[1]}
    assert summaries().keys() - {(owners[owner], name) for owner, name in names} <= methods


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("y = torch.ra|ndn(3)", "torch.randn"),
        ("net:add(nn.Linear(f(1), |", "nn.Linear"),
        ("optim.sgd{|", "optim.sgd"),
        ("f(1) |", None),
    ],
)
def test_the_name_at_a_cursor(code, name):
    assert name_at(code.replace("|", ""), code.index("|")) == name


@pytest.mark.parametrize(
    ("cell", "text", "y"),
    [
        ("y = 5\n   - 1", "", 4),
        ("y = 5\n   -- less\n   - 1\n   - 1\ny", "3", 3),
        ("y = math.abs\n   (-2)", "", 2),
        ("y = tonumber\n   '2'", "", 2),
        ("y = 2\ntorch.ones(2)\n   :mul(y)\n   :sum()", "4", 2),
        ("y = 2\ny\n   + 1", "3", 2),
        ("y = 2;\n-y", "-2", 2),
        ("y = 2\n#'abc'", "3", 2),
        ("y = 2\n=y", "2", 2),
        ("y = 2\ny\n-- a note\n--[[ and\nanother ]]", "2", 2),
        ("y = 2\ny; -- hidden", "", 2),
        ("y = 2\n'a -- b'", "a -- b", 2),
    ],
)
def test_a_cells_last_statement_may_span_lines_and_precede_comments(prompt, shown, cell, text, y):
    assert shown(cell).strip() == text
    assert prompt.runtime.run("return y") == [y]


def test_who_lists_only_the_users_globals(shown):
    shown("batch, text, list = torch.ones(2, 3), 'a\\nb', {1, 2}")
    shown("1")
    assert shown("who()").split("\n") == [
        "== User Variables ==",
        "[batch] = DoubleTensor - size: 2x3",
        "[list]  = table - size: 2",
        '[text]  = string : "a\\nb"',
        "==",
        "",
    ]
    assert "[torch]" in shown("who(true)")


def test_results_are_kept_but_not_for_ever(prompt, shown):
    shown("torch.ones(2), 'b'")
    assert shown("#_RESULT, _RESULT[2], _LAST:sum(), #_RESULTS") == "2\tb\t2\t1\t\n"
    assert not prompt.tensors()
    first = weakref.ref(prompt.runtime.run("return _RESULTS[1]")[0])
    for number in range(10):
        shown(str(number))
    assert shown("#_RESULTS, _RESULTS[#_RESULTS]") == "12\t9\t\n"
    shown("collectgarbage(); collectgarbage();")
    gc.collect()
    assert first() is None


def test_a_shell_commands_output_is_shown_and_kept(prompt, shown):
    assert shown("$ echo 'a [[b'; exit 3") == "a [[b\n[exit status 3]\n"
    assert shown("_LAST == 'a [[b\\n'") == "true\t\n"
    assert prompt.statements_of("$ echo [[\n? torch.add\n1") == ["$ echo [[", "? torch.add", "1"]


def test_a_session_of_th_can_be_pasted(prompt):
    pasted = "  th> for i = 1, 2 do\n  ..> print(i) end\n  1\n  2\n      [0.0001s]\n  th> x\n  th>"
    assert prompt.statements_of(pasted) == ["for i = 1, 2 do\nprint(i) end", "x"]


def test_a_traceback_has_the_users_frames_and_the_calls_that_they_make(shown):
    shown("require 'nn'; require 'optim'; Mine = torch.class('nn.Mine', 'nn.Module')")
    shown("function Mine:updateOutput(x)\n  x:narrow(5, 1, 1)\nend")
    shown("net = nn.Sequential():add(nn.Sequential():add(nn.Mine()))")
    report = shown("optim.sgd(function(x) net:forward(x) end, torch.ones(2))")
    assert report.partition("stack traceback:\n\t")[2].split("\n\t") == [
        "[trepl]: in function 'narrow'",
        "input 2:2: in function 'updateOutput'",
        "[trepl]: in function 'forward'",
        "input 4:1: in function <input 4:1>",
        "[trepl]: in function 'sgd'",
        "input 4:1: in main chunk\n",
    ]


def test_import_keeps_the_users_globals(lua):
    assert lua("Linear = 1; import 'nn'; return Linear, Tanh == nn.Tanh") == (1, True)


@pytest.mark.slow
def test_a_script_prints_tables_and_gets_its_libraries(tmp_path):
    (tmp_path / "mine.lua").write_text("loaded = true")
    (tmp_path / "SCRIPT.LUA").write_text(
        "print(1, nil, loaded, nn.Tanh(), ...) print({a = {1}}) setprintlevel(1) print({{1}})"
    )
    done = run_trepl(tmp_path, "-l", "mine", "-lnn", "SCRIPT.LUA", "-l", "x")
    assert done.stdout == (
        "1\tnil\ttrue\tnn.Tanh\t-l\tx\n{\n  a : \n    {\n      1 : 1\n    }\n}\n{\n  1 : {...}\n}\n"
    )
    assert "nn.Tanh" in run_trepl(tmp_path, "-l", "nn", stdin="torch.type(nn.Tanh())").stdout
    done = run_trepl(tmp_path, "-l", "absent", "SCRIPT.LUA")
    assert (done.returncode, done.stdout) == (1, "") and "'absent' not found" in done.stderr
