import gc
import threading
import weakref

import pytest
from trepl.autograd import Variable, grad

import trepl
from tests.oracle import agree


def leaf(values, device="cpu"):
    return trepl.tensor(values, dtype=trepl.float64, device=device, requires_grad=True)


@pytest.mark.parametrize(
    "code",
    [
        "y = x * 2; v = y[0]; y.mul_(x); out = v * 1",
        "y = x + 1; v = y.t(); y[1].mul_(x[0]); out = v * v",
        "y = torch.zeros_like(x); v = y[:, 1:]; y[0] = x[1] ** 2; out = v",
        "y = x.clone(); wide = y[0].expand(4, 3); y.mul_(3); out = wide",
        "y = x.clone(); windows = y.view(-1).unfold(0, 3, 1); y[0].zero_(); out = windows",
        "y = x * 1; y.t_(); y.unsqueeze_(0); y[0, 1] *= 5; out = y",
        "y = x.clone(); y.relu_(); y.clone().sigmoid_(); out = y.cumsum(1)",
        "(g,) = torch.autograd.grad((x**3).sum(), x, create_graph=True); out = g * x",
        "y = x * 2; y.register_hook(lambda g: g * 10); y.add_(x); out = y",
        "a, b = x.unbind(); out = a * 2",
        "x.register_hook(lambda g: g * 3); x.requires_grad_(False).requires_grad_(); out = x * 1",
        "y = x.new_zeros(6); y[:3].resize_(1, 3).add_(x[0]); out = y",
        "(g,) = torch.autograd.grad(x.relu().sum(), x, create_graph=True); out = g",
        "out = (x - 5).max().sqrt()",
        "out = torch.nn.functional.huber_loss(x, 1 / (x.detach() - 1))",
        "out = x.double().cpu().sum() * torch.tensor(2.0)",
    ],
)
def test_gradients_are_pytorchs(code, device):
    def program(module, place):
        x = module.tensor([[1.0, -2, 3], [4, 5, -6]], device=place, requires_grad=True)
        names = {"torch": module, "x": x}
        exec(code, names)
        out = names["out"]
        out.backward(
            module.arange(out.numel(), device=out.device).view(out.shape).to(out.dtype) + 1
        )
        return out, x.grad

    agree(program, device)


def test_a_wide_scalar_is_not_rounded_for_a_half_gradient(device):
    x = trepl.ones(1, dtype=trepl.float16, device=device, requires_grad=True)
    (x / trepl.tensor(70000, device=device)).backward()
    assert x.grad.item() == pytest.approx(1 / 70000, rel=0.01)


def test_a_number_argument_refuses_to_drop_a_gradient():
    with pytest.raises(TypeError, match="no gradient would reach"):
        trepl.ones(2).add(1, alpha=leaf(2))


def test_gradients_add_up_and_share_no_memory():
    a, b = leaf([1, 2]), leaf([3, 4])
    for _ in range(2):
        (a + b).sum().backward()
    a.grad.zero_()
    assert b.grad.tolist() == [2, 2]


def test_a_changed_tensor_names_the_operation_that_saved_it(device):
    x, other = leaf([1, 2], device), leaf([1], device)
    y = x.exp()
    loss = y.sum() + other.sum()
    y[0] = 0
    with pytest.raises(RuntimeError, match=r"inplace operation: exp saved torch\.\w+ of size 2"):
        loss.backward()
    assert other.grad is None


def test_a_second_backward_needs_retain_graph():
    x = leaf([1, 2])
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    loss.backward()
    assert x.grad.tolist() == [4, 8]
    with pytest.raises(RuntimeError, match="retain_graph=True"):
        loss.backward()


def test_a_leaf_changes_only_under_no_grad():
    x = leaf([1, 2])
    for change in (
        lambda: x.add_(1),
        lambda: x[0].zero_(),
        lambda: x.uniform_(),
        lambda: x.__setitem__([0], 1),
    ):
        with pytest.raises(RuntimeError, match="leaf that requires grad"):
            change()
    with trepl.no_grad():
        x -= 1
        view = x[0]
    assert (x.tolist(), x.is_leaf, x.requires_grad) == ([0, 1], True, True)
    with pytest.raises(RuntimeError, match="made under no_grad"):
        view.zero_()


def test_grad_touches_no_leaf_and_runs_only_what_it_needs():
    x, unused, aside = leaf([2]), leaf([1]), leaf([1])
    middle, spoilt = x * 3, aside.exp()
    loss = middle * middle + spoilt
    spoilt.zero_()
    assert [each.item() for each in grad(loss, [x, middle], retain_graph=True)] == [36, 12]
    assert x.grad is None
    assert grad(loss, unused, allow_unused=True) == (None,)
    with pytest.raises(RuntimeError, match=r"inputs\[0\]"):
        grad(loss, unused)


def test_retain_grad_and_hooks():
    x, seen = leaf([1, 2]), []
    y = x * 2
    y.retain_grad()
    y.mul_(3)
    x.register_hook(lambda grad: grad * 100).remove()
    x.register_hook(lambda grad: seen.append(grad.tolist()))
    x.register_post_accumulate_grad_hook(lambda tensor: seen.append(tensor.grad.tolist()))
    (y.sum() + x.sum()).backward()
    assert (y.grad.tolist(), seen) == ([1, 1], [[7, 7], [7, 7]])


@pytest.mark.parametrize(
    "code",
    [
        "torch.autograd.grad(loss, x)",
        "torch.autograd.grad(loss, z)",
        "torch.autograd.grad(loss, [y, w])[0].zero_()",
        "torch.autograd.grad(loss, x, create_graph=True)[0].sum().backward()",
        "torch.autograd.grad(loss, aside, materialize_grads=True)",
        "loss.backward(inputs=[x])",
        "loss.backward(inputs=[w])",
        "loss.backward(inputs=[z], retain_graph=True); torch.autograd.grad(loss, x)",
    ],
)
def test_a_partial_backward_fills_the_retained_gradients_on_its_way(code, device):
    def program(module, place):
        x, w = (module.tensor([1.0, 2], device=place, requires_grad=True) for _ in "xw")
        y, aside = x * 2, x * 5
        z = y * y
        for each in (y, z, aside):
            each.retain_grad()
        tensors = {"x": x, "w": w, "y": y, "z": z, "aside": aside}
        exec(code, {"torch": module, "loss": (z * w * z).sum()} | tensors)
        return [each.grad for each in tensors.values()]

    agree(program, device)


def test_the_mode_is_per_thread_and_decorates():
    x, seen = leaf([1]), []

    @trepl.no_grad
    def steps():
        yield (x * 2).requires_grad

    with trepl.inference_mode():
        thread = threading.Thread(target=lambda: seen.append((x * 2).requires_grad))
        thread.start()
        thread.join()
        seen.append((x * 2).requires_grad)
    seen += [(step, (x * 2).requires_grad) for step in steps()]
    assert seen == [True, False, (False, True)]


def test_a_graph_is_freed_without_the_collector():
    gc.disable()
    try:
        y = leaf([1, 2]).exp().softmax(0)
        node = weakref.ref(y.grad_fn)
        del y
        assert node() is None
    finally:
        gc.enable()


def test_a_deep_graph_needs_no_recursion():
    y = x = leaf([0])
    for _ in range(20000):
        y = y + x
    y.backward()
    assert x.grad.item() == 20001


def test_variable_is_a_leaf_on_the_same_memory():
    data = trepl.ones(2)
    variable = Variable(data, requires_grad=True)
    assert isinstance(data, Variable) and variable.data_ptr() == data.data_ptr()
    assert variable.requires_grad and not data.requires_grad


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("F.scaled_dot_product_attention(x, x, x, scale=learnt[0])", "scale"),
        ("F.layer_norm(x, (2,), None, None, learnt[0])", "eps"),
        ("x.norm(learnt[0])", "p"),
        ("F.cross_entropy(x, trepl.tensor([0, 1]), learnt)", "weight"),
        ("F.batch_norm(x, learnt, trepl.ones(2))", "running_mean"),
    ],
)
def test_a_gradient_is_never_dropped_in_silence(code, name):
    learnt = trepl.ones(2, requires_grad=True)
    names = {"F": trepl.nn.functional, "trepl": trepl, "x": trepl.eye(2), "learnt": learnt}
    with pytest.raises(TypeError, match=f"no gradient would reach this tensor.*: {name} is"):
        eval(code, names)
    with trepl.no_grad():
        assert eval(code, names).isfinite().all()


def test_a_temperature_can_be_learnt():
    tau = trepl.tensor(0.5, requires_grad=True)
    trepl.nn.functional.gumbel_softmax(trepl.arange(3.0), tau)[0].backward()
    assert tau.grad != 0
