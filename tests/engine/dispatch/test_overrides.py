"""`__torch_function__` on subclasses, duck types and modes, compared with PyTorch's."""

import copy
import functools
import inspect
import io
import operator
import pickle
import sys
import threading
import typing
import warnings

import numpy as np
import pytest
import torch
from trepl.utils.data import DataLoader

import trepl
from trepl.core.process import interrupts
from trepl.core.pytree import tree_leaves
from trepl.core.replay.doors import SIGHTINGS
from trepl.display.values import format_value
from trepl.engine.dispatch.registry import FUNCTIONS
from trepl.engine.tensor.methods import TensorMethods

MODULES = ("nn.functional", "nn.init", "linalg", "special")


class Tagged(trepl.Tensor):
    """At the top of the file, for pickle."""


@functools.cache
def scope_for(lib):
    """The names that the statements of these tests use."""
    log = []

    class Sub(lib.Tensor):
        pass

    class Deeper(Sub):
        pass

    class Other(lib.Tensor):
        pass

    class Logged(lib.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            log.append(lib.overrides.resolve_name(func))
            return super().__torch_function__(func, types, args, kwargs)

    class Duck:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return cls.__name__, lib.overrides.resolve_name(func), [t.__name__ for t in types]

    class Duckling(Duck):
        pass

    class Shy:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return NotImplemented

        def __radd__(self, other):
            return "reflected"

    class Pair(Duck, typing.NamedTuple("Fields", [("first", int)])):
        __slots__ = ()

    class Logging(lib.overrides.TorchFunctionMode):
        def __init__(self, prefix=""):
            self.prefix = prefix

        def __torch_function__(self, func, types, args=(), kwargs=None):
            log.append(self.prefix + lib.overrides.resolve_name(func))
            return func(*args, **kwargs or {})

    return {"torch": lib, "F": lib.nn.functional, "np": np, **locals()}


def classes_in(value):
    if isinstance(value, list | tuple):
        return [classes_in(each) for each in value]
    return value if isinstance(value, str | bool) else type(value).__name__


def outcome(lib, source, kind="Logged"):
    """The classes of the last expression's value, and what the handlers were offered."""
    scope = dict(scope_for(lib))
    t = scope["t"] = lib.tensor([[2.0, 1.0], [1.0, 3.0]])
    scope["x"] = t.clone().as_subclass(scope[kind])
    scope["i"] = lib.tensor([[0, 1], [1, 0]]).as_subclass(scope[kind])
    *statements, last = source.split("; ")
    scope["log"].clear()
    for statement in statements:
        exec(statement, scope)
    return classes_in(eval(last, scope)), list(scope["log"])


OPERATORS = "+ - * / // % ** & | ^ << >> == != < <= > >=".split()  # noqa: SIM905


@pytest.mark.parametrize(
    "source",
    [
        *(f"i += 1; i {each} 1, 1 {each} i, t.long() {each} i" for each in OPERATORS),
        *(f"x {each}= 2; x" for each in OPERATORS[:7]),
        "x @ t, t @ x, -x, +x, abs(x), ~i, len(x), 1 in x",
        "torch.add(x, 1), x.add(1), x.add_(1), t.add_(x), torch.add(t, other=x)",
        "torch.add(t, t, out=x), torch.zeros_like(x), x.new_ones(2), t.to(x)",
        "torch.cat([t, x]), torch.stack(tensors=(x, x)), torch.linalg.multi_dot([t, x, t])",
        "x[0], t[i], t[0, i], x.__setitem__(0, 1), t.__setitem__(..., x)",
        "x.max(0), x.sort(), x.unbind(), x.chunk(2), torch.linalg.qr(x)",
        "x.shape, x.dtype is t.dtype, x.ndim, x.is_cuda, x.T, x.data, x.grad, x.is_leaf",
        "x.requires_grad = True; x.sum().backward(); x.grad",
        "F.linear(t, x), F.relu(x), F.mse_loss(t, x), F.layer_norm(x, (2,)), F.dropout(x)",
        "torch.nn.init.uniform_(x), np.asarray(x), x.tolist(), x.as_subclass(Sub)",
        "torch.tensor(x.tolist()), torch.as_tensor(x), torch.as_tensor(x, dtype=torch.half)",
        "t.new_tensor(x), x.new_tensor(t), t.new(x)",
        "torch.Tensor(x), Sub(t), Sub([1.0]), Sub(2, 3), torch.is_tensor(x)",
        "torch.Tensor._make_subclass(Sub, x, True).requires_grad",
        "with torch._C.DisableTorchFunctionSubclass(): y = x + 1, x.add_(1); y",
        "with torch._C.DisableTorchFunction(), Logging(): y = x + 1; y",
        "with Logging('mode '): y = torch.zeros(2) + x; y",
        "with Logging('outer '), Logging('inner '): y = F.relu(t).sum(); y",
        "with Logging(), torch._C.DisableTorchFunctionSubclass(): y = x + 1; y",
        "with Logging(): y = torch.tensor([1.0]), torch.get_default_dtype().is_signed; y",
    ],
)
@pytest.mark.filterwarnings("ignore:To copy construct")
def test_a_handler_is_offered_what_pytorch_offers(source):
    assert outcome(trepl, source) == outcome(torch, source)


@pytest.mark.parametrize(
    "source",
    [
        "list(x), list(x.requires_grad_()), reversed(x), np.float32(2) * x",
        "x + t.as_subclass(Deeper), t.as_subclass(Deeper) + x, x + torch.nn.Parameter(t)",
        "torch.nn.Parameter(t) + 1, torch.nn.Buffer(t) + 1, torch.nn.Linear(2, 2)(x)",
        "type('Own', (torch.nn.Parameter,), {})(t) * 2",
        "p = torch.nn.Parameter(x); p, p * 2, p.is_leaf, isinstance(p, torch.nn.Parameter)",
        "m = torch.nn.Linear(2, 2); m.weight = torch.nn.Parameter(x); [*m.double().parameters()]",
        "m = torch.nn.Module(); m.b = torch.nn.Buffer(x); [*m.buffers()], [*m.state_dict()]",
        "isinstance(x, torch.nn.Parameter), isinstance(t, torch.nn.Buffer)",
        "r = x.max(0); type(r)(each for each in r).indices, r.values",
        "torch.autograd.grad((x.requires_grad_() ** 2).sum(), x)",
        "torch.add(Duck(), 1), torch.add(t, Duck()), t * Duck(), torch.cat([t, Duck()])",
        "F.linear(t, weight=Duck()), t[Duck()], t.matmul(Duck())",
        "torch.add(Duck(), Duckling()), torch.add(Shy(), Duck()), torch.add(x, Duck())",
        "t + Shy(), [torch.add(t, Pair(1)) for _ in range(20)]",
        "[torch.overrides.has_torch_function([each]) for each in (t, x, Duck(), 1, Shy())]",
        "[torch.overrides.is_tensor_like(each) for each in (t, x, Duck(), 1)]",
        "torch.overrides.has_torch_function_unary(torch.nn.Parameter(t))",
        "torch.overrides.has_torch_function_variadic(t, x)",
        "torch.overrides.handle_torch_function(torch.mean, (1, Duck()), 1, dim=2)",
        "torch.overrides.wrap_torch_function(lambda a: (a,))(lambda a: a.sum())(x)",
        "[*map(torch.overrides.is_tensor_method_or_property, (torch.add, torch.Tensor.add))]",
    ],
)
def test_results_have_pytorchs_classes(source):
    assert outcome(trepl, source, "Sub") == outcome(torch, source, "Sub")


@pytest.mark.parametrize("source", ["torch.add(x, t.as_subclass(Other))", "torch.add(t, Shy())"])
@pytest.mark.parametrize("lib", [trepl, torch])
def test_a_call_that_no_handler_takes_is_an_error(lib, source):
    with pytest.raises(TypeError, match=r"for '.*add'.* __torch_function__"):
        outcome(lib, source, "Sub")


def public_paths():
    yield from (name for name, each in FUNCTIONS.items() if inspect.isfunction(each))
    yield from (f"Tensor.{name}" for name in vars(TensorMethods) if "__" not in name)
    for module in MODULES:
        names = operator.attrgetter(module)(trepl).__all__
        yield from (f"{module}.{name}" for name in names if name.islower())


@pytest.mark.exhaustive
def test_every_public_operation_gives_pytorchs_classes():
    """Each is tried on a few arguments. Those which both libraries take are compared."""
    arguments = ["x", "x, t", "t, x", "x, 1", "x, t, t", "i, i", "[t, x]", "x, 0, i", "x, (2, 2)"]
    arguments += ["x[None, None], 1", "x[None, None], t[None, None]", "x, i[0]"]
    compared, wrong = set(), []
    for path in public_paths():
        if path.startswith("set_"):
            continue
        is_property = isinstance(operator.attrgetter(path)(trepl), property)
        for each in ["x"] if is_property else arguments:
            source = f"torch.{path}{'.__get__' * is_property}({each})"
            try:
                with warnings.catch_warnings(action="ignore"):
                    ours, theirs = (outcome(lib, source, "Sub")[0] for lib in (trepl, torch))
            except Exception:
                continue
            compared.add(path)
            if ours != theirs and any(name in str((ours, theirs)) for name in ("Sub", "'Tensor'")):
                wrong.append((source, ours, theirs))
    # PyTorch's has no handler of its own, so a subclass as its gain goes unnoticed.
    assert wrong == [("torch.nn.init.orthogonal_(t, x)", "Sub", "Tensor")]
    assert len(compared) > 800


def test_every_operation_that_pytorch_offers_is_offered_as_itself():
    class Echo(trepl.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return func

    echo, offered = trepl.ones(1).as_subclass(Echo), torch.overrides.get_testing_overrides()
    checked = 0
    for path in public_paths():
        try:
            ours, theirs = (operator.attrgetter(path)(lib) for lib in (trepl, torch))
        except AttributeError:
            continue
        if isinstance(ours, property):
            ours, theirs = ours.__get__, theirs.__get__
        if theirs in offered:
            assert ours(echo) == ours, path
            checked += 1
    assert checked > 800


def test_a_method_is_not_its_function_and_both_pickle():
    for each in (trepl.clone, trepl.Tensor.clone, trepl.abs_, trepl.Tensor.abs_):
        assert pickle.loads(pickle.dumps(each)) is each
    assert trepl.clone is not trepl.Tensor.clone
    assert trepl.Tensor.__getitem__.__name__ == "__getitem__"


def test_gradients_flow_through_a_change_of_class(device):
    def gradient(lib, device):
        scope = scope_for(lib)
        leaf = lib.tensor([1.0, 2.0, 3.0], device=device, requires_grad=True)
        middle = (leaf * leaf).as_subclass(scope["Sub"])
        middle[0] *= 5
        (middle.sin().as_subclass(lib.Tensor) * leaf).sum().backward()
        assert type(leaf.grad) is lib.Tensor
        return leaf.grad.tolist()

    assert gradient(trepl, device) == pytest.approx(gradient(torch, "cpu"), rel=1e-5)


@pytest.mark.parametrize("lib", [trepl, torch])
def test_a_function_gets_back_the_subclass_that_it_saved(lib):
    class Scaled(lib.autograd.Function):
        @staticmethod
        def forward(ctx, input, weight):
            ctx.save_for_backward(weight)
            return input * weight.scale

        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.saved_tensors[0].scale, None

    leaf, weight = lib.ones(1, requires_grad=True), lib.ones(1).as_subclass(scope_for(lib)["Sub"])
    weight.scale = 3
    Scaled.apply(leaf, weight).backward()
    assert leaf.grad.item() == 3


def doubling(lib, *names):
    """A subclass and a mode that double the results of these operations."""

    def scaled(func, result):
        with lib._C.DisableTorchFunction():
            return (result + result).as_subclass(type(result)) if func.__name__ in names else result

    class Subclass(lib.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return scaled(func, super().__torch_function__(func, types, args, kwargs))

    class Mode(lib.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return scaled(func, func(*args, **kwargs or {}))

    return Subclass, Mode


@pytest.mark.parametrize("layer", ["RNN", "LSTM", "GRU", "RNNCell", "LSTMCell", "GRUCell"])
@pytest.mark.parametrize("kind", ["subclass", "mode"])
def test_a_recurrent_layer_shows_no_steps_and_keeps_its_gradient(layer, kind):
    def run(lib):
        lib.manual_seed(0)
        model, leaf = getattr(lib.nn, layer)(3, 2), lib.randn(4, 3, requires_grad=True)
        subclass, mode = doubling(lib, "mul", "tanh", "linear")
        with mode() if kind == "mode" else lib.enable_grad():
            results = list(
                tree_leaves(model(leaf if kind == "mode" else leaf.as_subclass(subclass)))
            )
        sum(each.sin().sum() for each in results).backward()
        return [x for each in (*results, leaf.grad) for x in each.flatten().tolist()]

    assert run(trepl) == pytest.approx(run(torch), abs=1e-5)


@pytest.mark.parametrize("name", ["jacobian", "hessian", "vjp", "jvp", "vhp", "hvp"])
def test_the_function_to_differentiate_meets_its_handlers(name):
    def run(lib):
        x = lib.tensor([1.0]).as_subclass(doubling(lib, "sin")[0])
        result = getattr(lib.autograd.functional, name)(lambda x: x.sin().sum(), x)
        return [each.item() for each in tree_leaves(result)]

    assert run(trepl) == pytest.approx(run(torch))


@pytest.mark.parametrize("kind", ["subclass", "mode"])
def test_a_checkpoint_runs_again_with_the_handlers_that_it_had(kind):
    subclass, mode = doubling(trepl, "sin")
    leaf = trepl.tensor([1.0, 2.0], requires_grad=True)
    with mode() if kind == "mode" else trepl.enable_grad():
        x = leaf if kind == "mode" else leaf.as_subclass(subclass)
        trepl.utils.checkpoint.checkpoint(lambda x: x.sin().exp(), x).sum().backward()
    trepl.testing.assert_close(leaf.grad, (2 * leaf.sin()).exp() * 2 * leaf.cos())


@pytest.mark.parametrize("lib", [trepl, torch])
@pytest.mark.parametrize("source", ["hook", "Function"])
def test_a_gradient_of_a_subclass_does_not_change_the_formulas(lib, source):
    subclass, _ = doubling(lib, "mul")

    class Recast(lib.autograd.Function):
        forward = staticmethod(lambda ctx, input: input.clone())
        backward = staticmethod(lambda ctx, grad: grad.as_subclass(subclass))

    leaf = lib.tensor(1.0, requires_grad=True)
    result = leaf.sin()
    if source == "hook":
        result.register_hook(lambda grad: grad.as_subclass(subclass))
    (result if source == "hook" else Recast.apply(result)).backward()
    assert leaf.grad.item() == pytest.approx(np.cos(1))


def test_ctrl_c_waits_while_the_stack_of_modes_changes():
    waits, x = [], trepl.ones(1)

    def look(frame, event, argument):
        if frame.f_code.co_name in ("push_mode", "pop_mode"):
            waits.append(interrupts._must_wait(frame))

    sys.setprofile(look)
    try:
        with trepl.overrides.BaseTorchFunctionMode():
            x.exp()
    finally:
        sys.setprofile(None)
    assert set(waits) == {True}


def test_a_mode_sees_calls_that_were_being_replayed_and_only_its_own_threads():
    scope, x = scope_for(trepl), trepl.ones(2)
    for _ in range(2 * SIGHTINGS):
        x.exp()
    scope["log"].clear()
    with scope["Logging"]():
        for _ in range(2 * SIGHTINGS):
            x.exp()
        other = threading.Thread(target=x.sin)
        other.start()
        other.join()
    x.exp()
    assert scope["log"] == ["torch.Tensor.exp"] * 2 * SIGHTINGS


def test_a_mode_stays_open_after_an_error_and_closes_at_its_end():
    scope, x = scope_for(trepl), trepl.ones(2)
    scope["log"].clear()
    with scope["Logging"]():
        with pytest.raises(trepl.SizeError):
            x.view(3)
        x.neg()
    x.abs()
    assert scope["log"] == ["torch.Tensor.view", "torch.Tensor.neg"]


def saved_and_loaded(value):
    file = io.BytesIO()
    trepl.save(value, file)
    return trepl.load(io.BytesIO(file.getvalue()), weights_only=False)


def from_a_worker(value):
    return next(iter(DataLoader([value], batch_size=None, num_workers=1)))


@pytest.mark.parametrize(
    "copied",
    [
        copy.copy,
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        saved_and_loaded,
        from_a_worker,
    ],
)
def test_a_copy_keeps_the_class_and_the_attributes(copied):
    original = trepl.nn.Parameter(Tagged([1.0, 2.0]))
    original.unit = "m"
    result = copied(original)
    assert (type(result), result.unit, result.tolist()) == (Tagged, "m", [1, 2])
    assert result.requires_grad and isinstance(result, trepl.nn.Parameter)


def test_a_subclass_prints_under_its_name():
    assert repr(Tagged([1.0, 2.0])) == "Tagged(\n 1\n 2\n[torch.FloatTensor of size 2])"


def test_a_description_asks_no_handler():
    scope = scope_for(trepl)
    x = trepl.ones(1).as_subclass(scope["Logged"])
    scope["log"].clear()
    assert "torch.FloatTensor of size 1 = [1]" in format_value([x])
    assert not scope["log"]


def test_a_fused_function_keeps_the_class():
    assert type(trepl.fuse(lambda x: 2 * x + 1)(Tagged([1.0]))) is Tagged


def test_a_subclass_may_have_slots_and_type_parameters():
    class Typed(trepl.Tensor, typing.Generic[typing.AnyStr]):
        __slots__ = ("unit",)

    assert type(Typed[str]([1.0]) + 1) is Typed


@pytest.mark.parametrize(
    "make",
    [
        trepl.ones(1).as_subclass,
        lambda cls: cls(1),
        lambda cls: cls._make_wrapper_subclass(cls, (1,)),
        lambda cls: cls._make_subclass(cls, trepl.ones(1)),
    ],
)
def test_torch_dispatch_is_refused_at_the_first_instance(make):
    class Wrapper(trepl.Tensor):
        __torch_dispatch__ = print

    with pytest.raises(NotImplementedError, match=r"Wrapper needs __torch_dispatch__.*--pytorch"):
        make(Wrapper)


def test_as_subclass_needs_a_class_of_tensors():
    with pytest.raises(trepl.TensorTypeError, match="as_subclass: expected a subclass of Tensor"):
        trepl.ones(1).as_subclass(int)
