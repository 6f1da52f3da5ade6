import copy
import pickle

import pytest
import torch

import trepl
from tests.oracle import agree
from trepl import nn


def perceptron(layers):
    return layers.Sequential(
        layers.Linear(4, 8), layers.ReLU(inplace=True), layers.Linear(8, 2, bias=False)
    )


def test_training_follows_pytorch(device):
    def program(module, place):
        module.manual_seed(0)
        model, x, y = (
            perceptron(module.nn).to(place),
            module.randn(16, 4).to(place),
            module.rand(16, 2).to(place),
        )
        for _ in range(5):
            model.zero_grad()
            module.nn.functional.mse_loss(model(x), y).backward()
            with module.no_grad():
                for parameter in model.parameters():
                    parameter -= 0.1 * parameter.grad
        return list(model.named_parameters())

    agree(program, device)


def test_repr_is_pytorchs():
    assert repr(nn.Sequential(perceptron(nn))) == repr(torch.nn.Sequential(perceptron(torch.nn)))


def test_members_are_registered_once():
    class Tied(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = self.second = nn.Linear(2, 2)
            self.register_buffer("steps", trepl.zeros(1, dtype=trepl.int64))

    model = Tied()
    weight = model.first.weight
    model.cuda().double()
    assert [name for name, _ in model.named_parameters()] == ["first.weight", "first.bias"]
    assert model.first.weight is weight and weight.type() == "torch.cuda.DoubleTensor"
    assert model.steps.type() == "torch.cuda.LongTensor"
    with pytest.raises(TypeError, match="expected a Parameter"):
        model.first.weight = trepl.ones(2, 2)


def test_modules_copy():
    model, x = perceptron(nn), trepl.ones(4)
    model.updateOutput(x)
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin(x).equal(model(x)) and twin[0].weight is not model[0].weight


class Noisy(nn.Module):
    def forward(self, pair):
        return nn.functional.dropout(pair[0], 0.5) + pair[1].detach()


def test_update_grad_input_is_autograds_gradient(device):
    model, x = perceptron(nn).to(device), trepl.randn(3, 4, device=device)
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
