import threading

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import trepl
from tests.oracle import agree

# `x` is a float32 matrix, `v` a row of it, `xs` a batch; `h` and `hs` have the region's dtype.
CALLS = [
    "x @ x", "x @ h", "x.mm(h)", "xs.bmm(xs)", "torch.addmm(x, x, h)", "x.mv(v)",
    "xs.baddbmm(xs, hs)", "v.dot(v)", "torch.einsum('ij,jk', x, h)",
    "torch.einsum('ij,ij->ij', x, x)", "torch.einsum('ij->j', x)",
    "torch.tensordot(x, x, 1)", "x.double() @ x.double()", "x.long() + 1", "x + h", "h * 2",
    "torch.mm(x, x, out=torch.empty_like(x))", "x.clone().addmm_(x, x)", "torch.cat([x, h])",
    "F.linear(h, x, v)", "F.conv1d(xs, x.unsqueeze(2), v)", "F.prelu(h, v)",
    "F.conv2d(xs, weight=x.view(1, 1, 3, 3))", "F.conv_transpose2d(xs, x.view(1, 1, 3, 3))",
    "F.scaled_dot_product_attention(xs, xs, hs, attn_mask=x)",
    "F.mse_loss(h, x)", "F.l1_loss(h, h)", "F.cross_entropy(h, classes, v)",
    "F.nll_loss(h, classes)", "F.binary_cross_entropy_with_logits(h, x)", "F.gelu(h)",
    "F.layer_norm(h, [3], v, v)", "F.group_norm(h, 1)", "F.softmax(h, 1)",
    "F.batch_norm(h, None, None, v, v, True)", "h.log_softmax(1)", "F.normalize(h)",
    "h.softmax(1, dtype=h.dtype)", "h.sum()", "h.mean()", "h.var()", "h.prod()", "h.cumsum(0)",
    "h.exp()", "h.log()", "h.clone().exp_()", "h**2", "2**h", "h.norm()", "h.rsqrt()", "h.tanh()",
    "h.addcmul(x, h)", "F.softplus(h)", "F.interpolate(hs, 6)", "torch.cdist(h, h)",
]  # fmt: skip


def dtype_of(lib, source, device):
    x = lib.full((3, 3), 0.5, device=device)
    names = {"torch": lib, "F": lib.nn.functional, "x": x}
    names["h"] = x.to(lib.get_autocast_dtype(device))
    names |= {"v": x.select(0, 0), "xs": x.unsqueeze(0), "hs": names["h"].unsqueeze(0)}
    names["classes"] = lib.zeros(3, dtype=lib.long, device=device)
    with lib.autocast(device):
        return str(eval(source, names).dtype)


@pytest.mark.parametrize("source", CALLS)
def test_dtypes_on_the_cpu(source):
    assert dtype_of(trepl, source, "cpu") == dtype_of(torch, source, "cpu")


@pytest.mark.slow
@pytest.mark.parametrize("source", CALLS)
def test_dtypes_on_a_gpu(source, monkeypatch):
    """PyTorch's fake tensors follow its GPU rules without a GPU."""
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    with FakeTensorMode():
        expected = dtype_of(torch, source, "cuda")
    assert dtype_of(trepl, source, "cuda") == expected


def test_values_and_gradients_are_pytorchs():
    def program(lib, device):
        lib.manual_seed(0)
        layer, x = lib.nn.Linear(4, 3), lib.randn(5, 4)
        with lib.autocast(device):
            logits = layer(x)
            loss = lib.nn.functional.cross_entropy(logits, lib.arange(5) % 3)
        loss.backward()
        assert layer.weight.grad.dtype == lib.float32
        return logits, loss, layer.weight.grad

    agree(program, "cpu")


def test_regions_nest_and_belong_to_one_thread_and_device():
    x, seen = trepl.ones(2, 2), []

    def note():
        seen.append((x @ x).dtype)

    with trepl.autocast("cpu", trepl.float16):
        note()
        with trepl.autocast("cpu", enabled=False):
            note()
            assert not trepl.is_autocast_enabled("cpu")
            trepl.autocast("cpu")(note)()
        thread = threading.Thread(target=note)
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError, match="matmul: inconsistent tensor size"):
            x @ trepl.ones(3)
        note()
    with trepl.cuda.amp.autocast():
        assert trepl.is_autocast_enabled()
        note()
    half, single = trepl.float16, trepl.float32
    assert seen == [half, single, half, single, half, single]


def test_custom_functions():
    def program(lib, device, cast_inputs):
        seen = []

        class Square(lib.autograd.Function):
            @staticmethod
            @lib.amp.custom_fwd(device_type="cpu", cast_inputs=cast_inputs and lib.float32)
            def forward(ctx, x):
                seen.append(x.dtype)
                return x @ x

            @staticmethod
            @lib.amp.custom_bwd(device_type="cpu")
            def backward(ctx, grad):
                seen.append(lib.is_autocast_enabled("cpu"))
                return grad

        with lib.autocast("cpu"):
            result = Square.apply(lib.eye(2, dtype=lib.bfloat16, requires_grad=True))
        result.sum().backward()
        return result, str(seen)

    agree(lambda *both: [program(*both, True), program(*both, None)], "cpu")


@pytest.mark.slow
def test_what_is_refused():
    with pytest.raises(ValueError, match=r"autocast: .*device\.type"):
        trepl.autocast(trepl.device("cpu"))
    with pytest.raises(ValueError, match="device_type is str 'mps'"):
        trepl.autocast("mps")
    with pytest.warns(UserWarning, match="autocast is off"), trepl.autocast("cpu", trepl.float32):
        assert not trepl.is_autocast_enabled("cpu")
    p = trepl.full((2,), 0.5).cuda()
    with trepl.autocast("cuda"), pytest.raises(RuntimeError, match="unsafe to autocast"):
        trepl.nn.functional.binary_cross_entropy(p, p)
