"""Builds the objects of objects.txt and observes what they do, through public names only."""

import importlib
import warnings
from functools import reduce
from pathlib import Path

import pytest

import trepl as torch
from tests.compatibility import user_code
from trepl import nn


def entries():
    """Each object's expression, and the expression that uses it."""
    use = None
    for line in Path(__file__).with_name("objects.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("use: "):
            use = line.removeprefix("use: ")
        elif line and not line.startswith("#"):
            build, _, arguments = line.partition(" | ")
            yield build, use.replace("...", arguments)


def resolve(path):
    """The object at a public path, such as `trepl.nn.Linear`."""
    if path.startswith("trepl.dask."):
        importlib.import_module("trepl.dask")
    return reduce(getattr, path.split(".")[1:], torch)


def evaluate(expression, it=None):
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        return eval(expression, {**NAMES, "it": it})


def observe(use, it):
    """The result of `use`, as a flat list that JSON can hold."""
    return list(_flattened(evaluate(use, it)))


def _flattened(value):
    if isinstance(value, torch.Tensor):
        yield f"{value.dtype} {list(value.shape)} {value.device} {value.requires_grad}"
        yield from _flattened(value.detach().flatten().tolist())
    elif isinstance(value, dict):
        yield from _flattened(list(value.items()))
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _flattened(each)
    elif isinstance(value, float):
        yield float(f"{value:.6g}")
    else:
        yield value if isinstance(value, int | str | None) else str(value)


def assert_as_recorded(loaded, fixture):
    if fixture["class"]:
        kind = resolve(fixture["class"])
        assert isinstance(loaded, kind) if fixture["is_subclass"] else type(loaded) is kind
    assert observe(fixture["use"], loaded) == [
        pytest.approx(each, rel=1e-4, abs=1e-4, nan_ok=True) if isinstance(each, float) else each
        for each in fixture["result"]
    ]


def trusted():
    """What a user who loads a whole model would give to `safe_globals`."""
    members = [
        getattr(owner, name) for owner in (nn, nn.functional, user_code) for name in dir(owner)
    ]
    ours = ("trepl", "tests")
    return [
        *(each for each in members if callable(each) and each.__module__.startswith(ours)),
        torch.optim.swa_utils.AveragedModel,
    ]


# What the expressions may call.


def x(*size):
    return torch.randn(size, requires_grad=True)


def run(layer, /, *args, **kwargs):
    """A step of training, and then one of evaluation."""
    output = layer(*args, **kwargs)
    first = output[0] if isinstance(output, tuple) else output
    if first.requires_grad:
        first.square().sum().backward()
    leaves = [each for each in (*args, *layer.parameters()) if isinstance(each, torch.Tensor)]
    gradients = [each.grad.abs().sum() for each in leaves if each.grad is not None]
    return output, gradients, layer.eval()(*args, **kwargs), list(layer.state_dict())


def after(it, *_):
    """`it`, once the other arguments have been evaluated."""
    return it


def called(layer, *args):
    layer(*args)
    return layer


def hooked(layer):
    layer.handles = [
        layer.register_forward_pre_hook(user_code.double_input, with_kwargs=True),
        layer.register_forward_hook(user_code.negate_output, always_call=True),
        layer.register_full_backward_pre_hook(user_code.halve_gradients),
        layer.register_full_backward_hook(user_code.halve_gradients),
        layer.register_state_dict_pre_hook(user_code.ignore),
        layer.register_state_dict_post_hook(user_code.ignore),
        layer.register_load_state_dict_pre_hook(user_code.ignore),
        layer.register_load_state_dict_post_hook(user_code.ignore),
    ]
    return layer


def step(optimizer):
    parameters = [each for group in optimizer.param_groups for each in group["params"]]

    def closure():
        optimizer.zero_grad()
        loss = sum((each - 2).cosh().sum() for each in parameters)
        loss.backward()
        return loss

    optimizer.step(closure)
    return [each.clone() for each in parameters]


def stepped(kind, **options):
    optimizer = kind(nn.Linear(2, 1).parameters(), **options)
    step(optimizer)
    return optimizer


def schedule(scheduler, steps):
    on_plateau = isinstance(scheduler, torch.optim.lr_scheduler.ReduceLROnPlateau)
    history = []
    for _ in range(steps):
        parameters = step(scheduler.optimizer)
        scheduler.step(*[1.0] * on_plateau)
        history.append((parameters, list(scheduler.get_last_lr())))
    return history


def scheduled(scheduler):
    schedule(scheduler, 2)
    return scheduler


def scaled_step(scaler):
    weight = x(2)
    scaler.scale(weight.sum()).backward()
    scaler.step(torch.optim.SGD([weight], 0.1))
    scaler.update()
    return weight, scaler.state_dict()


def raised(function, *args):
    try:
        function(*args)
    except Exception as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def entered(manager):
    with manager as value:
        x(2).exp()
    return value


_MODULES = (
    nn,
    torch.optim,
    torch.optim.lr_scheduler,
    torch.optim.swa_utils,
    torch.distributions,
    torch.utils.data,
    user_code,
)
NAMES = {
    **{name: getattr(each, name) for each in _MODULES for name in dir(each) if name[0] != "_"},
    **globals(),
    "p": lambda *size: torch.rand(size),
    "wide": lambda: x(8) * 4,
    "ids": lambda count, *size: torch.randint(count, size),
    "signs": lambda *size: torch.randint(2, size) * 2.0 - 1,
    "later": lambda size: torch.ones(size, size).triu(1).bool(),
    "sgd": lambda: stepped(torch.optim.SGD, lr=0.05, momentum=0.5),
    "pairs": lambda: torch.utils.data.TensorDataset(torch.rand(5, 2), torch.arange(5)),
    "seeded": lambda device="cpu": torch.Generator(device).manual_seed(7),
}
