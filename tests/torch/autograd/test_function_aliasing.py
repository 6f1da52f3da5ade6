"""Functions whose results share memory with other tensors."""

import pytest

import trepl
from tests.oracle import agree


def run(code, module, device):
    """`apply(forward, backward, *tensors)` is a Function. Its backward is never the identity."""

    class Run(module.autograd.Function):
        @staticmethod
        def forward(ctx, forward, backward, *tensors):
            ctx.gradients = backward
            return forward(ctx, *tensors)

        @staticmethod
        def backward(ctx, *grads):
            return None, None, *ctx.gradients(*grads)

    def erase(ctx, a):
        ctx.mark_dirty(a)
        ctx.mark_non_differentiable(a)
        return a.zero_()

    x = module.tensor([1.0, -2, 3, 4], device=device, requires_grad=True)
    names = {"torch": module, "apply": Run.apply, "x": x, "y": x * 2, "hard": x.detach() + 1}
    names["one"] = lambda forward, a: Run.apply(lambda ctx, a: forward(a), lambda g: [g * 5], a)
    names["two"] = lambda forward, a: Run.apply(
        lambda ctx, a: forward(a), lambda g, h: [g * 5 + h * 7], a
    )
    names["erase"] = erase
    names["same"] = lambda a: names["one"](lambda a: a, a)
    names["carry"] = lambda a, hard: Run.apply(
        lambda ctx, a, hard: hard, lambda g: [g * 5, None], a, hard
    )
    exec(code, names)
    (names["out"].sum() + (x * x).sum()).backward()
    return names["out"], x.grad, names["hard"].requires_grad


@pytest.mark.parametrize(
    "code",
    [
        "out = carry(y, hard).view(2, 2)",
        "out = carry(y, hard)[1:].unsqueeze(0).t()[0] * y[0]",
        "out = carry(y, hard.view(2, 2).view(4))[1]",
        "out = carry(y, y.detach())[::2]",
        "out = carry(y, hard) + 1; hard.zero_()",
        "out = same(same(y)[:])[1:] * y[1:]",
        "out = same(x)[2:]",
        "out = same(y) + 1; y.mul_(3); out = out + y",
        "out = same(y); y.data.mul_(3)",
        "out = same(y); out.data.clamp_(min=0); out = out[1:]",
        "out = same(y); out.register_hook(lambda g: g * 3); out = out[1:] + y[1:]",
        "out = one(lambda a: a.view(2, 2).view(4), y)[1:]",
        "out = one(lambda a: hard[:], y)[1:]",
        "out = one(lambda a: a * 1, y); out[1:].mul_(x[1:].detach())",
        "a, b = two(lambda a: (a, a), y); out = a[1:] + b[:3] * 2",
        "a, b = two(lambda a: (b := a * 1, b), y); out = a + b * 2",
        "a, b = two(lambda a: (b := a * 1, b), y); a.mul_(3); out = b",
        "a, b = two(lambda a: (b := a * 1, b[:]), y); out = a[1:] + b[:3] * 2",
        "a, b = two(lambda a: ((b := a * 1)[:], b), y); out = a[1:] + b[:3] * 2",
        "(out,) = torch.autograd.grad(same(y)[1:].pow(3).sum(), x, create_graph=True)",
        "out = torch.no_grad()(same)(y) * 1",
        "out = y; apply(lambda c, a: c.mark_dirty(a) or a.mul_(2), lambda g: [g * 5], y[1:])",
        "out = apply(lambda c, a, b: c.mark_dirty(b) or b.add_(a), lambda g: [g * 5, g], y, hard)",
        "out = apply(lambda c, a: c.mark_non_differentiable(a) or a, 0, y)[1:] * y[1:]",
    ],
)
def test_gradients_are_pytorchs(code, device):
    agree(lambda module, place: run(code, module, place), device)


@pytest.mark.parametrize(
    "code",
    [
        "out = same(y); y.mul_(3)",
        "out = same(y)[1:]; y[2] = 0",
        "out = same(same(y)); y.mul_(3)",
        "out = same(y[1:]); y.mul_(3)",
        "out = same(y); torch.no_grad()(y.mul_)(3)",
        "out = same(x); torch.no_grad()(x.mul_)(3)",
        "out = carry(y, hard); hard.mul_(3)",
        "out = carry(y, hard); hard[:1].add_(x[0])",
        "out = carry(x, y.detach()); y.mul_(3)",
        "out = one(lambda a: hard[:], y); hard.mul_(3)",
        "out = one(lambda a: y, x); y.mul_(3)",
        "a, out = two(lambda a: (b := a * 1, b[:]), y); a.mul_(3)",
        "out, b = two(lambda a: (b := a * 1, b[:]), y); b.mul_(3)",
        "out = same(y); apply(lambda c, a: c.mark_dirty(a) or a.mul_(2), lambda g: [g], y)",
    ],
)
def test_a_result_that_was_changed_through_another_tensor_is_refused(code, device):
    with pytest.raises(RuntimeError, match="a result of Run was used after it had been modified"):
        run(code, trepl, device)


@pytest.mark.parametrize(
    "code",
    [
        "same(y).mul_(3)",
        "same(y)[1:].zero_()",
        "carry(y, hard).view(2, 2).add_(1)",
        "one(lambda a: x, y).mul_(3)",
    ],
)
def test_a_result_on_an_inputs_memory_is_not_written(code, device):
    with pytest.raises(RuntimeError, match=r"result of Run shares memory.*clone\(\)"):
        run(code, trepl, device)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("out = one(lambda a: (a * 1).view(2, 2).view(4), y).mul_(3)", [32, 26, 36, 38]),
        (
            "a, out = apply(lambda c, a: (a * 1).chunk(2), lambda *g: [torch.cat(g)], y);a.zero_()",
            [2, -4, 8, 10],
        ),
        ("out = one(lambda a: hard, y) + one(lambda a: hard, x)[:]", [17, 11, 21, 23]),
        ("apply(erase, None, y); out = y", [2, -4, 6, 8]),
        ("apply(erase, None, y[1:]); out = y", [4, -4, 6, 8]),
    ],
)
def test_gradients_that_pytorch_refuses_or_misses(code, expected, device):
    assert run(code, trepl, device)[1].tolist() == expected


def test_a_dirty_tensor_must_be_returned():
    with pytest.raises(ValueError, match="Run: forward must return each tensor that it marks"):
        run("apply(lambda c, a: c.mark_dirty(a) or a.mul_(2) + 1, 0, y)", trepl, "cpu")
