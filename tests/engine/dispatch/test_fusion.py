"""`fuse` gives what the plain function gives, from one kernel, or refuses by name."""

from collections import OrderedDict

import pytest

import trepl
from tests.oracle import assert_same, to_torch
from trepl.engine.tensor.backends import backend_for

F = trepl.nn.functional

CHAINS = {
    "eight and a sum": lambda x, y: ((((x * y + 1).tanh() * x - y).abs() + 0.5).sqrt()).sum(),
    "masks": lambda x, y: trepl.where((x > 0) & ~(y < 0.5), x, 2 * y).amax(1, keepdim=True),
    "a predicate": lambda x, y: (x * x > y) | (y == 0),
    "a count": lambda x, y: (x > y).sum(0),
    "views and reuse": lambda x, y: (z := x.t() * y[:, 0]) * z + z,
    "in place": lambda x, y: (x + 1).mul_(y).relu_(),
    "functionals": lambda x, y: F.gelu(x, approximate="tanh") * F.silu(y),
    "a cast last": lambda x, y: (x * 10).long(),
}


@pytest.fixture(params=["interpreted", "compiled", pytest.param("cuda", marks=pytest.mark.slow)])
def place(request):
    if request.param == "compiled":
        request.getfixturevalue("compiled")
    return "cuda" if request.param == "cuda" else "cpu"


def operands(place, dtype=trepl.float32):
    trepl.manual_seed(0)
    return [trepl.randn(5, 37).to(place, dtype) for _ in range(2)]


def count_kernels(monkeypatch, place):
    backend, calls = backend_for(place), []
    for name in ("map", "reduce", "map_reduce"):
        primitive = getattr(backend, name)

        def counted(*arguments, run=primitive):
            calls.append(arguments[0])
            return run(*arguments)

        monkeypatch.setitem(vars(backend), name, counted)
    return calls


@pytest.mark.parametrize("name", CHAINS)
def test_one_kernel_gives_the_unfused_result(monkeypatch, place, name):
    x, y = operands(place)
    expected = CHAINS[name](x.cpu(), y.cpu())
    calls = count_kernels(monkeypatch, place)
    fused = trepl.fuse(CHAINS[name])
    result, _ = fused(x, y), fused(y, x)
    assert len(calls) == 2 and calls[0] is calls[1]
    assert result.device == x.device
    assert_same(result, to_torch(expected))


@pytest.mark.parametrize("dtype", [trepl.float16, trepl.int8])
def test_each_step_rounds_or_wraps_as_it_would_alone(place, dtype):
    x, y = ((each * 40).to(dtype) for each in operands(place))

    def chain(x, y):
        return (x * y + x) * 3 - y

    assert_same(trepl.fuse(chain)(x, y), to_torch(chain(x.cpu(), y.cpu())), exact=True)


@pytest.mark.parametrize(
    "chain",
    [
        lambda x, y: ((x * 1e9).long() + 1).double() / 3 + y,
        lambda x, y: sum(x * number for number in range(200)),
        lambda x, y: {"both": (x + y, [(x - y).square().mean().sqrt()]), "own": x}["both"],
        lambda x, y: (x * 9).int() // (y.abs() + 1).int(),
        lambda x, y: (x[:0] + 1).sum(0),
        lambda x, y: (x + y).t().to(x.device),
    ],
)
def test_chains_that_take_several_kernels(chain):
    x, y = operands("cpu")
    assert_same(trepl.fuse(chain)(x, y), to_torch(chain(x, y)), exact=True)


def test_a_tensor_may_be_passed_twice():
    x, _ = operands("cpu")
    assert trepl.fuse(lambda a, more: a * more["b"][0])(x, {"b": [x]}).equal(x * x)


def test_it_sees_outer_variables_as_they_are_now():
    x, weight = operands("cpu")
    scale = 2
    fused = trepl.fuse(lambda x: weight * x * scale + trepl.ones(37))
    fused(x)
    scale, weight = 3.5, weight.exp()
    assert fused(x).equal(weight * x * 3.5 + 1)


@pytest.mark.parametrize("as_argument", [True, False])
def test_gradients(as_argument):
    x, weight = operands("cpu")
    weight.requires_grad_()
    fused = trepl.fuse(lambda x, w=weight: (x * w).sin().sum())
    (fused(x, weight) if as_argument else fused(x)).backward()
    assert weight.grad.equal((x * weight).cos() * x)


@pytest.mark.parametrize(
    "chain",
    [lambda x: x + x[:, :3], lambda x: (x > 0) - x, lambda x: x.long() // (x * 0).long()],
)
def test_errors_read_as_they_do_unfused(chain):
    x, _ = operands("cpu")
    with pytest.raises(RuntimeError) as plain:
        chain(x)
    with pytest.raises(type(plain.value)) as fused:
        trepl.fuse(chain)(x)
    assert str(fused.value) == str(plain.value)


@pytest.mark.parametrize(
    ("name", "chain"),
    [
        ("matmul", lambda x: (x + 1) @ x.t()),
        ("sort", lambda x: x.sort()),
        ("cumsum", lambda x: x.cumsum(0)),
        ("softmax", lambda x: x.softmax(0)),
        ("item", lambda x: x * x.sum().item()),
        ("sub", lambda x: x - x.mean()),
        ("add_", lambda x: x.add_(1)),
        ("mul", lambda x: (x + 1)[1:] * 2),
        ("index", lambda x: x[x > 0]),
    ],
)
def test_what_cannot_be_fused_is_refused_by_name(name, chain):
    x, _ = operands("cpu")
    before = x.clone()
    with pytest.raises(RuntimeError, match=f"^{name}: cannot be fused: "):
        trepl.fuse(chain)(x)
    assert x.equal(before)


def test_an_outer_tensor_cannot_be_written():
    x, outer = operands("cpu")
    for chain in (outer.add_, lambda x: [x * outer, outer.zero_()]):
        with pytest.raises(RuntimeError, match="cannot be fused"):
            trepl.fuse(chain)(x)


def test_a_learning_modules_method_runs_once():
    class Counting(trepl.nn.Linear):
        calls = 0

        @trepl.fuse
        def forward(self, x):
            self.calls += 1
            return x * self.bias

    x, module = operands("cpu")[0], Counting(1, 37)
    module(x).sum().backward()
    assert module.calls == 1
    assert module.bias.grad.equal(x.sum(0))


def test_dicts_keep_their_class_and_their_changes():
    def chain(pair, notes):
        notes["seen"] = True
        return OrderedDict(total=pair["x"] + pair["y"])

    (x, y), notes = operands("cpu"), {}
    result = trepl.fuse(chain)(OrderedDict(x=x, y=y), notes)
    assert type(result) is OrderedDict and result["total"].equal(x + y)
    assert notes == {"seen": True}


def test_replacing_a_tensor_in_an_arguments_dict_is_refused():
    def decay(state, grad):
        state["mean"] = state["mean"] * 0.9 + grad

    mean, grad = operands("cpu")
    with pytest.raises(RuntimeError, match=r"^decay: cannot be fused: .* return them instead"):
        trepl.fuse(decay)({"mean": mean}, grad)
    with pytest.raises(RuntimeError, match="return them instead"):
        trepl.fuse(lambda x, results: results.append(x + 1))(grad, [])
