import copy
import inspect
import io
import pickle

import pytest
import torch

import trepl
from tests.oracle import agree, assert_same, to_torch, to_trepl

CASES = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.3, "maximize": True}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True, "weight_decay": 0.1}),
    ("Adam", {"lr": 0.1}),
    ("Adam", {"lr": 0.1, "weight_decay": 0.2, "betas": (0.0, 0.5), "amsgrad": True}),
    ("Adam", {"lr": 0.1, "weight_decay": 0.2, "maximize": True, "eps": 0.1}),
    ("AdamW", {"lr": 0.1}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.5, "amsgrad": True, "foreach": True}),
    ("Adamax", {"lr": 0.1, "eps": 0.01, "weight_decay": 0.2, "maximize": True}),
    ("NAdam", {"weight_decay": 0.2, "maximize": True}),
    ("NAdam", {"lr": 1, "momentum_decay": 2, "weight_decay": 0.5, "decoupled_weight_decay": True}),
    ("RAdam", {"lr": 0.1, "weight_decay": 0.2, "eps": 0.1}),
    ("RAdam", {"lr": 1, "betas": (0.5, 0.9), "weight_decay": 0.5, "decoupled_weight_decay": True}),
    ("RMSprop", {}),
    ("RMSprop", {"momentum": 0.7, "centered": True, "weight_decay": 0.1, "alpha": 0.8}),
    ("Adagrad", {}),
    ("Adagrad", {"lr_decay": 0.2, "initial_accumulator_value": 2, "weight_decay": 0.1}),
    ("Adadelta", {}),
    ("Adadelta", {"rho": 0.5, "weight_decay": 0.1, "maximize": True, "eps": 1e-2}),
]
NAMES = sorted({name for name, _ in CASES})
each_case = pytest.mark.parametrize(("name", "options"), CASES)


def problem(lib, device, name, options, dtype="float32"):
    """Two groups, with a transposed, a scalar, an empty and an unused parameter."""
    lib.manual_seed(0)
    values = [lib.randn(3, 4).t(), lib.randn(5), lib.randn(()), lib.randn(0), lib.randn(2)]
    params = [each.to(device, getattr(lib, dtype)).requires_grad_() for each in values]
    groups = [{"params": params[:1]}, {"params": params[1:], "lr": 0.03}]
    return params, getattr(lib.optim, name)(groups, **options)


def train(lib, params, optimizer, steps):
    for step in steps:
        lib.manual_seed(step)
        optimizer.zero_grad()
        for param in params[:-1]:
            param.grad = lib.randn(param.shape).to(param)
        optimizer.step()
    return params


@each_case
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.slow)])
def test_steps_follow_pytorch(name, options, device):
    agree(lambda lib, place: train(lib, *problem(lib, place, name, options), range(6)), device)


@pytest.mark.parametrize("name", ["AdamW", "Adadelta"])
def test_compiled_steps_follow_pytorch(name, compiled):
    agree(lambda lib, place: train(lib, *problem(lib, place, name, {}), range(3)), "cpu")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_other_dtypes(name, dtype):
    def program(lib, place):
        params, optimizer = problem(lib, place, name, {"weight_decay": 0.1}, dtype)
        return train(lib, params, optimizer, range(3))

    agree(program, "cpu")


@pytest.mark.parametrize("name", NAMES)
def test_signatures_and_repr_are_pytorchs(name):
    def seen(lib):
        kind = getattr(lib.optim, name)
        parameters = inspect.signature(kind).parameters.values()
        text = repr(problem(lib, "cpu", name, {})[1])
        return [(each.name, each.kind, each.default) for each in parameters], text

    assert seen(trepl) == seen(torch)


@each_case
@pytest.mark.parametrize(("first", "second"), [(trepl, torch), (torch, trepl)])
def test_a_run_goes_on_in_the_other_library(name, options, first, second):
    params, optimizer = problem(first, "cpu", name, options)
    train(first, params, optimizer, range(3))
    file = io.BytesIO()
    first.save([[param.detach() for param in params], optimizer.state_dict()], file)
    file.seek(0)
    weights, saved = second.load(file)
    heirs, heir = problem(second, "cpu", name, {})
    for param, weight in zip(heirs, weights, strict=True):
        param.data.copy_(weight)
    heir.load_state_dict(saved)
    results = {
        first: train(first, params, optimizer, range(3, 6)),
        second: train(second, heirs, heir, range(3, 6)),
    }
    assert_same(results[trepl], results[torch])


@pytest.mark.slow
def test_loading_copies_the_state_to_the_parameters_device():
    params, optimizer = problem(torch, "cpu", "Adam", {})
    train(torch, params, optimizer, range(2))
    ours, heir = problem(trepl, "cuda", "Adam", {})
    heir.load_state_dict(to_trepl(optimizer.state_dict(), "cpu"))
    before = optimizer.state[params[1]]["exp_avg"].clone()
    assert_same(heir.state[ours[1]]["exp_avg"], before)
    train(trepl, ours, heir, range(1))
    assert heir.state[ours[1]]["exp_avg"].is_cuda
    assert heir.state[ours[1]]["step"].is_cpu
    assert heir.state[ours[1]]["step"] == 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_goes_on_alone(duplicate):
    original = problem(trepl, "cpu", "Adam", {"lr": 0.1})
    original[1].register_step_post_hook(lambda *_: None)
    train(trepl, *original, range(2))
    twin = duplicate(original)
    expected = to_torch(train(trepl, *original, range(2, 4)))
    assert_same(train(trepl, *twin, range(2, 4)), expected, exact=True)


def test_a_subclass_with_closure_and_hooks():
    def program(lib, device):
        class Sign(lib.optim.Optimizer):
            def __init__(self, params, lr):
                super().__init__(params, {"lr": lr})

            @lib.no_grad()
            def step(self, closure=None):
                with lib.enable_grad():
                    loss = closure()
                for group in self.param_groups:
                    for param in group["params"]:
                        self.state[param]["seen"] = [param.grad.clone()]
                        param.add_(param.grad.sign(), alpha=-group["lr"])
                return loss

        x = lib.tensor([1.0, -2.0], requires_grad=True)
        optimizer, calls = Sign([("x", x)], 0.25), []

        def closure():
            optimizer.zero_grad(set_to_none=False)
            loss = x.square().sum()
            loss.backward()
            return loss

        optimizer.register_step_pre_hook(lambda it, args, kwargs: (args, {"closure": closure}))
        with optimizer.register_step_post_hook(lambda *_: calls.append("after")):
            optimizer.step()
        loss = optimizer.step()
        for label in "ab":
            optimizer.register_state_dict_pre_hook(lambda _, it=label: calls.append(it), True)
        optimizer.load_state_dict(optimizer.state_dict())
        return x, loss, calls, optimizer.state[x]["seen"], optimizer.param_groups[0]["param_names"]

    agree(program, "cpu")


def test_hooks_run_once_for_a_subclass_that_calls_super():
    class Counting(trepl.optim.SGD):
        def step(self):
            return super().step(lambda: "loss")

    optimizer, calls = Counting([trepl.ones(1, requires_grad=True)]), []
    optimizer.register_step_post_hook(lambda *_: calls.append(1))
    assert (optimizer.step(), calls) == ("loss", [1])


def test_a_tensor_as_learning_rate_is_read_at_each_step():
    x, lr = trepl.zeros(1, requires_grad=True), trepl.tensor(1.0)
    optimizer = trepl.optim.SGD([x], lr)
    x.grad = trepl.ones(1)
    optimizer.step()
    lr.fill_(10)
    optimizer.step()
    assert x.item() == -11


def test_a_step_spoils_a_graph_that_saved_the_parameter():
    x = trepl.ones(2, requires_grad=True)
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    trepl.optim.AdamW([x]).step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


X = trepl.ones(2, requires_grad=True)


@pytest.mark.parametrize(
    ("name", "params", "options", "error", "message"),
    [
        ("SGD", [], {}, ValueError, "SGD: got an empty parameter list"),
        ("SGD", X, {}, TypeError, "expected a list of tensors"),
        ("SGD", {X}, {}, TypeError, "expected a list of tensors"),
        ("SGD", [X, X], {}, ValueError, "listed twice"),
        ("SGD", [{"params": X}, {"params": [X]}], {}, ValueError, "listed twice"),
        ("SGD", [X * 2], {}, ValueError, "non-leaf"),
        ("SGD", [torch.ones(1)], {}, TypeError, "trepl --pytorch"),
        ("SGD", [{"lr": 1}], {}, TypeError, 'expected a dict with "params"'),
        ("SGD", [X], {"nesterov": True}, ValueError, "Nesterov momentum needs"),
        ("SGD", [X], {"lr": "1e-3"}, ValueError, "lr is str '1e-3'"),
        ("SGD", [{"params": [X], "lr": -1}], {}, ValueError, "lr is -1"),
        ("Adam", [X], {"lr": float("nan")}, ValueError, "lr is nan"),
        ("AdamW", [X], {"betas": (0.9, 1.0)}, ValueError, r"AdamW: expected two numbers"),
        ("Adam", [X], {"differentiable": True}, ValueError, "cannot differentiate"),
        ("Adadelta", [X], {"rho": 2}, ValueError, "rho is 2"),
    ],
)
def test_bad_arguments(name, params, options, error, message):
    with pytest.raises(error, match=message):
        getattr(trepl.optim, name)(params, **options)


def test_a_wrong_checkpoint_is_refused_and_changes_nothing():
    params, optimizer = problem(trepl, "cpu", "Adam", {})
    train(trepl, params, optimizer, range(1))
    for saved, message in [
        (problem(trepl, "cpu", "SGD", {})[1].state_dict(), "another optimiser's"),
        (trepl.optim.Adam([X]).state_dict(), "sizes differ"),
        ({"weight": X}, "expected an optimiser's state_dict"),
    ]:
        with pytest.raises(ValueError, match=message):
            optimizer.load_state_dict(saved)
    assert optimizer.state[params[0]]["step"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"), [(lambda it: it.cuda(), "has moved"), (lambda it: it[:2], "size")]
)
def test_state_that_no_longer_fits_stops_the_whole_step(change, message):
    params, optimizer = problem(trepl, "cpu", "Adam", {})
    train(trepl, params, optimizer, range(1))
    before = to_torch(params[0])
    params[1].data = change(params[1].data)
    with pytest.raises(RuntimeError, match=f"Adam.step: .*{message}.*exp_avg"):
        train(trepl, params, optimizer, range(1))
    assert_same(params[0], before, exact=True)


def test_the_state_of_a_dropped_parameter_is_named():
    params, optimizer = problem(trepl, "cpu", "Adam", {})
    train(trepl, params, optimizer, range(1))
    del optimizer.param_groups[0]
    with pytest.raises(ValueError, match=r"Adam.state_dict: .* in no group: key is .* 4x3"):
        optimizer.state_dict()
