"""Real PyTorch's tensors among ours."""

import pytest
import torch

import trepl
from tests.oracle import DTYPES, assert_same, to_trepl
from trepl.display.tracebacks import format_traceback
from trepl.engine.exchange.foreign import adopt

CALLS = [
    "own + real",
    "real * own",
    "own < real",
    "own @ real.T",
    "real.T @ own",
    "own.clone().add_(real)",
    "module.add(real, real)",
    "module.sin(real)",
    "module.sum(real, dim=0)",
    "module.mm(real, own.T)",
    "module.cat([own, real])",
    "module.stack((real, real), dim=1)",
    "module.where(real > 2, own, real)",
    "own[real > 2]",
    "own[torch.tensor([1])]",
    "own[:, torch.tensor(1)]",
    "own.gather(1, real.long() % 3)",
    "module.tensor(real.bfloat16())",
    "module.tensor([real.sum(), real.max()])",
    "own.clone().copy_(real)",
    "module.zeros_like(real)",
    "own.to(real.double())",
    "own.to(real.device, torch.int64)",
    "module.ones(real.shape, dtype=real.dtype)",
    "module.equal(real, own)",
    "module.nn.functional.linear(real, own)",
    "module.nn.functional.cross_entropy(own, torch.tensor([0, 2]))",
    "module.nn.functional.conv1d(real, own[None])",
    "module.flip(real, [0])",
    "module.ravel(real)",
    "module.nansum(real)",
    "module.nn.functional.softmax(real, 0)",
]


@pytest.mark.filterwarnings("ignore:To copy construct")
@pytest.mark.parametrize("call", CALLS)
def test_operations_adopt(call):
    real, own = torch.arange(6.0).view(2, 3), torch.arange(6.0).view(2, 3).cos()
    expected = eval(call, {"torch": torch, "module": torch, "real": real, "own": own})
    names = {"torch": torch, "module": trepl, "real": real, "own": to_trepl(own, "cpu")}
    assert_same(eval(call, names), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_adopting_shares_the_memory_and_keeps_it_alive(dtype):
    real = torch.arange(12).to(getattr(torch, dtype)).view(3, 4).T[1:]
    own, values = trepl.as_tensor(real), real.clone()
    assert (own.data_ptr(), own.stride()) == (real.data_ptr(), real.stride())
    assert trepl.tensor(real).data_ptr() != real.data_ptr()
    del real
    assert_same(own, values, exact=True)


def test_writes_go_both_ways():
    own, real = trepl.zeros(3), torch.ones(3)
    own[torch.tensor([0, 2])] = real[:2]
    own += real
    trepl.neg(own, out=real)
    assert real.tolist() == [-2, -1, -2]


@pytest.mark.parametrize(
    "call", ["own + real", "real + own", "trepl.cat([own, real])", "trepl.tensor(real)"]
)
def test_one_that_requires_grad_is_refused(call):
    names = {"trepl": trepl, "own": trepl.ones(2), "real": torch.ones(2, requires_grad=True)}
    with pytest.raises(trepl.TensorTypeError, match=r"^(add|cat|tensor): .*detach.*requires grad"):
        eval(call, names)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(2, dtype=torch.complex64),
        lambda: torch.ones(2).to_sparse(),
        lambda: torch.ones(2, device="meta"),
    ],
)
def test_kinds_that_we_lack_are_refused(make):
    with pytest.raises(trepl.TensorTypeError, match=r"^mul: "):
        trepl.ones(2) * make()


def test_an_error_after_adopting_is_the_ordinary_one():
    with pytest.raises(trepl.SizeError, match=r"^mm: .*torch.FloatTensor of size 2x3") as failure:
        trepl.mm(torch.ones(2, 3), trepl.ones(2, 3))
    assert failure.value.__context__ is None


def test_other_values_are_left_alone():
    ring = []
    ring += [ring, ring]
    assert adopt(ring) is ring
    with pytest.raises(trepl.TensorTypeError, match="expected a tensor"):
        trepl.cat(ring)


@pytest.mark.parametrize("theirs", [torch.relu, torch.nn.Linear(2, 2), lambda x: torch.cat([x, x])])
def test_passing_ours_to_pytorch_points_to_the_flag(theirs):
    own = trepl.ones(2)
    with pytest.raises(TypeError) as failure:
        theirs(own)
    assert "trepl --pytorch" in format_traceback(failure.value)
