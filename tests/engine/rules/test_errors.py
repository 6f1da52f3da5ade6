"""A refusal names the operation and the arguments, reads alike on both devices, and loses nothing."""

import pickle
import re

import pytest

import trepl
from trepl import SizeError, TensorIndexError, TensorTypeError

REFUSALS = [
    ("x + torch.ones(4)", SizeError, "add: inconsistent tensor size: input is torch.FloatTensor of size 2x3, other is torch.FloatTensor of size 4"),
    ("x[0].add_(x)", SizeError, "add_: inconsistent tensor size: input cannot grow"),
    ("x += torch.ones(2)", SizeError, "add_: inconsistent"),
    ("k.add_(0.5)", TensorTypeError, "add_: a result of torch.float32 cannot be stored: input is torch.LongTensor"),
    ("k.floor_divide_(k % 2)", RuntimeError, "floor_divide_: ZeroDivisionError"),
    ("k.pow_(k - 1)", RuntimeError, "pow_: integers to negative"),
    ("x @ x", SizeError, "matmul: inconsistent tensor size: the inner sizes differ"),
    ("x @ x.t().double()", TensorTypeError, "matmul: expected tensors of one dtype"),
    ("x.sum(2)", TensorIndexError, "sum: dimension out of range [-2, 1]: dim is 2"),
    ("x.sum(0, 1)", TensorTypeError, "sum: expected True or False; several dimensions go in a tuple: keepdim is 1"),
    ("x.var(0, 1)", TensorTypeError, "several dimensions go in a tuple: unbiased is 1"),
    ("x.sort(descending='no')", TensorTypeError, "sort: expected True or False: descending is str 'no'"),
    ("torch.nn.functional.avg_pool2d(x[None], 2, 2, 0, 1)", TensorTypeError, "avg_pool2d: expected True or False: ceil_mode is 1"),
    ("torch.eye(2, 2.5)", TensorTypeError, "eye: expected an integer: m is 2.5"),
    ("x.transpose(0, 0.5)", TensorTypeError, "transpose: expected an integer: dim1 is 0.5"),
    ("torch.linalg.inv(None)", TensorTypeError, "inv: expected a tensor: A is None"),
    ("torch.isclose(x, None)", TensorTypeError, "isclose: expected a tensor: other is None"),
    ("x.repeat_interleave([1, 2], 0)", TensorTypeError, "expected an integer: repeats is list [1, 2]"),
    ("x.cholesky_solve(x)", SizeError, "cholesky_solve: expected square matrices: input2 is"),
    ("torch.zeros(k[0])", TensorTypeError, "zeros: expected integers, not a tensor of them: size is torch.LongTensor"),
    ("torch.arange()", TensorTypeError, "arange: expected a number: end is None"),
    ("torch.arange(start=3, step=2)", TensorTypeError, "arange: end is missing: start is 3"),
    ("torch.arange(start=3, end=None)", TensorTypeError, "arange: end is missing: start is 3"),
    ("torch.arange(3, None)", TensorTypeError, "arange: end is missing: start is 3"),
    ("torch.arange(3, end=None)", TensorTypeError, "arange: end is missing: start is 3"),
    ("torch.randint(3, None, (2,))", TensorTypeError, "randint: high is missing: low is 3"),
    ("torch.randint_like(x, 3, None)", TensorTypeError, "randint_like: high is missing: low is 3"),
    ("x.median(keepdim=True)", trepl.TensorValueError, "median: keepdim needs a dim"),
    ("torch.ones(2, requires_grad='no')", TensorTypeError, "requires_grad is str 'no'"),
    ("torch.linalg.svd(x, driver='gels')", trepl.TensorValueError, "driver is str 'gels'"),
    ("torch.arange(None, 5)", TensorTypeError, "arange: expected a number: start is None"),
    ("torch.randint(low=3, size=(2,))", TensorTypeError, "randint: high is missing: low is 3"),
    ("torch.randint_like(x, low=3)", TensorTypeError, "randint_like: high is missing: low is 3"),
    ("x.random_(**{'from': 3})", TensorTypeError, "random_: to is missing: from_ is 3"),
    ("x.float(1)", TensorTypeError, "float: expected a memory format: memory_format is 1"),
    ("torch.set_grad_enabled('False')", TensorTypeError, "set_grad_enabled: expected True or False: mode is str"),
    ("torch.cdist(*[x[0].expand(10**7, 3)] * 2)", trepl.OutOfMemoryError, "cdist: out of memory"),
    ("torch.combinations(torch.arange(1000), 5)", trepl.OutOfMemoryError, "combinations: out of memory"),
    ("torch.nn.functional.interpolate(x[None], scale_factor=1e12)", trepl.OutOfMemoryError, "interpolate: out of memory"),
    ("x[0].repeat_interleave(torch.tensor([2**63 - 1, 2**63 - 1, 5]))", SizeError, "overflows 64 bits"),
    ("x.sum(1.0)", TensorTypeError, "sum: expected an integer: dim is 1.0"),
    ("torch.sum([1, 2])", TensorTypeError, "sum: expected a tensor: input is list [1, 2]"),
    ("x.sum(dims=1)", TensorTypeError, "sum: wrong arguments: got an unexpected keyword argument 'dims'"),
    ("x.add('1')", TensorTypeError, "add: expected a tensor or a number: other is str '1'"),
    ("x * 1j", TensorTypeError, "mul: complex numbers are not supported"),
    ("k.mean()", TensorTypeError, "mean: expected floating-point values"),
    ("x.view(4, -1)", SizeError, "view: inconsistent tensor size: size [4, -1] is invalid for 6"),
    ("x.t().view(6)", SizeError, "use reshape()"),
    ("x[2]", TensorIndexError, "index: index 2 is out of range for dimension 0 of size 2"),
    ("x[0, 0, 0]", TensorIndexError, "too many indices"),
    ("x[::-1]", ValueError, "step must be greater than zero"),
    ("x[:, torch.tensor([0, 3])] = 9", TensorIndexError, "index_put: index 3 is out of range for dimension 1"),
    ("x[[0, 1]] = torch.ones(2)", SizeError, "index_put: inconsistent tensor size"),
    ("x.index_add_(1, torch.tensor([0, 1, -1]), x + 1)", TensorIndexError, "index_add_: index -1"),
    ("x.index_copy_(0, torch.tensor([0, 2]), x + 1)", TensorIndexError, "index_copy_: index 2"),
    ("x.index_fill_(0, torch.tensor([0, 2]), 1)", TensorIndexError, "index_fill_: index 2"),
    ("x.scatter_(1, k, 9)", TensorIndexError, "scatter_: index 3"),
    ("k.fill_(2**63)", RuntimeError, "fill_: value does not fit torch.int64"),
    ("x.view(-1)[1:].copy_(x.view(-1)[:-1])", RuntimeError, "copy_: some elements of the input"),
    ("x[0].expand(2, 3).neg_()", RuntimeError, "neg_: more than one element"),
    ("x.view(-1).unfold(0, 3, 1).neg_()", RuntimeError, "neg_: more than one element"),
    ("torch.max(x, 0, out=(x[0], x[1]))", TensorTypeError, "max: expected an out of torch.int64"),
    ("torch.ones([1] * 65)", SizeError, "ones: too many dimensions: asked for 65 dimensions, the limit is 64"),
    ("torch.ones([1] * 64).unsqueeze(0)", SizeError, "unsqueeze: too many dimensions"),
    ("torch.ones([1] * 64)[None]", SizeError, "too many dimensions"),
    ("torch.ones(2**40, 2**40)", SizeError, "overflows 64 bits"),
    ("torch.ones(2**45)", trepl.OutOfMemoryError, "ones: out of memory"),
    ("x[0, :1].expand(2**31).topk(1)", SizeError, "topk: a slice may have at most 2147483647"),
    ("x.as_strided((3, 3), (3, 1))", SizeError, "as_strided: out of bounds"),
    ("torch.tensor([[1], [1, 2]])", SizeError, "tensor: ragged data"),
    ("loop = []; loop += [loop, loop]; torch.tensor(loop)", SizeError, "nest deeper than 64"),
    ("torch.tensor([2**63, -1])", RuntimeError, "does not fit torch.int64"),
    ("torch.tensor(['a'])", TensorTypeError, "tensor: expected a number"),
    ("x.sum(axis=0, dim=1)", TensorTypeError, "unexpected keyword argument 'axis'"),
    ("x.to(torch.half, dtype=torch.int8)", TensorTypeError, "to: expected one of these"),
    ("bool(x)", RuntimeError, "ambiguous"),
]  # fmt: skip


def refusal(code, device, kind):
    with trepl.device(device):
        x, k = trepl.arange(6.0).view(2, 3), trepl.arange(6).view(2, 3)
        with pytest.raises(kind) as caught:
            exec(code, {"torch": trepl, "x": x, "k": k})
    assert x.tolist() == k.tolist() == [[0, 1, 2], [3, 4, 5]]
    return str(caught.value)


@pytest.mark.parametrize(("code", "kind", "message"), REFUSALS, ids=[each[0] for each in REFUSALS])
def test_refusal(code, kind, message):
    on_cpu, on_gpu = refusal(code, "cpu", kind), refusal(code, "cuda", kind)
    assert message in on_cpu
    if kind is not trepl.OutOfMemoryError:
        assert on_gpu.replace("CudaTensor", "FloatTensor").replace("Cuda", "") == on_cpu


def test_64_dimensions_work(device):
    x = trepl.arange(4.0, device=device).view(2, *[1] * 62, 2).requires_grad_()
    picked = (x + 1).sort(descending=True).values[[1]].cumsum(-1).max(0).values
    picked.sum().backward()
    assert (picked.flatten().tolist(), x.grad.flatten().tolist()) == ([4, 7], [0, 0, 1, 2])


def test_devices_do_not_mix():
    here, there = trepl.ones(2), trepl.ones(2, device="cuda")
    for operation in (trepl.add, trepl.matmul, trepl.equal, lambda *both: trepl.cat(both)):
        with pytest.raises(TensorTypeError, match=r"one device.*FloatTensor.*CudaTensor"):
            operation(here, there)
    assert (there * trepl.tensor(3.0)).tolist() == [3, 3]
    assert there[trepl.tensor([1])].is_cuda


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("torch.view_as_complex", "complex tensors are not supported"),
        ("torch.ones(1).to_sparse", "sparse tensors are not supported"),
        ("torch.quantize_per_tensor", "quantised tensors are not supported"),
        (
            "torch.nn.functional.fractional_max_pool2d",
            "trepl has no torch.nn.functional.fractional_max_pool2d",
        ),
        ("torch.linalg.eig", "complex tensors are not supported"),
        ("torch.linalg.ldl_factor", "a part of PyTorch that trepl lacks"),
        ("torch.ones(1).storage()", "use untyped_storage()"),
    ],
)
def test_what_is_lacking_says_so(code, message):
    with pytest.raises(AttributeError, match=re.escape(message)):
        eval(code, {"torch": trepl})


def test_an_error_survives_pickling():
    with pytest.raises(SizeError) as caught:
        trepl.ones(2) + trepl.ones(3)
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (type(twin), str(twin)) == (SizeError, str(caught.value))
