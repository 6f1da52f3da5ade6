import pytest

import trepl
from trepl import nn


class Noisy(nn.Module):
    def forward(self, pair):
        return nn.functional.dropout(pair[0], 0.5) + pair[1].detach()


def test_update_grad_input_is_autograds_gradient(device):
    model, x = (
        nn.Sequential(nn.Linear(4, 2), nn.ReLU(inplace=True)).to(device),
        trepl.randn(3, 4, device=device),
    )
    grad, leaf = trepl.randn(3, 2, device=device), x.clone().requires_grad_()
    (expected,) = trepl.autograd.grad(model(leaf), leaf, grad)
    assert model.updateGradInput(x, grad).allclose(expected)
    assert model.updateOutput(x).equal(model(x)) and not model.output.requires_grad
    assert model.updateGradInput(x, grad).allclose(expected)
    assert all(parameter.grad is None for parameter in model.parameters())


def test_update_grad_input_follows_the_last_forward_pass():
    layer, pair = Noisy(), [trepl.ones(50), trepl.zeros(50)]
    with trepl.inference_mode():
        output = layer.updateOutput([each[:] for each in pair])
    first, second = layer.updateGradInput(pair, trepl.ones(50))
    assert first.equal(output) and not second.any()


def test_update_grad_input_notices_a_changed_input():
    layer, x = nn.ReLU(inplace=True), trepl.tensor([1.0, -1.0])
    layer.updateOutput(x)
    assert layer.updateGradInput(x.neg_(), trepl.ones(2)).tolist() == [0, 1]


def test_update_grad_input_checks_its_gradient():
    with pytest.raises(
        trepl.SizeError, match=r"ReLU\.updateGradInput: inconsistent.*gradOutput.*1.*8"
    ):
        nn.ReLU().updateGradInput(trepl.ones(8), trepl.ones(1))
    with pytest.raises(trepl.TensorTypeError, match=r"ReLU\.updateGradInput"):
        nn.ReLU().updateGradInput(trepl.ones(8), trepl.ones(8).cuda())
