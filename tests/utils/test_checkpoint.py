import weakref

import pytest
import torch.utils.checkpoint  # noqa: F401

import trepl
from tests.oracle import agree
from trepl.utils.checkpoint import checkpoint


@pytest.mark.parametrize("input_requires_grad", [False, True])
def test_gradients_and_random_numbers_are_pytorchs(input_requires_grad):
    def program(lib, device):
        lib.manual_seed(0)
        x, weight = lib.randn(4, 3, requires_grad=input_requires_grad), lib.randn(3, 3)
        doubled = weight.requires_grad_() * 2  # One thing that it uses leads on to another.

        def block(x, scale):
            hidden = lib.nn.functional.dropout((x @ weight).tanh()) * scale
            return {"same": x, "results": [hidden @ doubled, hidden.sum(), hidden.argmax()]}

        first = lib.utils.checkpoint.checkpoint(block, x, scale=3, use_reentrant=False)
        y = first["results"][0] + first["same"]
        second = lib.utils.checkpoint.checkpoint(block, y[1:], 2, use_reentrant=False)
        loss = second["results"][0].square().sum() + first["results"][1]
        (asked,) = lib.autograd.grad(loss, weight, retain_graph=True)
        assert weight.grad is None
        loss.backward()
        return loss, asked, weight.grad, x.grad, lib.rand(1)

    agree(program, "cpu")


def test_segments_of_a_sequence_under_autocast():
    def gradient(run):
        trepl.manual_seed(0)
        layers = trepl.nn.Sequential(*[trepl.nn.Linear(3, 3) for _ in range(5)])
        with trepl.autocast("cpu"):
            result = run(layers, trepl.ones(2, 3))
        result.sum().backward()
        return layers[0].weight.grad

    segmented = gradient(lambda it, x: trepl.utils.checkpoint.checkpoint_sequential(it, 2, x))
    assert segmented.equal(gradient(lambda layers, x: layers(x)))


@pytest.mark.parametrize(("run", "kept"), [(checkpoint, False), (lambda f, x: f(x), True)])
def test_what_backward_needs_is_freed(run, kept):
    nodes = []

    def block(x):
        hidden = x.exp()
        nodes.append(weakref.ref(hidden.grad_fn))
        return hidden.sin()

    result = run(block, trepl.ones(3, requires_grad=True))
    assert result.requires_grad
    assert (nodes[0]() is not None) == kept


def test_what_cannot_be_repeated_is_refused():
    x, sizes = trepl.ones(3, requires_grad=True), [1, 2]
    with pytest.raises(RuntimeError, match="something else the second time"):
        checkpoint(lambda x: x[: sizes.pop()] * 2, x).sum().backward()
    with pytest.raises(RuntimeError, match="wrote to an argument"):
        checkpoint(trepl.relu_, x * 2)
    with pytest.raises(RuntimeError, match="create_graph"):
        trepl.autograd.grad(checkpoint(trepl.sin, x).sum(), x, create_graph=True)
    y = x * 2
    result = checkpoint(trepl.sin, y)
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()
