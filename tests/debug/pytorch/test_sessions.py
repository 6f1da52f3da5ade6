"""The debugging tools on real PyTorch, through the fronts. Our engine is the oracle of wording."""

import re
from pathlib import Path

import pytest

from tests.debug.sessions import in_script, last_line
from tests.debug.test_magics import row
from tests.display.test_hints import MENDS
from tests.fronts import OrdinaryKernel, without_timings
from tests.notebooks import require_downloads

pytestmark = pytest.mark.slow

CARD = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import device"
SETUP = """\
import sys, threading
from torch.utils.checkpoint import checkpoint
x, w, ids = torch.ones(2, 3), torch.ones(4, 3), torch.ones(2, 3).long()
leaf = torch.zeros(3, requires_grad=True)
class Root(nn.Module):
    def forward(self, t):
        return 2 * t.sqrt()
class Broken(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t): return t + 1
    @staticmethod
    def backward(ctx, grad): return grad / 0
net = nn.Sequential(nn.ReLU(), nn.Sequential(nn.Identity(), Root()))
spoilt = nn.Sequential(nn.Linear(3, 2)); spoilt[0].weight.data[1, 2] = torch.nan
def in_thread(work):
    def run():
        try: work()
        except Exception as error: print(error)
    thread = threading.Thread(target=run); thread.start(); thread.join()"""
STOPS = [
    "(x - 2).log()",
    "x / 0",
    "x.clone().sub_(2).sqrt_()",
    "torch.log(-x, out=torch.ones(2, 3))",
    "(x * 1e30).half()",
    "torch.tensor([-torch.inf, 1e30]) * 1e30",
    "x.masked_fill(x > 0, -torch.inf).softmax(1)",
    "spoilt(x)",
    "nn.BatchNorm1d(1)(torch.tensor([[1e30], [-1e30]]))",  # Only the running variance overflows.
    "net[1](-x)",
    "net[1](leaf).sum().backward()",
    "torch.autograd.grad(leaf.sqrt().sum(), leaf)",
    "Broken.apply(leaf).sum().backward()",
    "in_thread(lambda: x / 0)",
]
PASSES = [
    "x.masked_fill(torch.eye(2, 3) > 0, -torch.inf).softmax(1).sum().item()",
    "(x + torch.full((2, 3), -torch.inf).triu(1)).shape",
    "(torch.tensor([torch.nan]) * 2).shape",
    "[torch.full((999,), torch.nan).shape, torch.empty(999).shape, x.clone().resize_(999).shape]",
    "leaf.norm().backward()",
    "(leaf ** 0).sum().backward()",
    "checkpoint(lambda t: t.norm(), leaf, use_reentrant=True).backward()",
    "checkpoint(lambda t: t.norm(), leaf, use_reentrant=False).backward()",
    "(x * 3e38).shape",
    "torch.func.vmap(torch.exp)(x).shape",
    "torch.ones(2, device='meta').log().shape",
]
OVERWRITE, ITS_BACKWARD = "b = 2 * leaf.exp().add_(1)", "b.sum().backward()"
CAST = "torch.tensor([16777217]).float().item()"
PROFILE = "%profile F.linear(x, leaf.expand(4, 3), w[:, 0]).exp().sum().backward()"
# On PyTorch, the first has an operand that cannot be found, and the others get better names.
OTHERWISE = ("b = torch.ones(5, 2, 3); b @", "z = torch.ones(2, 3, 7)", "ids @ w.T")
HINTED = [source for source in MENDS if not source.startswith(OTHERWISE)]
HINTED += [
    "x + w",
    "nn.Linear(4, 3)(x)",
    "F.linear(x, x, x.T)",
    "x.view(5)",
    "x[x]",
    "x.gather(0, x)",
]
HINTED += ["e = x.to('meta'); e * x", "nn.Conv2d(4, 4, 3, groups=2)(torch.ones(1, 8, 8, 2))"]
SHARED = [
    SETUP,
    "%nan on",
    *STOPS,
    *PASSES,
    "%nan off",
    "(x - 3).log().sum().item()",
    *("%verify on", CAST, "%verify off"),
    PROFILE,
    "power = leaf.sin().exp().sum()",
    "%who",
    OVERWRITE,
    ITS_BACKWARD,
    *HINTED,
]

STATE = """\
print(torch._C._len_torch_function_stack(), torch._C._len_torch_dispatch_stack(), sys.getprofile(),
    threading.getprofile(), len(sys.meta_path), torch.is_anomaly_enabled()) #"""
WORKER = """\
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
def stacks():
    x.exp()
    return torch._C._len_torch_function_stack() + torch._C._len_torch_dispatch_stack()"""
COMPILE = """\
graphs = []
compiled = torch.compile(lambda t: t.log(), backend=lambda graph, _: graphs.append(1) or graph)"""
CONVNET = """\
torch.manual_seed(0)
convnet = nn.Sequential(
    nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(True), nn.MaxPool2d(2), nn.Conv2d(16, 8, 3),
    nn.Dropout(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(32, 10)).to('card')
encoder = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).to('card')
optimiser = torch.optim.AdamW([*convnet.parameters(), *encoder.parameters()])
def step():
    images, labels = torch.randn(8, 3, 20, 20, device='card'), torch.randint(10, (8,)).to('card')
    mask = nn.Transformer.generate_square_subsequent_mask(5, device='card')
    loss = F.cross_entropy(convnet(images), labels)
    (loss + encoder(torch.randn(2, 5, 16, device='card'), mask).square().mean()).backward()
    nn.utils.clip_grad_norm_(convnet.parameters(), 1)
    optimiser.step()
g = torch.arange(12.).view(3, 4).to('card'); ones = torch.ones_like(g)
def planted(name, fault, work):
    device.faults[name] = fault
    try: work()
    finally: del device.faults[name]
def off_by(amount): return lambda op, *args, **kwargs: op(*args, **kwargs) * (1 + amount)"""
CORRECT = [
    "step(); step()",
    "ones.max(1); ones.topk(2); ones.topk(2, 1, True, False); g.argmax(); g.sort();",
    "ones.scatter(1, torch.zeros(3, 4, dtype=torch.long, device='card'), g);",
    "torch.empty(9, device='card'); torch.rand(9, device='card'); g.T[1:].clone().normal_();",
    "g.clone().T[1:].add_(1).mul_(g.T[1:]); torch.exp(g, out=torch.empty_like(g));",
    "(g.half() @ g.half().T).softmax(1); g.bfloat16().sum(); (g + 2).cpu().double();",
    "device.fused_attention(g, g, g);",
    "with torch.inference_mode(): convnet.eval()(torch.randn(2, 3, 20, 20, device='card'))",
]
FAULTS = {
    "planted('exp', off_by(1e-4), ones.exp)": r"exp: .*: 2.71855\d+ on card:0 but 2.7182817 on "
    r"the CPU at element \[0, 0\] of torch.FloatTensor of size 3x4 on card:0, and 11 more, from ",
    "planted('mm', off_by(1e-4), lambda: g @ g.T)": "matmul: .*from the primitive mm$",
    "planted('mm', off_by(0.02), lambda: g.half() @ g.half().T)": "matmul: .*HalfTensor",
    "planted('convolution', off_by(0.02), step)": "conv2d: .*primitive convolution$",
    "planted('threshold_backward', lambda op, grad, *_: grad.clone(), step)": "backward: the GPU "
    "and the CPU disagree in the gradient of relu: ",
    # As on MPS, where addcmul_ once left a result that was not contiguous unwritten.
    "planted('addcmul_', lambda op, out, *_: out, lambda: g.clone().T.addcmul_(g.T, g.T))": (
        r"addcmul_: .*: 4 on card:0 but 20 on the CPU at element \[0, 1\]"
    ),
    "big = torch.tensor([16777217]).to('card'); "
    "planted('neg', lambda op, t: op(t.float()).long(), big.neg)": "16777216 on card:0",
    "planted('argmax', lambda op, *args: op(*args) - 1, g.argmax)": "10 on card:0 but 11 ",
    "planted('index_select', lambda op, t, dim, i: op(t, dim, i % 3), "
    "lambda: g.index_select(0, big))": "card:0 gave a result but the CPU refuses: index out of",
    "planted('attention', off_by(0.02), lambda: device.fused_attention(g, g, g))": "fused_att",
    "with torch.inference_mode(): planted('exp', off_by(0.1), g.exp)": "exp: ",
}
UNCHECKED = "torch.ops.card.attention(g, g, g);"
FREED = """\
import gc, weakref
gc.disable()
with trepl.debug.nan(), trepl.debug.profile(quiet=True):
    saved = g.clone().requires_grad_().exp(); saved.sin().sum().backward()
    gone = weakref.ref(saved); del saved; print(gone())
gc.enable()"""
FAILED = """\
gc.disable(); gone = weakref.WeakSet()
def fail(work): t = leaf + 0; gone.add(t); work(t)"""
ONLY_PYTORCH = [
    *("once = leaf.cos().sum()", "once.backward()", "once.backward() # again"),
    WORKER,
    STATE + " before",
    *("%nan on", "pool.submit(stacks).result() # on"),
    "loss = net[1](leaf + 1).add_(1).exp().add_(1).sum()",
    "loss.backward()",
    "%nan off",
    STATE + " after",
    "pool.submit(stacks).result() # off",
    "import trepl",
    "with trepl.debug.nan():\n" + re.sub("(?m)^", "    ", COMPILE) + "\n    compiled(-x)",
    "compiled(x); graphs",
    CONVNET,
    "with trepl.debug.nan(): step()",
    "%profile step()",
    "%verify on",
    *CORRECT,
    *FAULTS,
    UNCHECKED,
    FREED,
    FAILED,
    "fail(lambda t: t @ w)",
    "with trepl.debug.nan(): fail(lambda t: t.sqrt().sum().backward())",
    "1 / 0",
    "len(gone)",
]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return in_script(tmp_path_factory.mktemp("home"), SHARED)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return in_script(tmp_path_factory.mktemp("home"), [CARD, *SHARED, *ONLY_PYTORCH], "--pytorch")


def without_frames(report):
    """Less the lines of libraries' frames, and the number of each statement."""
    lines = [line for line in report.splitlines() if not re.match(r"  (\S+\.py:|\[\d+ fr)", line)]
    return re.sub(r"<input \d+>", "", "\n".join(lines))


@pytest.mark.parametrize("source", STOPS)
def test_nan_stops_with_the_report_that_our_engine_gives(ours, theirs, source):
    assert re.search("(made|read) (a NaN|an infinity)", theirs[source])
    assert without_frames(theirs[source]) == without_frames(ours[source])


def test_a_nan_in_backward_has_its_forward_line_and_layer(theirs):
    *_, line, _, layer, error = theirs["net[1](leaf).sum().backward()"].splitlines()
    assert (line, layer) == ("    return 2 * t.sqrt()", "In module 1 (Root) of Sequential")
    assert error.startswith("NonFiniteError: backward: the gradient of sqrt made an infinity")


@pytest.mark.parametrize("source", [*PASSES, "(x - 3).log().sum().item()"])
def test_nan_lets_the_rest_pass(theirs, source):
    assert "Traceback" not in theirs[source]


def test_a_mode_adds_no_frame_to_a_traceback(theirs):
    frames = re.findall(r"^  (\S+\.py):\d+ in (\w+)", theirs["loss.backward()"], re.MULTILINE)
    assert [name for _, name in frames] == ["backward", "backward", "_engine_run_backward"]


def test_any_error_in_backward_has_its_forward_line_under_a_mode(theirs):
    _, forward = theirs["loss.backward()"].split("In the gradient of exp, whose forward line was:")
    assert "    loss = net[1]" in forward and "^^^" in forward and "\nHint" not in forward


def test_without_a_mode_it_has_the_forward_statement(theirs):
    _, forward = theirs[ITS_BACKWARD].split("In the gradient of exp, whose forward line was:")
    assert f"\n    {OVERWRITE}\n" in forward and "%nan on" in last_line(forward)


def test_without_a_mode_a_second_backward_has_it_too(theirs):
    _, forward = theirs["once.backward() # again"].split("In the gradient of cos, whose forward")
    assert "\n    once = leaf.cos().sum()\n" in forward


def test_the_next_error_frees_a_failed_statements_tensors(theirs):
    assert theirs["len(gone)"].strip() == "0"


@pytest.mark.parametrize("source", HINTED)
def test_the_hints_are_those_of_our_engine(ours, theirs, source):
    hints = [re.findall("^Hint: .*", shown[source], re.MULTILINE) for shown in (theirs, ours)]
    assert "Error" in theirs[source] and hints[0] == hints[1]


def test_who_counts_what_a_graph_keeps(ours, theirs):
    assert row(theirs["%who"], "power") == row(ours["%who"], "power")
    assert row(theirs["%who"], "power")[-1] == "graph 12 bytes"


def test_verify_warns_of_a_cast(theirs):
    assert "1: CastWarning: float: the cast from int64 to float32 changes 16777217" in theirs[None]


def test_profile_names_public_operations_and_their_gradients(ours, theirs):
    assert row(theirs[PROFILE], "operation") == row(ours[PROFILE], "operation")
    for name in ("linear", "linear backward", "exp", "exp backward"):
        assert row(theirs[PROFILE], name)[:2] == row(ours[PROFILE], name)[:2] == ["cpu", "1"]


def test_profile_sees_a_devices_transfers_and_its_backward_thread(theirs):
    table = theirs["%profile step()"]
    assert row(table, "conv2d")[:2] == row(table, "conv2d backward")[:2] == ["card:0", "2"]
    assert row(table, "transfer to")[0] == "card:0" and "other threads" not in table


def test_the_modes_leave_nothing_behind(theirs):
    assert theirs[STATE + " after"] == theirs[STATE + " before"]
    assert theirs[STATE + " after"].startswith("0 0 None None ")
    on, off = (theirs[f"pool.submit(stacks).result() # {state}"] for state in ("on", "off"))
    assert (on, off) == ("2\n", "0\n")
    assert "Exception ignored" not in theirs[None]


def test_the_modes_keep_no_tensor_alive(theirs):
    assert theirs[FREED] == "None\n"


def test_a_compiled_function_is_checked_and_compiles_afterwards(theirs):
    [report] = [text for source, text in theirs.items() if "compiled(-x)" in str(source)]
    assert last_line(report).startswith("NonFiniteError: log: ")
    assert theirs["compiled(x); graphs"] == "[1]\n"


@pytest.mark.parametrize("source", [CONVNET, "with trepl.debug.nan(): step()", *CORRECT])
def test_a_correct_device_raises_no_alarm(theirs, source):
    assert "Traceback" not in theirs[source]


@pytest.mark.parametrize("source", FAULTS)
def test_verify_stops_at_a_planted_fault(theirs, source):
    assert last_line(theirs[source]).startswith("VerificationError: ")
    assert re.search(FAULTS[source], last_line(theirs[source]))


def test_verify_says_what_it_cannot_check(theirs):
    assert re.findall("%verify does not check (.*?),", theirs[None]) == ["attention"]


def test_in_an_ordinary_kernel_that_imports_pytorch_later(tmp_path):
    with OrdinaryKernel(tmp_path) as kernel:

        def run(code):
            return without_timings(kernel.run(code).text)

        run("%load_ext trepl")
        run("%nan on")
        report = run("import torch\nx = torch.ones(2, 3)\n(-x).log()")
        assert 'File "In[3]", line 3' in report and "NonFiniteError: log: made a NaN" in report
        run("%nan off")
        assert "Hint: the transpose x @ x.T would fit" in run("x @ x")
        assert row(run("%profile x.exp()"), "exp")[:2] == ["cpu", "1"]
        report = run(f"leaf = x.requires_grad_()\n{OVERWRITE}\n{ITS_BACKWARD}")
        assert 'forward line was:\n  File "In[7]", line 2' in report
        assert row(run("%who"), "b")[-1].startswith("graph ")
        warned = run("%%time\nx\ntorch.nn.functional.softmax(x);")
        assert "In[9]:3: UserWarning: Implicit dimension" in warned
        run("%nan on\n%unload_ext trepl")
        assert run("print(torch._C._len_torch_dispatch_stack(), (x / 0).max().item())") == "0 inf\n"


@pytest.mark.exhaustive
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_no_false_alarm_over_a_training_step_of_distilgpt2(tmp_path, attention):
    from huggingface_hub import snapshot_download

    require_downloads("distilgpt2")
    folder = snapshot_download(
        "distilbert/distilgpt2", allow_patterns=["config.json", "*.safetensors"]
    )
    setup = f"""\
from transformers import AutoModelForCausalLM
model = AutoModelForCausalLM.from_pretrained({folder!r}, attn_implementation={attention!r})
optimiser = torch.optim.AdamW(model.train().to('card').parameters())
tokens = torch.randint(50257, (2, 12)).to('card')
mask = torch.ones_like(tokens); mask[1, 8:] = 0"""
    step = "model(tokens, attention_mask=mask, labels=tokens).loss.backward(); optimiser.step()"
    done = "all(optimiser.state[each] for each in model.parameters())"
    shown = in_script(tmp_path, [CARD, setup, "%nan on", "%verify on", step, done], "--pytorch")
    assert not shown[step], shown[step]
    assert shown[done] == "True\n" and "%verify" not in shown[None]
