import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import trepl as torch
from tests.debug.sessions import in_script, last_line
from trepl import debug, nn
from trepl.engine.tensor.backends import backend_for
from trepl.engine.tensor.primitives import from_host, to_host

FAULTS = {
    "gather.cu": (r"(index\[at\.of\[INDEX\]\])", r"(int64_)(float)\1"),
    "reduce.cu": (r"= acc\.position;", "= row * along.count * WIDTH + acc.position;"),
}
SETUP = """\
table = torch.zeros(16777218, dtype=torch.uint8); table[16777217] = 7; table = table.cuda()
scores = torch.tensor([[0.0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]]).cuda()"""
THROUGH_FLOAT = "table.index_select(0, torch.tensor([5, 16777217]).cuda()).tolist()"
FLATTENED = "scores.argmax(1).tolist()"
UNCHECKED = f"{THROUGH_FLOAT}, {FLATTENED}"


@pytest.mark.slow
def test_the_five_planted_bugs_are_named_in_a_copy_of_the_kernels(tmp_path):
    copy = shutil.copytree(Path(torch.__file__).parent, tmp_path / "trepl")
    for name, (pattern, fault) in FAULTS.items():
        kernel = copy / "gpu/kernels" / name
        source, planted = re.subn(pattern, fault, kernel.read_text())
        assert planted
        kernel.write_text(source)
    shown = in_script(tmp_path, [SETUP, UNCHECKED, "%verify on", THROUGH_FLOAT, FLATTENED])
    assert shown[UNCHECKED] == "([0, 0], [1, 6, 8])\n"
    assert last_line(shown[THROUGH_FLOAT]) == (
        "VerificationError: index_select: the GPU and the CPU disagree: 0 on cuda:0 but 7 on the "
        "CPU at element [1] of torch.CudaByteTensor of size 2, from the primitive gather"
    )
    assert last_line(shown[FLATTENED]).startswith(
        "VerificationError: argmax: the GPU and the CPU disagree: 6 on cuda:0 but 2 on the CPU "
        "at element [1] of torch.CudaLongTensor of size 3, and 1 more"
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_training_run_raises_no_alarm():
    torch.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Dropout(0.1), nn.Linear(36, 8), nn.LayerNorm(8), nn.Tanh(), nn.Linear(8, 3)),
    ).cuda()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
    images, labels = torch.randn(16, 1, 8, 8).cuda(), torch.randint(3, (16,)).cuda()
    losses = []
    with debug.verify(), debug.nan():
        for _ in range(12):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
    assert losses[-1] < losses[0] / 2


@pytest.fixture
def spoil(monkeypatch):
    """Let a function change the output of one of the GPU's primitives."""

    def spoil(primitive, change):
        gpu = backend_for("cuda")
        right = getattr(type(gpu), primitive)

        def wrong(self, *arguments):
            right(self, *arguments)
            out = next(each for each in arguments if hasattr(each, "storage"))
            changed = np.asarray(change(to_host(out), *arguments), out.dtype._numpy)
            self.upload(out, to_host(from_host(changed, out.dtype, gpu)))

        monkeypatch.setattr(type(gpu), primitive, wrong)

    return spoil


def in_turn(result, out, left, right):
    """The least accurate honest product: every term is added to one float32, in order."""
    terms = to_host(left)[:, :, None, :] * to_host(right).swapaxes(1, 2)[:, None]
    return np.cumsum(terms, -1, np.float32)[..., -1]


def in_tf32(result, out, left, right):
    left, right = (to_host(each).astype(np.float16).astype(np.float32) for each in (left, right))
    return left @ right


def without_last_term(result, out, left, right):
    return to_host(left)[:, :, :-1] @ to_host(right)[:, :-1]


@pytest.mark.slow
@pytest.mark.parametrize("values", ["normal", "constant", "cancelling"])
def test_another_order_of_summation_is_no_disagreement(spoil, values):
    torch.manual_seed(0)
    left, right = torch.randn(4, 4096), torch.ones(4096, 4)
    left = {"normal": left, "constant": left * 0 + 0.1, "cancelling": left - left.mean(1, True)}
    spoil("matmul", in_turn)
    with debug.verify():
        product = left[values].cuda() @ right.cuda()
    assert not torch.equal(product.cpu(), left[values] @ right)


@pytest.mark.slow
@pytest.mark.parametrize("fault", [in_tf32, without_last_term, lambda result, *_: result * np.nan])
def test_a_small_error_in_a_product_is_one(spoil, fault):
    torch.manual_seed(0)
    left, right = torch.randn(8, 256).cuda(), torch.randn(256, 8).cuda()
    spoil("matmul", fault)
    with debug.verify(), pytest.raises(debug.VerificationError, match=r"^matmul: .* of size 8x8"):
        left @ right


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_library_whose_erf_is_two_units_off_is_no_disagreement(spoil, dtype):
    """In the tail of gelu, that is most of the answer."""
    x = torch.linspace(-6, 1, 500, dtype=dtype)
    off = (x * torch.finfo(dtype).eps / 2).numpy()
    x = x.cuda()
    spoil("map", lambda result, *_: result + off)
    with debug.verify():
        nn.functional.gelu(x)
    spoil("map", lambda result, *_: result * 1.001)
    with debug.verify(), pytest.raises(debug.VerificationError, match=r"^gelu: "):
        nn.functional.gelu(x)


@pytest.mark.slow
def test_a_disagreement_in_backward_names_its_step_and_line(spoil):
    weight = torch.ones(2, 2, device="cuda", requires_grad=True)
    product = weight @ weight
    spoil("matmul", lambda result, *_: result + 1)
    with debug.verify(), pytest.raises(debug.VerificationError) as raised:
        product.backward(torch.ones(2, 2, device="cuda"))
    assert "in the gradient of matmul: 3 on cuda:0 but 2 on the CPU" in str(raised.value)
    assert raised.value.__notes__[0].endswith("product = weight @ weight")


def casts_in(source):
    with debug.verify(), warnings.catch_warnings(record=True, action="always") as caught:
        exec(compile(source, f"<{source}>", "exec"), {"torch": torch, "np": np})
    assert all(
        (each.category, each.filename) == (debug.CastWarning, f"<{source}>") for each in caught
    )
    return [str(each.message).partition(" changes ")[2] for each in caught]


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("torch.tensor([1, 16777217]).float()", "16777217 into 16777216"),
        ("torch.tensor([16777217]) + torch.ones(1)", "16777217 into 16777216"),
        ("torch.tensor([2**53 + 1]).double()", f"{2**53 + 1} into {2**53}"),
        ("torch.tensor([16777217.0], dtype=torch.double).float()", "16777217 into 16777216"),
        ("torch.tensor([[16777217]], dtype=torch.float)", "16777217 into 16777216"),
        ("torch.tensor([0.5, 16777217])", "16777217 into 16777216"),
        ("torch.as_tensor(np.array([16777217]), dtype=torch.float)", "16777217 into 16777216"),
        ("torch.FloatTensor([16777217])", "16777217 into 16777216"),
        ("torch.ones(2).fill_(16777217)", "16777217 into 16777216"),
        ("torch.ones(2)[0] = 16777217", "16777217 into 16777216"),
        ("torch.ones(1).copy_(torch.tensor([16777217]))", "16777217 into 16777216"),
        ("torch.arange(255, 260).bfloat16()", "257 into 256, and 1 more"),
        ("torch.tensor([2**31]).int()", "2147483648 into -2147483648"),
        ("torch.tensor([-1], dtype=torch.int8).byte()", "-1 into 255"),
        ("for _ in range(3): torch.tensor([2049]).half()", "2049 into 2048"),
    ],
)
def test_a_cast_that_changes_a_whole_number_warns_once_at_its_line(source, change):
    assert casts_in(source) == [change]


@pytest.mark.parametrize(
    "source",
    [
        "torch.tensor([16777216, -5, 2**40]).float()",
        "torch.tensor([2.5, 2049.0]).half().long()",
        "torch.tensor([1e30], dtype=torch.double).float()",
        "torch.tensor([5]).bool()",
        "torch.ones(2049, dtype=torch.half).sum()",
        "torch.full((2,), -1e9, dtype=torch.bfloat16)",
        "torch.zeros(3, dtype=torch.half)[[0]] = torch.ones(1).half()",
        "repr(torch.arange(2000) + 2**60)",
        "torch.tensor([10**30], dtype=torch.double)",
    ],
)
def test_other_casts_are_silent(source):
    assert casts_in(source) == []
