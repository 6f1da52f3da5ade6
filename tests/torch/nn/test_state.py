import pytest
import torch

import trepl
from tests.oracle import agree, assert_same
from trepl import nn


def normed(layers, width=3):
    return layers.Sequential(layers.Linear(2, width), layers.BatchNorm1d(width))


def test_pytorchs_state_loads(device):
    theirs, ours = normed(torch.nn), normed(nn).to(device)
    theirs(torch.arange(8.0).view(4, 2))
    weight = ours[0].weight
    state = {name: trepl.as_tensor(each) for name, each in theirs.state_dict().items()}
    assert repr(ours.load_state_dict(state)) == "<All keys matched successfully>"
    assert_same(list(ours.state_dict().items()), list(theirs.state_dict().items()), exact=True)
    assert ours[0].weight is weight and weight.device.type == device and weight.is_leaf


def test_a_state_shares_memory_outside_autograd():
    layer = nn.Linear(2, 2)
    layer.state_dict()["bias"].fill_(7)
    assert layer.bias.tolist() == [7, 7]
    assert layer.state_dict(prefix="a.", keep_vars=True)["a.bias"] is layer.bias


def test_every_problem_is_reported_at_once():
    state = normed(nn, 4).state_dict()
    state["0.bias"], state["2.weight"] = [1.0], state.pop("1.weight")
    with pytest.raises(RuntimeError) as caught:
        normed(nn).load_state_dict(state)
    for part in (
        'Missing key(s) in state_dict: "1.weight"',
        'Unexpected key(s) in state_dict: "2.weight"',
        "size mismatch for 0.weight: the state's is torch.FloatTensor of size 4x2",
        "expected a tensor: 0.bias is list",
    ):
        assert part in str(caught.value)


def test_loose_loading_lists_the_keys():
    def program(library, device):
        state = {"0.weight": library.ones(3, 2), "0.extra": 1, "0.deep.er": 2, "other": 3}
        model = normed(library.nn)
        return repr(model.load_state_dict(state, strict=False)), model[0].weight, len(state)

    agree(program, "cpu")


def test_assign_takes_the_tensors():
    layer = nn.Linear(2, 1)
    layer.bias.requires_grad_(False)
    state = {"weight": trepl.ones(1, 2).double(), "bias": trepl.ones(1).double()}
    layer.load_state_dict(state, assign=True)
    assert layer.weight.data_ptr() == state["weight"].data_ptr()
    assert [each.requires_grad for each in layer.parameters()] == [True, False]
    assert not state["weight"].requires_grad


def test_extra_state_and_hooks():
    def program(library, device):
        class Counter(library.nn.Linear):
            count = 3

            def get_extra_state(self):
                return self.count

            def set_extra_state(self, state):
                self.count = state

        def rename(old, new):
            def hook(module, state, prefix, *_):
                state[prefix + new] = state.pop(prefix + old)

            return hook

        library.manual_seed(0)
        model, seen = library.nn.Sequential(Counter(1, 1)), []
        model[0].register_state_dict_pre_hook(lambda _, *args: seen.append(args))
        model[0].register_state_dict_post_hook(rename("bias", "beta"))
        model[0].register_load_state_dict_pre_hook(rename("beta", "bias"))
        model.register_load_state_dict_post_hook(lambda _, keys: keys.unexpected_keys.clear())
        state = model.state_dict() | {"0._extra_state": 5, "0.beta": library.ones(1), "junk": 0}
        model.load_state_dict(state)
        return list(model.state_dict().items()), seen

    agree(program, "cpu")
