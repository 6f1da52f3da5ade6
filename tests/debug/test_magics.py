"""The magics and the tracebacks, through the fronts."""

import re

import pytest

from tests.debug.sessions import FRONTS, in_script, last_line
from tests.fronts import Kernel, Terminal, run_trepl

pytestmark = pytest.mark.slow

SETUP = """\
import time
from trepl.engine.tensor.backends import backend_for
x, w = torch.ones(2, 3), torch.ones(4, 3)
model = nn.Sequential(nn.Linear(3, 4), nn.Sequential(nn.ReLU(), nn.Linear(5, 2)))
leaf = torch.zeros(3, requires_grad=True)
queue, runs = [], []
def finish():
    while queue: time.sleep(queue.pop())
backend_for("cuda").synchronize = finish  # A device that takes its time over what is queued."""
NUMBERED = {
    "%%time\nx\n1 / 0": r'File "(<input \d+>|In\[\d+\])", line 3, in <module>\n    1 / 0\n',
    "%%time x\n1 / 0": r"line 2, in <module>\n    1 / 0\n",
    "%%profile\n\n1 / 0": r"line 3, in <module>\n    1 / 0\n",
    "%%timeit\nx\n1 / 0": r"line 3, in <module>\n    1 / 0\n",
    "%%lua\nlocal y\nerror('no')": r"input \d+:3: no\n",
}
MASKED_SOFTMAX = "x.masked_fill(torch.eye(2, 3) > 0, -torch.inf).softmax(1).sum().item()"
MASKED = "x.masked_fill(x > 0, -torch.inf)"
WARNING = "%%time\nx\nnn.Softmax()(x);"
NUMPY_WARNING = "x.numpy()[:0].mean();"
THROUGH_A_LIBRARY = """\
import copy; model.register_forward_pre_hook(lambda *_: copy.deepcopy(i for i in ())); model(x)"""
STATEMENTS = [
    SETUP,
    "%debug",
    "model(x)",
    "%tb",
    "x @ w",
    *NUMBERED,
    WARNING,
    NUMPY_WARNING,
    "%nan on",
    "%nan",
    "(x - 2).log()",
    MASKED_SOFTMAX,
    MASKED,
    "loss = 2 * leaf.sqrt().sum()",
    "loss.backward()",
    "%nan off",
    "(x - 3).log().sum().item()",
    "%nan maybe",
    "%verify on",
    "torch.tensor([16777217]).float().item()",
    "(x.cuda() * 2).cpu().sum().item()",
    "%verify off",
    "torch.tensor([16777219]).float().item()",
    "%profile for i in range(3): (w @ x.T).exp()",
    "%profile (x.cuda() * 2).cpu()",
    "%%profile\ny = x + 1\ny.relu()",
    "%time queue.append(0.25) or 7",
    "%%time\nkept = 5\nkept + 1",
    "%timeit -n2 -r 3 runs.append(queue.append(0.05))",
    "print(len(runs))",
    "%timeit -qo -n4 -r1 pass",
    "(_.loops, _.repeat, _.best == _.average > 0)",
    "%%timeit -n1 -r2 runs.clear()\nruns.append(1)",
    "runs",
    "%timeit",
    "row, pair, gpu = w[1], [x, w.numpy()], x.cuda(); model[0](x).sum().backward(); del y, loss",
    "power = (leaf * 2).exp().sum()",
    "%who",
    THROUGH_A_LIBRARY,
]


@pytest.fixture(scope="module", params=FRONTS)
def shown(request, tmp_path_factory):
    return FRONTS[request.param](tmp_path_factory.mktemp("home"), STATEMENTS)


def row(table, name):
    [line] = [line for line in table.splitlines() if re.match(rf"{name}(  |$)", line)]
    return re.split(r"  +", line)[1:]


def test_a_traceback_names_the_layer_above_the_error(shown):
    *_, layer, error = shown["model(x)"].splitlines()
    assert layer == "In module 1.1 (Linear) of Sequential"
    assert error.startswith("SizeError: linear: ")
    assert "    model(x)\n    " in shown["model(x)"] and "^^^\n" in shown["model(x)"]


def test_a_traceback_shows_the_layers_and_the_operation_and_folds_the_rest(shown):
    own = re.findall(r"^  trepl/\S+ in ([\w.]+)", shown["model(x)"], re.MULTILINE)
    assert own == ["Sequential.forward", "Sequential.forward", "Linear.forward", "linear"]
    [folded] = re.findall(r"\[(\d+) frames of trepl folded; %tb shows all\]", shown["model(x)"])
    assert shown["%tb"].count("\n  trepl/") == len(own) + int(folded)
    assert "folded" not in shown["%tb"] and last_line(shown["%tb"]) == last_line(shown["model(x)"])


def test_frames_beneath_the_folded_ones_stay(shown):
    _, below = shown[THROUGH_A_LIBRARY].split(" folded; ")
    assert "in <lambda>" in below and re.search(r"copy.py:\d+ in deepcopy", below)


@pytest.mark.parametrize("cell", NUMBERED)
def test_line_numbers_are_the_cells_own(shown, cell):
    assert re.search(NUMBERED[cell], shown[cell])


def test_a_warning_names_the_users_cell_and_line(shown):
    cell = r"(<input \d+>|In\[\d+\])"
    assert re.search(rf"{cell}:3: UserWarning: softmax .*\n  nn.Softmax\(\)\(x\);\n", shown[None])
    assert re.search(rf"{cell}:1: RuntimeWarning: invalid .*\n.*\n  \(from numpy/", shown[None])


def test_a_traceback_ends_with_its_hint(shown):
    assert last_line(shown["x @ w"]) == "Hint: the transpose x @ w.T would fit (2x3 @ 3x4)"


def test_nan_stops_at_the_operation_and_line(shown):
    assert shown["%nan"] == "%nan is on\n"
    assert "    (x - 2).log()\n" in shown["(x - 2).log()"]
    assert last_line(shown["(x - 2).log()"]) == (
        "NonFiniteError: log: made a NaN from finite inputs: log(-1) is nan at element [0, 0] "
        "of torch.FloatTensor of size 2x3, and 5 more"
    )
    assert shown["(x - 3).log().sum().item()"] == "nan\n"


def test_nan_lets_a_mask_pass_and_be_shown(shown):
    assert shown[MASKED_SOFTMAX] == "2.0\n"
    assert "-inf" in shown[MASKED] and "Error" not in shown[MASKED]


def test_nan_in_backward_shows_the_forward_line(shown):
    heading, _, line, underline, error = shown["loss.backward()"].splitlines()[-5:]
    assert heading == "In the gradient of sqrt, whose forward line was:"
    assert line == "    loss = 2 * leaf.sqrt().sum()"
    assert line[underline.index(underline.strip()) : len(underline)] == "leaf.sqrt()"
    assert error.startswith("NonFiniteError: backward: the gradient of sqrt made an infinity")


def test_verify_warns_of_a_cast_while_it_is_on(shown):
    warning = "CastWarning: float: the cast from int64 to float32 changes 16777217 into 16777216"
    assert warning in shown[None] and "changes 16777219" not in shown[None]
    assert shown["(x.cuda() * 2).cpu().sum().item()"] == "12.0\n"


def test_a_slip_gets_one_line(shown):
    assert shown["%nan maybe"].endswith("%nan: takes on or off: got 'maybe'\n")
    assert shown["%debug"].endswith("%debug: there is no traceback to debug\n")
    assert shown["%timeit"].endswith("%timeit: takes a statement, as in %timeit x @ x\n")


def test_profile_counts_calls_and_keeps_transfers_and_compiling_apart(shown):
    table = shown["%profile for i in range(3): (w @ x.T).exp()"]
    assert row(table, "operation") == ["device", "calls", "ms", "share", "GB/s", "GFLOP/s"]
    assert row(table, "matmul")[:2] == row(table, "exp")[:2] == ["cpu", "3"]
    table = shown["%profile (x.cuda() * 2).cpu()"]
    for name in ("mul", "transfer to", "transfer from"):
        assert row(table, name)[:2] == ["emulated:0", "1"]
    assert row(table, "compile") and row(table, "total")[1] == "100%"
    assert row(shown["%%profile\ny = x + 1\ny.relu()"], "relu")[:2] == ["cpu", "1"]


def seconds(text):
    number, unit = re.search(r"([\d.]+) ([nµm]?)s", text).groups()
    return float(number) * {"n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1}[unit]


def test_time_waits_for_the_device_and_gives_the_value(shown):
    report, value = shown["%time queue.append(0.25) or 7"].splitlines()
    assert report.startswith("Wall time: ") and seconds(report) >= 0.25 and value == "7"
    assert last_line(shown["%%time\nkept = 5\nkept + 1"]) == "6"


def test_timeit_waits_for_the_device_and_takes_its_options(shown):
    report = shown["%timeit -n2 -r 3 runs.append(queue.append(0.05))"]
    assert "of 3 runs, 2 loops each" in report and seconds(report) >= 0.05
    assert shown["print(len(runs))"] == "6\n"
    assert shown["%timeit -qo -n4 -r1 pass"].count("per loop") == 1
    assert shown["(_.loops, _.repeat, _.best == _.average > 0)"] == "(4, 1, True)\n"
    assert shown["runs"] == "[1]\n"


def test_who_lists_sizes_sharing_and_totals(shown):
    table = shown["%who"]
    assert row(table, "x") == ["torch.FloatTensor", "2x3", "24 bytes", "shares with pair"]
    assert row(table, "gpu") == ["torch.CudaTensor", "2x3", "24 bytes"]
    assert row(table, "model") == ["Sequential", "28 parameters", "112 bytes", "grad 64 bytes"]
    assert row(table, "pair")[:3] == ["list", "2 tensors", "72 bytes"]
    assert row(table, "row")[2:] == ["12 bytes", "shares with w, pair"]
    assert re.search(r"shares with w, pair\n +storage 48 bytes\n", table)
    assert row(table, "power")[2:] == ["4 bytes", "graph 12 bytes"]
    totals = [re.split("  +", line)[1:] for line in table.splitlines()[-2:]]
    on_cpu = 24 + 48 + 112 + 64 + 12 + 4 + 12  # x, w, model, its grad, leaf, power, its graph.
    assert totals == [["cpu", f"{on_cpu} bytes"], ["cuda:0 emulated", "24 bytes"]]
    assert max(map(len, table.splitlines())) <= 80


def test_who_looks_into_data_sets_optimisers_and_the_users_objects(tmp_path):
    setup = """\
class Cache: pass
cache = Cache(); cache.itself, cache.keys = cache, {"first": [torch.ones(5)]}
data = torch.utils.data.TensorDataset(torch.ones(4, 2), torch.ones(4))
weight = nn.Parameter(torch.ones(3)); weight.grad = torch.ones(3)
optimiser = torch.optim.SGD([weight], momentum=0.9); optimiser.step()"""
    table = in_script(tmp_path, [setup, "%who"])["%who"]
    assert row(table, "cache") == ["Cache", "1 tensor", "20 bytes"]
    assert row(table, "data") == ["TensorDataset", "2 tensors", "48 bytes"]
    assert row(table, "optimiser") == ["SGD", "1 tensor", "12 bytes"]
    assert row(table, "total") == ["cpu", "104 bytes"]


def test_the_modes_work_in_lua(tmp_path):
    script = """\
x = torch.Tensor({1, -1})
%nan on
x:clone():log()
%verify on
y = torch.LongTensor({16777217}):float()
%profile x:clone():mul(2)
"""
    done = run_trepl(tmp_path, "--lua", stdin=script)
    assert "made a NaN from finite inputs: log(-1) is nan at element [2]" in done.stdout
    assert "changes 16777217 into 16777216" in done.stderr
    assert re.search(r"^mul_? +cpu +1 ", done.stdout, re.MULTILINE)


FAILING = "def scaled(t): factor = 21; return t @ t"


def test_debug_opens_at_the_users_frame_in_the_terminal(tmp_path):
    with Terminal(tmp_path, size=(60, 70)) as terminal:
        terminal.run(FAILING)
        report = terminal.run("scaled(torch.ones(2, 3))")
        rows = [n for n in range(60) if terminal.line(n).startswith(("  trepl/", "  ["))]
        assert rows == list(range(rows[0], rows[-1] + 1)), report
        assert {terminal.screen.buffer[n][2].fg for n in rows} == {"brightblack"}
        terminal.press("%debug\r")
        terminal.wait_until(lambda: terminal.current_line == "(Pdb)")
        terminal.press("p factor * 2\r")
        terminal.wait_until(lambda: "\n42\n" in terminal.text)
        terminal.run("q")
        assert terminal.run("1 + 1") == "2\n"


def test_debug_opens_at_the_users_frame_in_the_kernel(tmp_path):
    commands = iter(["p factor * 2", "q"])
    with Kernel(tmp_path) as kernel:
        kernel.run(FAILING)
        kernel.run("scaled(torch.ones(2, 3))")
        answer = lambda _: kernel.client.input(next(commands))  # noqa: E731
        response = kernel.run("%debug", allow_stdin=True, stdin_hook=answer)
        assert response.reply["content"]["status"] == "ok"
        assert "42" in response.text.splitlines()
