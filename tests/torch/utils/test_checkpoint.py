import gc
import random
import tracemalloc
import weakref
from contextlib import contextmanager

import numpy as np
import pytest
import torch.utils.checkpoint  # noqa: F401
from trepl.nn import functional as F
from trepl.utils.checkpoint import checkpoint

import trepl
from tests.oracle import agree
from trepl import nn
from trepl.engine.tensor import wrap
from trepl.engine.tensor.primitives import unexpanded


@pytest.mark.parametrize("input_requires_grad", [False, True])
def test_gradients_and_random_numbers_are_pytorchs(input_requires_grad):
    def program(lib, device):
        lib.manual_seed(0)
        x, weight = lib.randn(4, 3, requires_grad=input_requires_grad), lib.randn(3, 3)
        doubled = weight.requires_grad_() * 2  # One thing that it uses leads on to another.

        def block(x, scale):
            hidden = lib.nn.functional.dropout((x @ weight).tanh()) * scale
            return {"same": x, "results": [hidden @ doubled, hidden.sum(), hidden.argmax()]}

        first = lib.utils.checkpoint.checkpoint(block, x, scale=3, use_reentrant=False)
        y = first["results"][0] + first["same"]
        second = lib.utils.checkpoint.checkpoint(block, y[1:], 2, use_reentrant=False)
        loss = second["results"][0].square().sum() + first["results"][1]
        (asked,) = lib.autograd.grad(loss, weight, retain_graph=True)
        assert weight.grad is None
        loss.backward()
        return loss, asked, weight.grad, x.grad, lib.rand(1)

    agree(program, "cpu")


def test_segments_of_a_sequence_under_autocast():
    def gradient(run):
        trepl.manual_seed(0)
        layers = trepl.nn.Sequential(*[trepl.nn.Linear(3, 3) for _ in range(5)])
        with trepl.autocast("cpu"):
            result = run(layers, trepl.ones(2, 3))
        result.sum().backward()
        return layers[0].weight.grad

    segmented = gradient(lambda it, x: trepl.utils.checkpoint.checkpoint_sequential(it, 2, x))
    assert segmented.equal(gradient(lambda layers, x: layers(x)))


def plainly(function, *args):
    return function(*args)


def nested(function, *args):
    return checkpoint(lambda *args: checkpoint(function, *args), *args)


class Stateful(nn.Module):
    """Runs a line of code on `x`. What that changes also changes the result."""

    def __init__(self, code):
        super().__init__()
        self.code, self.steps, self.weight = code, 0, nn.Parameter(trepl.randn(4))
        self.register_buffer("mean", trepl.ones(4))
        self.generator = trepl.Generator()

    def forward(self, x):
        names = {"self": self, "x": x * self.weight, "random": random, "np": np, "torch": trepl}
        exec(self.code, names)
        return (names["x"] * self.mean.clone() + self.steps).sin()


def observed(make, run, device):
    """All that two steps leave behind, in each of which the layer is used twice."""
    for seed in (trepl.manual_seed, random.seed, np.random.seed):
        seed(0)
    layer, results = make().to(device), []
    for _ in range(2):
        x = trepl.randn(6, 4).to(device).requires_grad_()
        loss = run(layer, run(layer, x * 1) * 1).float().pow(3).sum()
        loss.backward(retain_graph=True)
        loss.backward()
        results += [loss, x.grad]
    results += [each.grad for each in layer.parameters()] + list(layer.state_dict().values())
    results += [trepl.rand(1), trepl.rand(1, device=device)]
    steps = getattr(layer, "steps", 0)
    return [each.tolist() for each in results], steps, random.random(), np.random.rand()


LAYERS = {
    "batch norm": lambda: nn.BatchNorm1d(4),
    "cumulative batch norm": lambda: nn.Sequential(nn.BatchNorm1d(4, momentum=None), nn.Tanh()),
    "lazy": lambda: nn.Sequential(nn.LazyLinear(4), nn.LazyBatchNorm1d(), nn.Tanh()),
    "spectral norm": lambda: nn.utils.spectral_norm(nn.Linear(4, 4)),
    "parametrised": lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4)),
    "weight norm": lambda: nn.utils.weight_norm(nn.Linear(4, 4)),
    "transformer": lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0.3),
    "argument in place": lambda: nn.Sequential(nn.Dropout(inplace=True), nn.Linear(4, 4)),
    "buffer in place": lambda: Stateful("self.mean.mul_(0.5).add_(x.detach()[0])"),
    "parts of a buffer": lambda: Stateful("self.mean[:3] += 1; self.mean[1:] *= 2"),
    "buffer's data": lambda: Stateful("self.mean.data = self.mean + 1"),
    "rebound buffer": lambda: Stateful("self.mean = self.mean / 2 + x.detach()[0]"),
    "registered again": lambda: Stateful("self.register_buffer('mean', self.mean + 1)"),
    "set_": lambda: Stateful("self.mean.set_(self.mean + 1)"),
    "counter": lambda: Stateful("self.steps += 1"),
    "first call": lambda: Stateful("if not self.steps: self.mean.add_(1); self.steps = 1"),
    "own generator": lambda: Stateful("x = x * torch.rand(4, generator=self.generator).to(x)"),
    "python's numbers": lambda: Stateful("x = x * random.random() + random.random()"),
    "numpy's numbers": lambda: Stateful("x = x * torch.tensor(np.random.rand(4)).to(x)"),
    "seeding": lambda: Stateful("torch.manual_seed(3); x = x * torch.rand_like(x)"),
    "hook": lambda: Stateful("x.register_hook(lambda grad: grad * 2)"),
    "parameter's hook": lambda: Stateful("self.weight.register_hook(lambda grad: grad * 2)"),
    "inner gradient": lambda: Stateful(
        "(x,) = torch.autograd.grad(x.sin().sum(), x, create_graph=True)"
    ),
}


@pytest.mark.parametrize("run", [checkpoint, nested])
@pytest.mark.parametrize("name", LAYERS)
def test_gradients_and_state_are_as_without_it(name, run, device):
    assert observed(LAYERS[name], run, device) == observed(LAYERS[name], plainly, device)


@pytest.mark.parametrize("dtype", [trepl.float32, trepl.bfloat16, trepl.float64])
@pytest.mark.parametrize("size", [3, 301])
@pytest.mark.parametrize(
    "change",
    [
        "scale = scale + 1",
        "scale.mul_(2)",
        "scale[1, 2] += 1",
        "scale.neg_()",
        "scale = scale.flip(0)",
        "scale = scale.t()",
        "scale = scale[:1]",
        "x.data[0] = 5",
        "layer.eval()",
    ],
)
def test_a_second_run_that_differs_is_refused(change, size, dtype, device):
    trepl.manual_seed(0)
    x, scale = trepl.randn(2, size, size).to(device, dtype)
    names = {"x": x.clone().requires_grad_(), "scale": scale, "layer": nn.Dropout(0.2)}
    result = checkpoint(lambda x: (names["layer"](x) + names["scale"]).sin(), names["x"]).sum()
    result.backward(retain_graph=True)
    exec(change, names)
    with pytest.raises(RuntimeError, match="something else the second time"):
        result.backward()


def test_a_refused_second_run_changes_nothing(device):
    norm, shifts = nn.BatchNorm1d(1, momentum=0.5).to(device), [1, 2]
    x = trepl.tensor([[2.0], [6.0]], device=device, requires_grad=True)
    result = checkpoint(lambda x: norm(x + shifts.pop()), x)
    with pytest.raises(RuntimeError, match="something else the second time"):
        result.sum().backward()
    assert (norm.num_batches_tracked.item(), norm.running_mean.item()) == (1, 3)


def test_a_growing_cache_is_refused_unless_it_is_an_argument(device):
    def block(x, cache):
        cache.append(x)
        return (trepl.cat(cache) ** 2).sum()

    x, outer, given = trepl.ones(2, device=device, requires_grad=True), [], []
    with pytest.raises(RuntimeError, match="something else the second time"):
        checkpoint(lambda x: block(x, outer), x).backward()
    checkpoint(block, x, given).backward()
    assert (x.grad.tolist(), len(given)) == ([2, 2], 1)


def test_a_parameter_that_has_been_stepped_is_refused():
    layer = nn.Linear(2, 2)
    result = checkpoint(layer, trepl.ones(2, requires_grad=True))
    layer.weight.data.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


@pytest.mark.parametrize(
    "code",
    [
        "out = run(lambda x: (x - 1).log().sin().nan_to_num(), x)",
        "out = run(lambda x: (x + 1).exp(), x) * 1; out.mul_(x)",
        "out = run(lambda x: (x * x)[1:].sin()[::2], x); out.mul_(2)",
        "y = x * 1; out = run(lambda y: y[1:], y); y.mul_(x.detach())",
        "aside = []; out = run(lambda x: aside.append((x + 1).sin()) or x * x, x) + aside[0]",
        "y = x * 1; run(lambda x: y.add_((x + 1).sin()), x); out = y",
        "y = run(lambda x: (x + 1).sin(), x); (out,) = grad(y.sum(), x, create_graph=True)",
        "t = torch.ones_like(x) + 1; out = run(lambda x: (x + t.add_(1)).sin(), x) + t",
        "sizes = [1, 2]; out = run(lambda x: x[: sizes.pop()] * 2, x)",
        "out = run(lambda x: x[(x + 1) > 1][[0, 0]].sort().values.sin()[:0].sum() + x, x)",
    ],
)
def test_the_graph_is_the_ordinary_one(code, device):
    def results(run):
        x = trepl.tensor([0.5, 2, -3, 4], device=device, requires_grad=True)
        names = {"x": x, "run": run, "grad": trepl.autograd.grad, "torch": trepl}
        exec(code, names)
        names["out"].sum().backward()
        return str([names["out"].tolist(), x.grad.tolist()])

    assert results(checkpoint) == results(plainly)


def test_a_second_run_does_not_spoil_what_other_nodes_saved(device):
    x, table = trepl.ones(1, device=device, requires_grad=True), trepl.ones(2, device=device)
    early = x * table[:1]
    late = checkpoint(lambda x: (x + table[1:].add_(1)).square(), x)
    (early + late).backward()
    assert (x.grad.item(), table.tolist()) == (7, [1, 2])


@pytest.mark.parametrize("retain_graph", [False, True])
@pytest.mark.parametrize("inner", [plainly, checkpoint])
def test_it_saves_memory(inner, retain_graph):
    def block(x):
        for _ in range(4):
            x = inner(lambda x: F.dropout((x + 1).relu_().sin()), x)
        return x

    def sizes_held(run):
        """After forward, at the peak, and after backward."""
        result = x = trepl.ones(300, 300, requires_grad=True)
        tracemalloc.start()
        try:
            for _ in range(8):
                result = run(block, result)
            held, _ = tracemalloc.get_traced_memory()
            result.sum().backward(retain_graph=retain_graph)
            left, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        return held / x.nbytes, peak / x.nbytes, left / x.nbytes

    sizes_held(checkpoint)  # Compiling takes memory too.
    held, peak, left = sizes_held(checkpoint)
    assert sizes_held(plainly)[0] > 32
    # Eight results; then a block's twelve tensors, and some temporaries; then a gradient.
    assert held < 10 and peak < 10 + 12 + 12 and left < 12


def test_atomic_sums_may_round_differently(monkeypatch):
    x = trepl.ones(3, device="cuda", requires_grad=True)
    backend, index = x._view.storage.backend, trepl.tensor([0, 0, 1], device="cuda")
    scatter, errors = backend.scatter, [2.0**-22, 0.0]

    def as_on_a_card(combine, out, *others):
        scatter(combine, out, *others)
        wrap(unexpanded(out)).add_(errors.pop())

    monkeypatch.setattr(backend, "scatter", as_on_a_card)
    checkpoint(lambda x: x.new_zeros(2).index_add(0, index, x).square(), x).sum().backward()
    assert (x.grad.tolist(), errors) == ([4, 4, 2], [])


def test_a_step_does_not_keep_the_one_before():
    layer, x = nn.utils.weight_norm(nn.Linear(2, 2)), trepl.ones(2, requires_grad=True)
    checkpoint(layer, x)
    first = weakref.ref(layer.weight.grad_fn)
    checkpoint(layer, x)
    gc.collect()
    assert first() is None


def test_each_run_has_its_context():
    events = []

    @contextmanager
    def noting(name):
        events.append(name)
        yield
        events.append("end")

    def square(x):
        events.append("run")
        return (x + 1) ** 2

    x = trepl.ones(2, requires_grad=True)
    checkpoint(square, x, context_fn=lambda: (noting("first"), noting("second"))).sum().backward()
    assert events == ["first", "run", "end", "second", "run", "end"]
    assert x.grad.tolist() == [4, 4]
