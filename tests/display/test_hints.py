"""What a traceback adds to Python's: the underline, the layer, the forward line and a hint."""

import copyreg
import gc
import itertools
import pickle
import re
import weakref

import pytest

import trepl as torch
from tests.debug.sessions import in_script, last_line
from tests.fronts import run_trepl
from trepl import nn
from trepl.display.tracebacks import format_traceback
from trepl.session.compiling import remember_source

_numbers = itertools.count()


def run(source, **extra):
    names = {"__name__": "__main__", "torch": torch, "nn": nn, "F": nn.functional}
    names |= {"x": torch.ones(2, 3), "w": torch.ones(4, 3), "ids": torch.ones(2, 3).long()}
    filename = f"<test {next(_numbers)}>"
    remember_source(filename, source)
    exec(compile(source, filename, "exec"), names | extra)


def error_of(source, **extra):
    with pytest.raises(Exception) as raised:
        run(source, **extra)
    raised.value.__traceback__ = raised.tb.tb_next.tb_next
    return raised.value


def report(source, **extra):
    return format_traceback(error_of(source, **extra))


MENDS = {
    "x @ w": {"x @ w.T": "x @ w"},
    "w.matmul(torch.ones(4, 5))": {"w.T @ other": None},
    "x @ x": {"x @ x.T": "x @ x", "x.T @ x": "x @ x"},
    "v = x.T; u = torch.ones(5, 3); v @ u": {"v.T @ u.T": "v @ u"},
    "b = torch.ones(5, 2, 3); b @ b[:, :1]": {"b @ other.mT": None},
    "y = x.T; x + y": {"y.T": "y"},
    "v = w.T; F.linear(x, v)": {"v.T": "v"},
    "nn.Linear(2, 5)(x)": {"x.T": "x"},
    "im = torch.ones(1, 5, 5, 3); nn.Conv2d(3, 2, 1)(im)": {"im.movedim(-1, 1)": "im"},
    "z = torch.ones(2, 3, 7); F.cross_entropy(z, ids)": {"input.movedim(-1, 1)": None},
    "d = w.T.double(); x @ d": {"d.float()": "d"},
    "ids @ w.T": {"ids.float()": "ids"},
    "nn.Linear(3, 1).double()(x)": {"x.double()": "x"},
    "ids.mean()": {"ids.float()": "ids"},
    "w.masked_fill(w, 0)": {"w.bool()": None},
    "nn.Embedding(2, 2)(x)": {"x.long()": "x"},
    "t = x[:, 0]; F.cross_entropy(x, t)": {"t.long()": "t"},
    "t = ids[:, 0].int(); F.cross_entropy(x, t)": {"t.long()": "t"},
    "keep = x.T > 0; x.masked_fill(keep, 0)": {"keep.T": "keep"},
    "y = x.T; torch.stack([x, y])": {"y.T": "y"},
    "y = x.T; F.mse_loss(x, y)": {"y.T": "y"},
}


@pytest.mark.parametrize("source", MENDS)
def test_a_hint_gives_the_change_that_mends_the_line(source):
    hint = last_line(report(source))
    assert hint.startswith("Hint: ")
    for change, replaced in MENDS[source].items():
        assert f" {change} " in hint
        if replaced:
            run(change.join(re.split(rf"\b{replaced}\b(?!.*\b{replaced}\b)", source)))


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("g + x", "x.cuda() would be on cuda:0, with g"),
        ("x += g", "g.cpu() would be on cpu, with x"),
        ("torch.cat([x, g])", "x.cuda() would be on cuda:0, with g"),
        ("torch.cat([g, x, x])", "x.cuda() would be on cuda:0, with g"),
        ("h = x.to('cuda:1'); h * x", 'x.to("cuda:1") would be on cuda:1, with h'),
        ("m = nn.Sequential(nn.Linear(3, 1)); m(g)", "m.cuda() would move the module's parameters"),
        ("m = nn.Linear(3, 1).cuda(); m(x)", "x.cuda() would be on cuda:0, with weight"),
    ],
)
def test_a_hint_gives_the_missing_move(source, hint):
    assert last_line(report(source, g=torch.ones(2, 3).cuda())).startswith(f"Hint: {hint}")


@pytest.mark.parametrize(
    "source",
    [
        "x @ torch.ones(5, 7)",
        "x + w",
        "nn.Linear(4, 3)(x)",
        "x.view(5)",
        "1 / 0",
        "F.nll_loss(x, ids.T)",
        "F.layer_norm(x, (3,), x.T)",
        "F.linear(x, x, x.T)",
        "nn.Conv2d(3, 8, 3)(torch.ones(2, 1, 32, 3))",
        "nn.Conv2d(4, 4, 3, groups=2)(torch.ones(1, 8, 8, 2))",
        "torch.bmm(x[None], x.expand(5, 2, 3))",
        "nn.Sequential(nn.Linear(3, 5), nn.Linear(2, 1))(x)",
    ],
)
def test_there_is_no_hint_where_none_is_certain(source):
    assert "Hint" not in report(source)


def test_an_error_pickles_without_its_tensors(monkeypatch):
    error = error_of("torch.ones(1000, 3) @ x")
    # Importing Dask makes all errors pickle with their tracebacks.
    monkeypatch.delitem(copyreg.dispatch_table, type(error), raising=False)
    assert len(pickle.dumps(error)) < 1000
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_layers_frame_has_its_real_path():
    report = format_traceback(error_of("torch.nn.Linear(7, 2)(x)"))
    assert "  trepl/torch/nn/modules/linear.py:" in report


NET = """\
class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.mlp = nn.ModuleDict({"up": nn.Linear(width, 3)})
        self.hidden = [nn.Sequential(nn.Linear(5, 5))]
    def forward(self, x, where):
        x = self.mlp["up"](x)
        return self.hidden[0](x) if where == "hidden" else x.view(7) if where == "own" else x
class Net(nn.Module):
    def __init__(self, *widths):
        super().__init__()
        self.blocks = nn.ModuleList(map(Block, widths))
    def forward(self, x, where=None):
        for block in self.blocks:
            x = block(x, where)
"""


@pytest.mark.parametrize(
    ("call", "path"),
    [
        ("Net(3, 3, 4)(x)", "blocks.2.mlp.up (Linear) of Net"),
        ("Net(3)(x, 'own')", "blocks.0 (Block) of Net"),
        ("Net(3)(x, 'hidden')", "0 (Linear) of Sequential"),
        ("nn.Linear(4, 4)(x)", "Linear"),
    ],
)
def test_the_failing_module_is_named_as_in_the_state_dict(call, path):
    assert report(NET + call).splitlines()[-2] == f"In module {path}"


@pytest.mark.parametrize(
    ("line", "failing"),
    [("x.view(5)", "x.view(5)"), ("é = x.view(5)", "x.view(5)"), ("print(1 + (x + w))", "x + w")],
)
def test_the_failing_expression_is_underlined(line, failing):
    source, underline = report(f"if True:\n    {line}").splitlines()[2:4]
    assert source[underline.index(underline.strip()) : len(underline)] == failing


@pytest.mark.parametrize(
    ("line", "meant"), [("torh", "torch"), ("x.shap", "shape"), ("nn.linear", "Linear")]
)
def test_a_misspelt_name_gets_the_one_that_was_meant(line, meant):
    assert re.search(rf"(?i:did you mean):? '?{meant}'?\?$", report(line))


def test_a_name_like_no_other_gets_no_guess():
    assert "you mean" not in report("x.zebra") + report("zebra")


def test_the_engines_frames_take_a_dim_line_each_and_fit_the_width():
    lines = format_traceback(error_of("x @ w"), colour=True, width=70, unfold_with=None)
    lines = lines.splitlines()[6:-2]
    assert len(lines) > 1
    for line in lines:
        assert re.fullmatch(r"\x1b\[90m  trepl/engine/\S+\.py:\d+ in .*\x1b\[0m", line)
        assert len(line) <= 70 + len("\x1b[90m\x1b[0m")


def test_an_error_in_backward_shows_the_forward_line():
    error = error_of(
        "def f(t):\n    return 2 * t.exp().add_(1)\nf(x.requires_grad_()).sum().backward()"
    )
    heading, place, line, underline, last = format_traceback(error).splitlines()[-5:]
    assert heading == "In the gradient of exp, whose forward line was:"
    assert place.endswith("line 2, in f") and "modified by an inplace operation" in last
    assert line[underline.index(underline.strip()) : len(underline)] == "t.exp()"
    assert error.__notes__ == [f"{heading}\n{place}\n{line}"]  # What plain Python prints.


def test_an_error_in_backward_names_the_layer_of_the_forward_pass():
    source = """\
net = nn.Sequential(nn.Linear(3, 3), nn.Sequential(nn.Sigmoid(), nn.ReLU(inplace=True)))
try:
    net(x.t())
except RuntimeError:
    loss = {}.sum()
loss.backward()
"""
    assert report(source.format("net(x)")).splitlines()[-2].endswith("1.0 (Sigmoid) of Sequential")
    assert "In module" not in report(source.format("net[0](x).exp().add_(1)"))


def test_the_forward_line_keeps_no_variable_alive():
    def forward(x):
        local = nn.Identity()
        return x.exp(), weakref.ref(local)

    gc.disable()
    try:
        result, local = forward(torch.ones(1, requires_grad=True))
        assert result.grad_fn.call_site and local() is None
    finally:
        gc.enable()


def test_a_long_chain_keeps_its_ends():
    text = report(
        "def down(n):\n"
        "    try: return down(n - 1) if n else x @ w\n"
        "    except Exception as error: raise KeyError(n) from error\n"
        "down(200)"
    )
    assert re.findall(r"^\w+Error: \w+", text, re.MULTILINE) == [
        "SizeError: matmul",
        *(f"KeyError: {n}" for n in (0, 199, 200)),
    ]
    assert "[198 more exceptions of the chain are left out]" in text


def test_a_recursion_without_a_pattern_keeps_its_ends():
    text = report(
        "def down(n):\n"
        "    if n == 500: x @ w\n"
        "    if n.bit_count() % 2: down(n + 1)\n"
        "    down(n + 1)\n"
        "down(0)"
    )
    assert text.count("File") <= 80 and "[More frames are left out]" in text
    assert "down(0)" in text and "x: torch.FloatTensor of size 2x3" in text


@pytest.mark.slow
def test_our_tensor_in_real_pytorch_points_to_the_flag(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/library.py").write_text(
        "import torch\ndef grid(images): return torch.stack(images)"
    )
    setup = "import sys; sys.path.append('site-packages'); import library, trepl; x = trepl.ones(2)"
    calls = ["library.grid([x])", "library.torch.exp(x)", "library.torch.nn.ReLU()(x)"]
    innocent = "library.torch.ones(2).view(len(x) + 1)"
    shown = in_script(tmp_path, [setup, *calls, innocent], "--pytorch")
    assert all("`trepl --pytorch`" in last_line(shown[call]) for call in calls)
    assert "Error" in last_line(shown[innocent])


@pytest.mark.slow
def test_real_pytorch_and_numpy_get_sizes_and_layers_too(tmp_path):
    script = """\
import numpy as np
model = nn.Sequential(nn.ReLU(), nn.Sequential(nn.ReLU(), nn.Linear(5, 2)))
x, a = torch.ones(2, 3), np.ones(3)
row = x[0]
model(x + len(a))
%who
"""
    shown = run_trepl(tmp_path, "--pytorch", stdin=script).stdout
    assert "      x: torch.FloatTensor of size 2x3\n      a: numpy.float64 array of size 3" in shown
    assert "In module 1.1 (Linear) of Sequential\nRuntimeError: mat1 and mat2" in shown
    assert re.search(r"^x +torch.FloatTensor +2x3 +24 bytes +shares with row$", shown, re.MULTILINE)
    assert re.search(r"^total +cpu +96 bytes$", shown, re.MULTILINE)
