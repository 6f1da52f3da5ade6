"""Everyday code that op_db has no samples for, against PyTorch."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import trepl
from tests.oracle import DTYPES, agree

EXPRESSIONS = """
torch.tensor([[1, 2.5], [True, 0]])
torch.tensor([np.float64(1), 2]), torch.tensor([np.int32(1), True]), torch.tensor(range(3))
torch.tensor([np.arange(2), np.arange(2)]), torch.tensor([torch.tensor(1), torch.tensor(2.0)])
torch.tensor([]), torch.tensor([[], []]), torch.tensor(2**53 + 1), torch.tensor([1.9, -1.9], dtype=torch.int8)
torch.tensor(np.arange(6.0).reshape(2, 3).T), torch.as_tensor([1, 2], dtype=torch.half)
torch.Tensor([1, 2]), torch.Tensor(), torch.Tensor(2, 3).shape, torch.LongTensor(3).shape
torch.DoubleTensor([[1, 2]]), torch.BoolTensor([0, 2]), torch.ByteTensor(), torch.IntTensor(x.shape).shape
x.new([1, 2]), x.new(2, 3).shape, x.new_tensor([[1]]), x.type(torch.int8), x.type_as(x.long())
x.to(torch.half), x.to(x.int()), x.to(dtype=int), x.view(torch.int32), x.view(torch.uint8).view(torch.int64)
x[1], x[-1, 1:], x[..., None, ::2], x[:, 5:], x[True], x[False], x[()], x[np.int64(1)], x[torch.tensor(1)]
x[[1, 0]], x[:, [0, -1]], x[[0, 1], :, [1, 2]], x[0, :, [1, 2]], x[np.array([1])], x[range(2)], x[[]]
x[x > 9], x[:, x[0] > 5], x[x[..., 0] > 5, 1:], x[[True, False]], x.transpose(0, 2)[x.transpose(0, 2) > 9]
x[torch.tensor([[0], [1]]), torch.tensor([0, 2])], x[None, [0], None, [1]], x[torch.tensor([1], dtype=torch.int32)]
x[np.array([1], np.uint32)], x[:, np.array([1], np.int16)], torch.tensor([np.array([1, 2]), [3, 4]])
np.float32(2) * x, np.float64(2) - x, np.int64(3) < x, np.exp(x.cpu())
(x * 1e20).std(), (x * 1e-25).std() * 1e25, torch.nn.functional.layer_norm(torch.full((768,), 12345.678), (768,))
[total(torch.full((9,), 6e4).half(), 0, out=torch.empty(0)) for total in (torch.sum, torch.cumsum)]
torch.cumprod(torch.tensor([2**40, 2**40]), 0, out=torch.empty(0).double()), torch.sum(x / 4, 0, out=torch.empty(0).long())
torch.tensor([[1, 0], [0, 1e-9]]).pinverse(), torch.pinverse(torch.tensor([[1, 0], [0, 1e-9]]), 1e-8)
torch.relu_(x - 9), torch.nn.functional.leaky_relu_(x - 9, 0.5), torch.random.manual_seed(1).initial_seed()
x.sum(axis=1, keepdims=True), x.max(dim=1, keepdim=True).indices, x.var(1, False), x.std(unbiased=False)
x.aminmax(dim=1), torch.corrcoef(x[0]), x[0].inner(x[1]), torch.logdet(x[0, :2, :2] - 9), x.fliplr(), x.flipud()
torch.dstack([x[0], x[1]]), torch.column_stack([x[0], x[0, :, 0]]), torch.atleast_3d(x[0, 0]), torch.rsub(x, 1)
torch.where(x > 20), x.where(x > 9, 0), torch.where(x > 9, 1, 0.5), x.nonzero(as_tuple=True), 5 in x, list(x)
2 - x, 2 / (x + 1), 2**x, 7 // (x + 1), -7 % (x + 1), ~(x > 3), x.long() << 2, 1 << x.long(), +x, abs(-x)
x.stride(), x.permute(2, 0, 1).clone().stride(), (x.mT + 1).stride()
x[None].contiguous(memory_format=torch.channels_last).stride(), x.mT.is_contiguous(), x[:, 1].storage_offset()
x.clone().resize_(2, 2), x.clone().resize_(5, 6).flatten()[:24], x.new().set_(x[1]), x.clone().unsqueeze_(0).squeeze_()
x[0].clone().fill_diagonal_(9), x.shape[1:].numel(), x.size(-1), x.nbytes, len(x), int(x[1, 1, 1]), x[0].tolist()
[getattr(torch.finfo(t), f) for t in (torch.half, torch.bfloat16, torch.float, torch.double) for f in ("bits", "eps", "max", "min", "tiny", "resolution")]
[(torch.iinfo(t).min, torch.iinfo(t).max) for t in (torch.uint8, torch.int16, torch.long)]
torch.nn.functional.conv3d(x[None, None], x[None, None, :1, :2, :2]), torch.nn.functional.conv_transpose1d(x, x.transpose(0, 1), stride=2)
torch.nn.functional.adaptive_avg_pool1d(x, 3), torch.linalg.matrix_norm(x), torch.linalg.cross(x[..., :3], x[..., 1:])
torch.det(input=x[:, :3, :3].sin()), torch.split(tensor=x, split_size_or_sections=1), x.split(split_size=3, dim=2), x.swapaxes(axis0=0, axis1=2)
x.tensor_split(sections=2), x.tensor_split(indices=[1]), torch.vdot(x[0, 0], other=x[0, 1]), torch.isin(element=3, test_elements=x)
x.view(12, 2).clone().fill_diagonal_(-1, wrap=True), x[:, :2, :2].clone().fill_diagonal_(-1), x.adjoint(), x.real, x.is_meta, x.is_pinned()
torch.hann_window(8), torch.hamming_window(7, False), torch.blackman_window(5), torch.bartlett_window(6, False), torch.hann_window(1), torch.hann_window(0)
torch.vander(x[0, 0]), torch.vander(x[0, 1].int(), 3, increasing=True), torch.pixel_shuffle(x.view(4, 2, 3), 2), x.cpu().clone().apply_(abs)
torch.frombuffer(bytearray(range(9)), dtype=torch.int16, offset=2, count=3), torch.asarray([1, 2], dtype=torch.half), torch.asarray(x, copy=True).data_ptr() == x.data_ptr()
torch.asarray(x).data_ptr() == x.data_ptr(), torch.asarray(x + 1, requires_grad=True).requires_grad, x.cpu().untyped_storage().tolist()
x.clone().add_(-0.5, x), torch.sub(x, 2, x), x.addcmul(0.5, x, x), x.clone().addcdiv_(2, x, x + 1)
x[0].clone().addmm_(2, -3, x[1], x[:, :2].flatten(0, 1)), torch.addmv(2, x[0, :, 0], x[1], x[0, 0]), torch.addr(2, x[0], 3, x[0, :, 0], x[0, 0])
[torch.nn.functional.grid_sample(x[None].cos(), x.view(1, 3, 4, 2).sin() * 1.7, "bicubic", pad, ends) for pad in ("zeros", "border", "reflection") for ends in (True, False)]
x.max(torch.tensor(1), True), x.min(torch.tensor(1), keepdim=False), x.max(torch.tensor(9.0))
""".strip().splitlines()


@pytest.mark.parametrize("code", EXPRESSIONS)
def test_expression(code, device):
    def program(module, place):
        with module.device(place):
            result = eval(code, {"torch": module, "np": np, "x": module.arange(24.0).view(2, 3, 4)})
        return [
            list(each) if isinstance(each, module.Size) else each
            for each in (result if isinstance(result, tuple) else [result])
        ]

    agree(program, device)


@pytest.mark.parametrize(
    "code",
    [
        "x[1] = 7",
        "x[:, 1:, ::2] = torch.tensor([1, 2])",
        "x[0, 0] = torch.ones(1, 1, 4)",
        "x[[0, 1], :, [1, 2]] = torch.tensor([7.0, 8, 9])",
        "x[x > 9] = -1",
        "x[x > 9] = x[0, 0, 1]",
        "x[x > 20] = torch.tensor([1.0, 2, 3])",
        "x[:, x[0] > 5] = torch.tensor(5.0)",
        "x[x[..., 0] > 5] = torch.arange(4.0)",
        "x[x > 99] = torch.ones(0)",
        "x[[]] = 3; x[False] = 4; x[True, 0] = 5",
        "x[[0, 0]] += 1; x[1] *= 2; x.mT[x.mT > 30] -= 9",
        "x.index_put_((torch.tensor([0, 0]),), torch.tensor(1.0), accumulate=True)",
    ],
)
def test_assignment(code, device):
    def program(module, place):
        with module.device(place):
            x = module.arange(24.0).view(2, 3, 4)
            exec(code, {"torch": module, "x": x})
        return x

    agree(program, device, exact=True)


def test_promotion():
    def program(module, place):
        tensors = [
            module.ones(shape, dtype=getattr(module, name))
            for name in DTYPES
            for shape in ((), (1,))
        ]
        return [one + other for one, other in itertools.product(tensors, [*tensors, True, 1, 1.5])]

    agree(program, "cpu", exact=True)


def test_casts(device):
    def program(module, place):
        values = module.tensor([0, 1, 2.5, 100.7, 0.1], dtype=module.float64, device=place)
        types = [getattr(module, name) for name in DTYPES]
        return [values.to(first).to(second) for first in types for second in types[::3]]

    agree(program, device, exact=True)


def test_type_names():
    x = trepl.ones(1).cudaDouble()
    assert x.type() == "torch.cuda.DoubleTensor"
    assert isinstance(x, trepl.cuda.DoubleTensor) and isinstance(x, trepl.CudaDoubleTensor)
    assert not isinstance(x, trepl.DoubleTensor)
    assert x.type("torch.LongTensor").type() == "torch.LongTensor"
    assert trepl.cuda.FloatTensor([1]).device == trepl.device("cuda", 0)


def test_resizing_keeps_views_alive(device):
    x = trepl.arange(4, device=device)
    view = x[1:3]
    assert view.tolist() == [1, 2]
    x.resize_(1000).fill_(7)
    assert view.tolist() == [7, 7]


def test_the_default_dtype():
    trepl.set_default_dtype(trepl.float64)
    try:
        made = trepl.ones(1), trepl.tensor(0.5), trepl.arange(2) / 2, trepl.Tensor(1)
    finally:
        trepl.set_default_dtype(trepl.float32)
    assert {each.dtype for each in made} == {trepl.float64}


def test_the_default_tensor_type():
    trepl.set_default_tensor_type("torch.cuda.DoubleTensor")
    try:
        assert (
            trepl.ones(1).type()
            == trepl.tensor(trepl.ones(1, device="cpu")).type()
            == "torch.cuda.DoubleTensor"
        )
    finally:
        trepl.set_default_tensor_type(trepl.FloatTensor)


def test_numpy_shares_memory():
    array = np.arange(12.0).reshape(3, 4)
    tensor = trepl.from_numpy(array[1:, ::2])
    tensor += 100
    tensor.numpy()[0, 0] = -1
    assert array[1].tolist() == [-1, 5, 106, 7]
    assert isinstance(array[1:, ::2] + tensor, trepl.Tensor)
    with pytest.raises(ValueError, match="reversed"):
        trepl.from_numpy(array[::-1])


def test_overlap_through_numpy_is_seen(compiled):
    x = trepl.ones(30, 31)
    x -= x.numpy()[:, :1]
    assert not x.any()
    array = before = np.zeros(3)
    array += trepl.ones(3)
    assert array is before and before.tolist() == [1, 1, 1]


def test_pickle_and_deepcopy(device):
    x = trepl.arange(6, device=device).bfloat16().view(2, 3)
    twin = pickle.loads(pickle.dumps(trepl.nn.Parameter(x.t())))
    assert (type(twin), twin.requires_grad, twin.device) == (trepl.nn.Parameter, True, x.device)
    assert twin.equal(x.t())
    whole, row = copy.deepcopy([x, x[1]])
    row.zero_()
    assert (whole.sum().item(), x.sum().item()) == (3, 15)


def test_assert_close():
    x = trepl.tensor([1.0, 2.0])
    trepl.testing.assert_close({"a": [x, 1.0]}, {"a": [x + 1e-6, 1.0]})
    with pytest.raises(AssertionError, match=r"at \['a'\](.|\n)*1 / 2(.|\n)*index \(1,\)"):
        trepl.testing.assert_close({"a": x}, {"a": trepl.tensor([1.0, 2.1])})
    with pytest.raises(AssertionError, match="dtype"):
        trepl.testing.assert_close(x, x.double())
