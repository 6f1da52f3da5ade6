import pytest
from trepl.autograd import Function, GradcheckError, gradcheck, gradgradcheck
from trepl.nn import functional as F

import trepl


def sample(*shape):
    return trepl.randn(
        shape, dtype=trepl.float64, generator=trepl.Generator().manual_seed(1)
    ).requires_grad_()


class ScaledExp(Function):
    @staticmethod
    def forward(ctx, x, scale):
        result, signs = (x * scale).exp(), x.sign()
        ctx.scale = scale
        ctx.save_for_backward(result)
        ctx.mark_non_differentiable(signs)
        return "label", result, signs

    @staticmethod
    def backward(ctx, of_label, grad, of_signs):
        assert of_label is None and not of_signs.any() and ctx.needs_input_grad == (True, False)
        return grad * ctx.saved_tensors[0] * ctx.scale, None


class DoubleInPlace(Function):
    @staticmethod
    def forward(x):
        return x.mul_(2)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.mark_dirty(*inputs)

    @staticmethod
    def backward(ctx, grad):
        return grad * 2


class Reverse(Function):
    forward = staticmethod(lambda ctx, x: x)
    backward = staticmethod(lambda ctx, grad: -grad)


def test_a_function_has_first_and_second_derivatives():
    assert not ScaledExp.apply(sample(3), 2)[2].requires_grad
    assert gradcheck(lambda x: ScaledExp.apply(x, 2)[1], sample(3))
    assert gradgradcheck(lambda x: ScaledExp.apply(x, 2)[1], sample(3))


def test_a_result_kept_on_ctx_has_second_derivatives():
    class Exp(Function):
        @staticmethod
        def forward(ctx, x, shift=0):
            ctx.result = (x + shift).exp()
            return ctx.result

        backward = staticmethod(lambda ctx, grad: (grad * ctx.result, None))

    assert gradgradcheck(lambda x: Exp.apply(x, shift=1), sample(3))


def test_a_function_may_write_to_a_view():
    def through_view(x):
        y = x.clone()
        DoubleInPlace.apply(y[1:])
        return y

    assert gradcheck(through_view, sample(3))


def test_gradcheck_finds_a_wrong_gradient():
    x = sample(2)
    with pytest.raises(GradcheckError, match="output 0 with respect to input 0"):
        gradcheck(Reverse.apply, x)
    assert not gradcheck(Reverse.apply, x, raise_exception=False)
    assert x.is_leaf and x.equal(sample(2))


def test_a_changed_tensor_names_the_function():
    result = ScaledExp.apply(sample(3), 2)[1]
    result.add_(1)
    with pytest.raises(RuntimeError, match="ScaledExp saved"):
        result.sum().backward()


def test_a_gradient_of_the_wrong_size_is_refused(monkeypatch):
    monkeypatch.setattr(Reverse, "backward", staticmethod(lambda ctx, grad: grad[:2]))
    with pytest.raises(trepl.SizeError, match=r"Reverse\.backward"):
        Reverse.apply(sample(3)).sum().backward()


@pytest.mark.parametrize(
    "code",
    [
        "x.sin() * x.tanh() / x.exp()",
        "x.abs() ** x",
        "x.lgamma()",
        "x @ x.T",
        "x.softmax(1)",
        "x.log_softmax(0)",
        "x.prod(1)",
        "x.cumprod(1)",
        "(x * (x > 0)).cumprod(0)",
        "x.std(0)",
        "x.norm(3, 1)",
        "x[[0, 0, 2]] ** 2",
        "x.sort().values ** 2",
        "x.unfold(1, 2, 1) ** 2",
        "x.det()",
        "x.inverse()",
        "torch.linalg.svdvals(x)",
        "torch.linalg.qr(x).R",
        "torch.linalg.pinv(x[:2])",
        "torch.linalg.eigh(x + x.T).eigenvectors.abs()",
        "torch.linalg.cholesky(x @ x.T + torch.eye(3))",
        "F.gelu(x) + F.silu(x) + F.softplus(x) + F.elu(x)",
        "F.layer_norm(x, [3])",
        "F.conv2d(x[None], x[None, None, :2, :2])",
        "F.cross_entropy(x, torch.tensor([0, 2, 1]))",
    ],
)
def test_second_derivatives(code):
    assert gradgradcheck(lambda x: eval(code, {"torch": trepl, "F": F, "x": x}), sample(3, 3))
