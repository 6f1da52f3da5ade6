import collections
import copy

import pytest
import torch

import trepl
from tests.formats.values import loaded, saved
from tests.oracle import agree, assert_same
from trepl import nn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def test_forward_hooks_are_pytorchs():
    def program(library, device):
        class Scale(library.nn.Module):
            def forward(self, x, by=1):
                return x * by

        layer, seen, shared = Scale(), [], library.nn.modules.module
        layer.register_forward_pre_hook(lambda _, args: args[0] + 1)
        layer.register_forward_pre_hook(lambda _, args: (args[0] * 3,), prepend=True)
        layer.register_forward_pre_hook(lambda _, args, kw: (args, {"by": 5}), with_kwargs=True)
        handle = layer.register_forward_hook(lambda _, args, output: output - args[0])
        layer.register_forward_hook(lambda _, a, kw, out: seen.append(kw["by"]), with_kwargs=True)
        with shared.register_module_forward_hook(lambda _, args, output: -output):
            seen.append(layer(2))
        twin = copy.deepcopy(layer)
        handle.remove()
        return seen, layer(2), twin(2)

    agree(program, "cpu")


def test_libraries_find_hooks_where_pytorch_keeps_them():
    def program(library, device):
        layer, own = library.nn.ReLU(), collections.OrderedDict()
        with layer.register_forward_hook(print, with_kwargs=True) as handle:
            held = layer._forward_hooks[handle.id] is print, len(layer._forward_hooks_with_kwargs)
        with library.utils.hooks.RemovableHandle(own) as handle:
            own[handle.id] = print
        return held, len(own), len(layer._forward_hooks_with_kwargs)

    agree(program, "cpu")


def test_a_hook_can_outlast_a_failure_and_remove_itself():
    layer, seen = nn.Linear(2, 2), []
    layer.register_forward_hook(lambda _, args, out: seen.append(out), always_call=True)
    once = layer.register_forward_hook(lambda *_: (seen.append("once"), once.remove())[1])
    with pytest.raises(trepl.SizeError):
        layer(trepl.ones(3))
    assert seen == [None]
    layer(trepl.ones(2)), layer(trepl.ones(2))
    assert [type(each) for each in seen[1:]] == [trepl.Tensor, str, trepl.Tensor]


@pytest.mark.parametrize("input_learns", [True, False])
def test_backward_hooks_are_pytorchs(input_learns):
    def program(library, device):
        class Pair(library.nn.Linear):
            def forward(self, count, x):
                return super().forward(x), count, x.exp() * self.bias

        def after(module, grad_input, grad_output):
            seen.append((grad_input, grad_output))
            return (None, grad_input[1] * 3) if input_learns else None

        library.manual_seed(0)
        layer, x, seen = Pair(2, 2), library.randn(2, requires_grad=input_learns), []
        layer.register_full_backward_pre_hook(lambda _, grads: (grads[0] * 2, None, None))
        layer.register_full_backward_hook(after)
        output = layer(7, x)
        for _ in range(2):
            output[0].square().sum().backward(retain_graph=True)
        return seen, output, x.grad, layer.weight.grad

    agree(program, "cpu")


def test_guided_backpropagation_through_layers_that_work_in_place():
    def program(library, device):
        library.manual_seed(0)
        layers, x, seen = library.nn, library.randn(4, 3, requires_grad=True), []
        model = layers.Sequential(layers.Linear(3, 5), layers.ReLU(True), layers.Linear(5, 2))
        model[0].register_backward_hook(lambda _, into, out: seen.append(out))
        model[1].register_backward_hook(lambda _, into, out: (into[0].clamp(min=0),))
        model(x).sum().backward()
        return seen, x.grad

    agree(program, "cpu")


def test_a_backward_hook_must_return_every_gradient():
    layer = nn.Tanh()
    layer.register_full_backward_hook(lambda _, into, out: into[0])
    with pytest.raises(RuntimeError, match="a tuple of 1 gradients"):
        layer(trepl.ones(1, requires_grad=True)).backward()


def test_a_hook_in_a_model_that_pytorch_saved_runs():
    theirs = torch.nn.utils.weight_norm(torch.nn.Linear(3, 2))
    ours = loaded(trepl, saved(torch, theirs), weights_only=False)
    for layer in (ours, theirs):
        layer.weight_g.data *= 2
    assert_same(ours(trepl.ones(3)), theirs(torch.ones(3)))
