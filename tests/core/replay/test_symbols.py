"""Numbers that vary from call to call: recorded on one, right for every other, and never leaked."""

import math
import random
import subprocess
import sys

import pytest

import trepl
from tests import replays
from tests.oracle import DTYPES
from trepl.core import replay
from trepl.core.replay import doors
from trepl.engine.autograd.recording import record

pytestmark = pytest.mark.native

INTEGERS = [0, 1, 2, 3, 4, 5, -1, -2, -4, -5, 64, 127, 128, -129, 256, 2049, 70_000, 2**24 + 1]
INTEGERS += [2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 2**64, 10**400]
FLOATS = [0.0, -0.0, 1.0, -1.0, 2.0, 3.0, -2.0, 0.5, -0.5, 0.1, 2.5, 300.0, 7e4, 1e-50, 1e39, 1e300]
FLOATS += [math.inf, -math.inf, math.nan]
MIXED = [True, 2, 3, 0.5, 2.5, 4, -1, False, 0, 1, 1.0, -1.5, 300, 0.1, math.nan]

# `x` is 4 by 4, `n` is the number, and `y` is a copy of `x` that is no leaf.
ARITHMETIC = """
    x + n; n - x; x * n; x / n; n / x; x // n; n // x; x % n; n % x; x ** n; n ** x; x == n; x < n
    x >= n; x & n; x << n; x.add(x, alpha=n); x.sub(n, alpha=n); torch.rsub(x, n); x.fmod(n)
    x.div(n, rounding_mode="trunc"); x.div(n, rounding_mode="floor"); x.clamp(n); x.clamp(1, n)
    x.clamp(max=n); x.lerp(y * 2, n); x.addcmul(x, x, value=n); x.addcdiv(x, x, value=n)
    x.copysign(n); x.xlogy(n); x.float_power(n); x.logit(n); x.nan_to_num(n); x.round(decimals=n)
    y.add_(n); y.mul_(n); y.div_(n); y.pow_(n); y.clamp_(n); y.fill_(n); y.masked_fill_(x > 1, n)
    x.masked_fill(x > 1, n); x.where(x > 1, n); torch.where(x > 1, n, 0); torch.where(x > 1, n, n)
    torch.full((2,), n, device=x.device); torch.full_like(x, n); x.new_full((2,), n); x[0, 1] * n
    torch.scalar_tensor(n, dtype=x.dtype); torch.add(n, n); torch.mul(x.detach(), n, out=y.detach())
    y.__setitem__(1, n); y.__setitem__(x > 1, n); y.__setitem__([0, 2], n)
    y.__setitem__(0, [n] * 4); F.leaky_relu(x, n); F.elu(x, n); F.hardtanh(x, -1, n)
    F.softplus(x, n); F.threshold(x, n, n); F.dropout(x, n); F.softshrink(x, n)
    F.smooth_l1_loss(x, y * 2, beta=n); F.normalize(x, eps=n); x.addmm(x, x, beta=n); x.norm(n)
    y.uniform_(0, n); y.normal_(n); y.bernoulli_(n); torch.tensor(n)
    torch.tensor([[n, 1], [True, n]]); x.new_tensor((n, 0.5)); torch.as_tensor([n, x[0, 1]])
    torch.tensor([n], dtype=x.dtype, requires_grad=True); x.addmm(x, x, alpha=n)
    x[0].addr(x[1], x[2], beta=n); torch.bernoulli(x, n); torch.normal(n, 1.0, (3,)); F.celu(x, n)
    F.hardshrink(x, n); F.gumbel_softmax(x, n); F.alpha_dropout(x, n, True)
    F.dropout(y, n, inplace=True); F.huber_loss(x, y * 2, delta=n)
    F.cross_entropy(x, x.argmax(1), label_smoothing=n); F.leaky_relu_(y, n)
    F.batch_norm(x, y.detach()[0], y.detach()[1], None, None, True, n); F.layer_norm(x, (4,), eps=n)
"""
POSITIONS = """
    x[n]; x[:, n]; x[n, n]; x[n:]; x[:n]; x[::n]; x[n:n + 2]; x[1:n, n:]; x[..., None, n]; x[n:][0]
    x[[0, n]]; x[n, [0, 1]]; x[n:, [0, 1]]; x[[1, 2], ::n]; x[n, x[0] > 0]; x[range(2), n]
    x[torch.tensor(n)]; x[torch.tensor([n])]; x[:torch.tensor(n)]; x[[[0, n], [1, 1]]]
    x.select(0, n); x.select(n, 1); x.narrow(0, n, 1); x.narrow(0, 1, n); x.narrow(n, 1, 2)
    x.narrow(0, torch.tensor(n), 1); x[n].sum(); x[n].clone(); x[n] @ x; x[n] * x[1]; x[n:].t()
    x[n].storage_offset(); x[n].as_strided((2,), (1,)); x[n].view(2, 2); x[n].is_set_to(x[1])
    x[n].view(torch.int16); x.view(-1)[n:n + 4].view(torch.int64); x[n].diag(); x[n].unbind()
    x[n].detach().resize_(8).zero_(); torch.cat([x[n], x[1]]); x[n, 1].item(); x[n].split(3)
    y.__setitem__(n, 7); y.__setitem__(n, y[1]); y.__setitem__((n, [0, 1]), 7); y[n].mul_(y[1])
    y.__setitem__(slice(n), 7); y.__setitem__(slice(n, None), x[0]); y[n].add_(x[0])
    y[:, n].copy_(y[1]); y.view(-1)[n:n + 4].add_(y[0]); y[n].unsqueeze_(0)
    y.detach().set_(x.detach()[n]); (y[0], y[n].zero_(), y[1] * 2); (y[1].sin(), y[n].add_(1))
"""


def _sweep(expression, numbers, dtype, device, recorded):
    """Each of the `recorded` numbers in turn is the first to be a symbol."""
    compute = eval(f"lambda x, y, n: {expression}", {"torch": trepl, "F": trepl.nn.functional})

    def run(x, y, n):
        result = compute(x, y, n)
        parts = [*result, y] if isinstance(result, tuple) else [result, y]
        graphs = [each for each in parts if getattr(each, "requires_grad", False)]
        before = replays.snapshot(parts)
        if graphs:
            trepl.autograd.backward(graphs, [each.detach() for each in graphs])
        return hash(repr(before)), parts

    def outcome(n):
        with replay.suspended():
            trepl.manual_seed(0)
            x = (trepl.arange(16, device=device) % 7 - 1).view(4, 4).to(dtype)
            y = x.requires_grad_(dtype.is_floating_point).clone()
        return replays.outcome(run, x, y, n)

    with replay.suspended():
        wanted = [outcome(n) for n in numbers]
    for first in recorded:
        doors.reset_cache(sightings=1)
        for place in (2 + (first == 2), first, *range(len(numbers))):
            try:
                replays.assert_identical(outcome(numbers[place]), wanted[place])
            except AssertionError as error:
                error.add_note(f"{dtype}, recorded on {numbers[first]}, given {numbers[place]}")
                raise


def _cases(table, kinds):
    return [
        pytest.param(each, numbers, id=f"{each}-{type(numbers[0]).__name__}")
        for each in replays.expressions(table)
        for numbers in kinds
    ]


CASES = _cases(ARITHMETIC, (INTEGERS, FLOATS, MIXED)) + _cases(POSITIONS, (INTEGERS,))


@pytest.mark.parametrize(("expression", "numbers"), CASES)
def test_a_record_holds_for_other_numbers(expression, numbers):
    rng = random.Random(expression)
    dtype = getattr(trepl, rng.choice(("float32", "float32", "float16", "int8", "int64")))
    some = rng.sample(numbers[:6], 4) + rng.sample(numbers[6:], 2)
    _sweep(expression, some, dtype, "cpu", [rng.randrange(4)])


@pytest.mark.exhaustive
@pytest.mark.parametrize(("expression", "numbers"), CASES)
def test_any_record_holds_for_every_number(expression, numbers, device):
    rng = random.Random(expression)
    for name in DTYPES if device == "cpu" else ("float32", "int8"):
        places = range(len(numbers))
        recorded = places if (name, device) == ("float32", "cpu") else rng.sample(places, 3)
        _sweep(expression, numbers, getattr(trepl, name), device, recorded)


@pytest.mark.parametrize("expression", ["x ** n", "x.clamp(1, n)", "x[:, n]"])
def test_an_error_shows_a_symbol_as_it_shows_the_number(expression):
    _sweep(expression, [10**400, 1, 2, 2**70], trepl.float32, "cpu", [0, 3])


def test_a_storage_that_grows_gets_a_number_for_its_size():
    _sweep("x[n].detach().resize_(64).zero_()", [0, 1, 2, 3], trepl.float32, "cpu", [0])


def test_a_number_that_has_changed_is_replayed_at_any_value():
    x = trepl.arange(12.0).view(6, 2)
    for warming in (2, 3):
        x * (warming / 7), x[warming], x[warming : warming + 2]
    assert replays.is_replayed(lambda: (x * 0.123, x[4], x[1:4]))


def test_no_symbol_outlives_its_recording():
    before = len(replays.live_symbols())
    kept = []
    for expression in replays.expressions(ARITHMETIC) + replays.expressions(POSITIONS):
        compute = eval(f"lambda x, y, n: {expression}", {"torch": trepl, "F": trepl.nn.functional})
        for n in (1, 2, 3, 0.25, 0.75, 0.125):
            x = trepl.ones(7, 4)[1:5].requires_grad_()
            try:
                kept.append((compute(x, y := x.clone(), n), y))
            except Exception as error:
                kept.append((error.args, vars(error)))
    doors.reset_cache()
    assert len(replays.live_symbols()) == before


@pytest.mark.slow
def test_a_gpu_that_a_symbol_names_is_opened_with_its_number():
    code = "import trepl\nfor n in [0] * 20 + [1]: x = trepl.tensor(1.0, device=n)\n"
    code += "print(type(x.device.index).__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "int"


def test_a_backward_pass_tells_a_saved_int_from_a_saved_float():
    # Only the library's own gradients are recorded.
    masked = eval("lambda grad, x, n: grad * ((x > 0) * n)", {"__name__": "trepl.example"})

    def gradient(factor):
        x = trepl.ones(2, requires_grad=True)
        y = record("scale", x.detach(), [x], [masked], x=x, n=factor)
        return trepl.autograd.grad(y.sum(), x)[0].tolist()

    with replays.refusals() as reasons:
        for factor in (2, 3, 4, 2.5, 0.5, 7, True):
            assert gradient(factor) == [factor] * 2
    assert not reasons


def test_no_symbol_becomes_the_size_of_a_buffer(device):
    before = len(replays.live_symbols())
    x = trepl.ones(1237, device=device, requires_grad=True)
    for _ in range(3):
        x[1:].as_strided((3, 3), (1, 1)).sum().backward()
    doors.reset_cache()
    assert len(replays.live_symbols()) == before
