import math
import pickle
import threading

import numpy as np
import pytest
from trepl.nn import functional as F

import trepl as torch
from trepl import debug, nn


@pytest.fixture
def names():
    x = torch.tensor([1.0, 0.0, -1.0])
    masked = torch.tensor([-math.inf, 1000.0, 0.0])
    return {"torch": torch, "nn": nn, "F": F, "np": np, "inf": math.inf, "x": x, "masked": masked}


MADE = {
    "x.log()": "log: made an infinity from finite inputs: log(0) is -inf at element [1] of",
    "x / x": "div: made a NaN from finite inputs: div(0, 0) is nan at element [1] of",
    "1 / x": "div: made an infinity from finite inputs: div(1, 0) is inf",
    "x.sqrt_()": "sqrt_: made a NaN from finite inputs: sqrt(-1) is nan at element [2]",
    "torch.sqrt(x, out=torch.full((3,), torch.nan))": "sqrt: made a NaN from finite inputs",
    "(x * 1e5).half()": "half: made an infinity from finite inputs: float16(100000) is inf",
    "x.half()[:] = x * 1e5": "made an infinity from finite inputs",
    "(x * 3e38).abs().sum()": "sum: made an infinity from finite inputs: inf at the one element",
    "x[:0].mean()": "mean: made a NaN from finite inputs",
    "x[:1].std()": "std: made a NaN from finite inputs",
    "(-torch.eye(1)).logdet()": "logdet: made a NaN from finite inputs",
    "F.linear(x * 1e30, x[None] * 1e30)": "linear: made an infinity from finite inputs",
    "masked.exp()": "exp: made an infinity from finite inputs: exp(1000) is inf at element [1]",
    "masked * 0": "mul: made a NaN from an infinity: mul(-inf, 0) is nan at element [0]",
    "masked[:1].softmax(0)": "softmax: made a NaN from an infinity",
}
DELIBERATE = [
    "x.masked_fill(x < 0, -inf).softmax(0)",
    "(x + masked).log_softmax(0).max()",
    "torch.full((3, 3), -inf).triu(1).add_(1).T.contiguous()",
    "torch.where(x > 0, x, torch.nan).nansum()",
    "x[0] = inf",
    "x[:] = torch.tensor([inf, 1, float('nan')])",
    "torch.tensor(np.array([np.nan])).exp()",
    "x.new_tensor([inf])",
    "F.pad(x, (1, 1), value=-inf)",
    "torch.outer(masked, x[:1].expand(3))",
    "torch.cat([masked, x]).flip(0).sort()",
    "masked[:1].logsumexp(0)",
    "masked.mul_(2).clamp_(max=5)",
    "torch.empty(100).clone(), torch.empty_like(x).normal_(), x.resize_(1000)",
    "F.binary_cross_entropy(x.abs(), 1 - x.abs())",
    "torch.xlogy(x * 0, x * 0)",
    "F.max_pool1d(x[None], 2, padding=1)",
    "print(masked.repeat(500))",
    "x.requires_grad_().masked_fill(x < 0, -inf).log_softmax(0)[0].backward()",
    "(x.requires_grad_() * 0).norm().backward()",
    "F.normalize(x.requires_grad_() * 0, dim=0).sum().backward()",
    "F.binary_cross_entropy(x.abs().requires_grad_(), 1 - x.abs()).backward()",
    "q = torch.ones(1, 3, 2, requires_grad=True)\n"
    "F.scaled_dot_product_attention(q, q, q, x[:, None] > x).sum().backward()",
    "q = torch.ones(3, 2, requires_grad=True)\n"
    "nn.MultiheadAttention(2, 1)(q, q, q, attn_mask=x[:, None] < x)[0].sum().backward()",
]


@pytest.mark.parametrize("source", MADE)
def test_the_operation_that_makes_one_is_named(source, names):
    with debug.nan(), pytest.raises(debug.NonFiniteError) as raised:
        exec(source, names)
    assert MADE[source] in str(raised.value)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("source", DELIBERATE)
def test_deliberate_ones_pass(source, names):
    with debug.nan():
        exec(source, names)


@pytest.mark.slow
def test_it_works_on_a_gpu():
    x = torch.tensor([1.0, -math.inf]).cuda()
    with debug.nan(), pytest.raises(debug.NonFiniteError, match=r"mul\(-inf, 0\) .*CudaTensor"):
        assert (x * 2).tolist() == [2, -math.inf]
        x * 0


def test_an_optimisers_step_is_watched():
    weight = torch.zeros(2, requires_grad=True)
    weight.grad = torch.tensor([1.0, 0.0])
    with debug.nan(), pytest.raises(debug.NonFiniteError, match=r"a NaN .* element \[1\]"):
        torch.optim.Adam([weight], eps=0).step()


def test_backward_stops_before_any_grad_changes():
    x = torch.zeros(2, requires_grad=True)
    root = x.sqrt()
    with debug.nan(), pytest.raises(debug.NonFiniteError, match="gradient of sqrt") as raised:
        root.sum().backward()
    assert raised.value.__notes__[0].endswith("root = x.sqrt()") and x.grad is None


def test_a_functions_own_backward_is_watched():
    class Broken(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(lambda ctx, grad: torch.tensor([math.nan]))

    with debug.nan(), pytest.raises(debug.NonFiniteError, match="gradient of Broken made a NaN"):
        Broken.apply(torch.ones(1, requires_grad=True)).backward()


def test_a_block_can_switch_it_off_and_other_threads_are_watched():
    errors = []

    def divide():
        try:
            torch.ones(1) / 0
        except debug.NonFiniteError as error:
            errors.append(error)

    with debug.nan():
        with debug.nan(False):
            divide()
        assert not errors
        thread = threading.Thread(target=divide)
        thread.start()
        thread.join()
    divide()
    assert len(errors) == 1


def test_anomaly_detection_stops_only_at_a_nan_in_backward():
    x = torch.zeros(1, requires_grad=True)
    with torch.autograd.detect_anomaly():
        assert (x - 1).log().isnan()
        x.sqrt().backward()
        with pytest.raises(RuntimeError, match="gradient of mul made a NaN"):
            (x * 0).sqrt().backward()
    assert not torch.is_anomaly_enabled()


def test_set_detect_anomaly_is_a_call_or_a_block():
    torch.autograd.set_detect_anomaly(True)
    with torch.autograd.set_detect_anomaly(False):
        assert not torch.is_anomaly_enabled()
    assert torch.is_anomaly_enabled()
    torch.autograd.set_detect_anomaly(False)
    assert not torch.is_anomaly_enabled()


@pytest.mark.parametrize(
    ("name", "index"), [("0.weight", (1, 2)), ("1.running_var", (2,)), ("2.bias", (0,))]
)
def test_a_nan_in_a_layers_own_tensor_stops_it(name, index, device):
    model = nn.Sequential(nn.Embedding(4, 3), nn.BatchNorm1d(3), nn.Linear(3, 2)).eval().to(device)
    model.state_dict()[name][index] = math.nan
    with debug.nan(), pytest.raises(torch.NonFiniteError) as raised:
        model(torch.tensor([0, 1], device=device))
    own_name = name.partition(".")[2]
    assert f"read a NaN in the layer's {own_name}: at element {list(index)}" in str(raised.value)


def test_a_layer_passes_on_other_nans():
    table, norm = nn.Embedding(4, 3), nn.BatchNorm1d(3)
    table.weight.data[3] = math.nan
    with debug.nan():
        assert table(torch.tensor([0, 1])).isfinite().all() and table.weight.sum().isnan()
        assert norm(torch.full((2, 3), math.nan)).isnan().all()
