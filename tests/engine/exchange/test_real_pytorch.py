"""In a program that has both, trepl and real PyTorch refuse each other's objects."""

import pytest
import torch
from trepl.utils import data

import trepl
from tests.oracle import DTYPES, assert_same
from trepl import nn
from trepl.display.tracebacks import format_traceback

CALLS = [
    "own + real",
    "real * own",
    "own < real",
    "own @ real.T",
    "real.T @ own",
    "own.clone().add_(real)",
    "trepl.add(real, real)",
    "trepl.sin(real)",
    "trepl.sum(real, dim=0)",
    "trepl.mm(real, own.T)",
    "trepl.cat([own, real])",
    "trepl.stack((real, real), dim=1)",
    "trepl.where(real > 2, own, real)",
    "own[real > 2]",
    "own[torch.tensor([1])]",
    "own[:, torch.tensor(1)]",
    "own.gather(1, real.long() % 3)",
    "trepl.tensor([real.sum(), real.max()])",
    "own.clone().copy_(real)",
    "trepl.zeros_like(real)",
    "own.to(real.double())",
    "own.to(real.device, torch.int64)",
    "trepl.ones(real.shape, dtype=real.dtype)",
    "trepl.equal(real, own)",
    "trepl.nn.functional.linear(real, own)",
    "trepl.nn.functional.cross_entropy(own, torch.tensor([0, 2]))",
    "trepl.nn.functional.conv1d(real, own[None])",
    "trepl.flip(real, [0])",
    "trepl.ravel(real)",
    "trepl.nansum(real)",
    "trepl.nn.functional.softmax(real, 0)",
    "own == real",
    "real != own",
    "own.dtype == real.dtype",
    "real.dtype == trepl.float32",
    "real.dtype in (trepl.uint8, trepl.float32)",
    "real.device == own.device",
    "trepl.device(real.device)",
    "trepl.set_default_dtype(torch.float64)",
    "trepl.rand(1, generator=torch.Generator())",
    "trepl.neg(own, out=real)",
    "own.clamp(min=real.min())",
    "own.view(torch.tensor(6))",
    "own[[torch.tensor([1]), 0]]",
    "own.__setitem__(0, real[0])",
    "setattr(own, 'data', real)",
    "setattr(own, 'grad', real)",
    "own.requires_grad_().sin().backward(real)",
    "trepl.autograd.grad(own.requires_grad_().sum(), real)",
    "nn.Parameter(real)",
    "nn.init.zeros_(real)",
    "nn.init.xavier_uniform_(real)",
    "nn.utils.clip_grad_norm_(layer.parameters(), 1.0)",
    "nn.utils.rnn.pad_sequence([real])",
    "setattr(nn.Module(), 'backbone', layer)",
    "setattr(nn.Module(), 'weight', layer.weight)",
    "setattr(nn.Module(), 'table', real)",
    "setattr(nn.Linear(3, 2), 'weight', layer.weight)",
    "nn.Module().register_buffer('table', real)",
    "nn.Module().register_parameter('weight', layer.weight)",
    "nn.Module().add_module('backbone', layer)",
    "nn.Sequential(layer)",
    "nn.ModuleList([layer])",
    "nn.ModuleList().insert(0, layer)",
    "nn.ModuleDict({'backbone': layer})",
    "nn.ParameterList([layer.weight])",
    "nn.ParameterDict({'weight': layer.weight})",
    "nn.Linear(3, 2).load_state_dict(layer.state_dict())",
    "nn.Linear(3, 2).to(torch.float64)",
    "trepl.optim.SGD(layer.parameters())",
    "trepl.optim.SGD([own]).load_state_dict(their_optimizers_state())",
    "trepl.distributions.Normal(real, 1)",
    "trepl.distributions.Normal(own, 1).log_prob(real)",
    "trepl.testing.assert_close(own, real)",
    "data.TensorDataset(real)",
    "data.default_collate([own, real])",
    "list(data.DataLoader([{'x': real}]))",
    "list(data.DataLoader([(real, 1)], batch_size=None))",
    "data.DataLoader(torch.utils.data.ChainDataset([]))",
]


def their_optimizers_state():
    weight = torch.ones(2, 3, requires_grad=True)
    optimizer = torch.optim.SGD([weight], momentum=0.9)
    weight.sum().backward()
    optimizer.step()
    return optimizer.state_dict()


@pytest.mark.parametrize("call", CALLS)
def test_pytorchs_objects_are_refused_by_name(call):
    real, layer = torch.arange(6.0).view(2, 3), torch.nn.Linear(3, 2)
    names = {"nn": nn, "data": data, "real": real, "own": trepl.ones(2, 3), "layer": layer}
    with pytest.raises((TypeError, RuntimeError), match="PyTorch's"):
        eval(call, globals() | names)


def test_a_refusal_names_the_argument_and_the_cure():
    with pytest.raises(trepl.TensorTypeError) as failure:
        trepl.cat([trepl.ones(2), torch.ones(2, 3)])
    assert str(failure.value) == (
        "cat: trepl and PyTorch do not mix: an item of tensors is PyTorch's torch.float32 tensor "
        "of size 2x3 (trepl.as_tensor converts it)"
    )
    with pytest.raises(trepl.TensorTypeError, match=r"^Module: .*backbone is PyTorch's ReLU"):
        nn.Module().backbone = torch.nn.ReLU()


def test_a_replayed_call_refuses_too():
    own = trepl.ones(2)
    for _ in range(10):
        own.to(trepl.float64) + own
    for call in (lambda: own.to(torch.float64), lambda: own + torch.ones(2)):
        with pytest.raises(trepl.TensorTypeError, match="PyTorch's"):
            call()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("convert", [trepl.as_tensor, trepl.asarray, trepl.from_dlpack])
def test_converting_shares_the_memory_and_keeps_it_alive(convert, dtype):
    real = torch.arange(12).to(getattr(torch, dtype)).view(3, 4).T[1:]
    own, values = convert(real), real.clone()
    assert (own.data_ptr(), own.stride()) == (real.data_ptr(), real.stride())
    assert trepl.tensor(real).data_ptr() != real.data_ptr()
    del real
    assert_same(own, values, exact=True)


@pytest.mark.parametrize("convert", [torch.from_dlpack, torch.as_tensor])
def test_pytorch_converts_ours(convert):
    own = trepl.arange(6).view(2, 3).T
    assert_same(own, convert(own), exact=True)


def test_one_that_requires_grad_is_not_converted():
    with pytest.raises(trepl.TensorTypeError, match=r"^as_tensor: .*detach.*requires grad"):
        trepl.as_tensor(torch.ones(2, requires_grad=True))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(2, dtype=torch.complex64),
        lambda: torch.ones(2).to_sparse(),
        lambda: torch.ones(2, device="meta"),
    ],
)
def test_kinds_that_cannot_be_shared_are_not_converted(make):
    with pytest.raises(trepl.TensorTypeError, match=r"^as_tensor: "):
        trepl.as_tensor(make())


def test_a_list_that_holds_itself_gets_the_usual_error():
    ring = []
    ring += [ring, ring]
    with pytest.raises(trepl.TensorTypeError, match="expected a tensor"):
        trepl.cat(ring)


@pytest.mark.parametrize(
    "theirs",
    [
        torch.relu,
        torch.nn.Linear(2, 2),
        lambda x: torch.cat([x, x]),
        lambda x: torch.ones(3)[x.long()],
        lambda x: torch.optim.SGD([x]),
        lambda x: torch.nn.Sequential(nn.ReLU()),
    ],
)
def test_passing_ours_to_pytorch_points_to_the_flag(theirs):
    own = trepl.ones(2)
    with pytest.raises(TypeError) as failure:
        theirs(own)
    assert "trepl --pytorch" in format_traceback(failure.value)
