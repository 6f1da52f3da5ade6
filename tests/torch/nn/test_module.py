import copy
import pickle

import pytest
import torch

import trepl
from tests.oracle import agree, assert_same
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


def both(program):
    assert_same(program(trepl), program(torch))


def test_the_walks_are_pytorchs():
    def program(library):
        layers = library.nn
        shared = layers.BatchNorm1d(2)
        model = layers.Sequential(shared, layers.ModuleDict({"again": shared, "none": None}))
        model.set_submodule("1.last", layers.Linear(2, 2))
        model.scale, model.note = layers.Buffer(library.ones(1), persistent=False), "text"
        model[1].last.bias = None
        return [
            [name for name, _ in walk(prefix="top", remove_duplicate=once)]
            for walk in (model.named_modules, model.named_parameters, model.named_buffers)
            for once in (True, False)
        ], [
            list(model.state_dict()),
            str(model.state_dict()._metadata),
            model.get_submodule("1.again") is shared,
            model.get_parameter("0.bias") is shared.bias,
            model.get_buffer("scale") is model.scale,
            repr(model),
        ]

    both(program)


def test_a_refused_assignment_loses_nothing():
    layer = nn.Linear(2, 2)
    with pytest.raises(TypeError, match="expected a Parameter"):
        layer.weight = nn.ReLU()
    assert list(layer.state_dict()) == ["weight", "bias"]


def test_a_forgotten_init_is_named():
    class Careless(nn.Module):
        def __init__(self):
            self.layer = nn.ReLU()

    with pytest.raises(AttributeError, match=r"Careless: .*before super\(\).__init__"):
        Careless()


def test_an_error_in_a_property_is_its_own():
    class Faulty(nn.Module):
        @property
        def width(self):
            return self.misspelt

    with pytest.raises(AttributeError, match="misspelt"):
        _ = Faulty().width


def test_conversions_keep_gradients_and_ties():
    model = nn.Linear(2, 2)
    model(trepl.ones(2)).sum().backward()
    model.register_buffer("first", trepl.ones(2, requires_grad=True))
    model.register_buffer("second", model.first)
    model.register_buffer("count", trepl.tensor(1))
    model.double()
    assert model.first is model.second and model.first.requires_grad
    assert (model.weight.grad.dtype, model.count.dtype) == (trepl.float64, trepl.int64)
    assert model.type(trepl.FloatTensor).count.dtype == trepl.float32
    with pytest.raises(TypeError, match="only floats"):
        model.type(trepl.int64)
    assert model.weight.dtype == model.count.dtype == trepl.float32


def test_conversions_reach_an_overridden_apply():
    class Cached(nn.Module):
        table = trepl.ones(2)

        def _apply(self, fn):
            self.table = fn(self.table)
            return super()._apply(fn)

    model = nn.Sequential(Cached(), nn.Conv2d(2, 2, 2))
    model.to(trepl.float64, memory_format=trepl.channels_last)
    assert model[0].table.dtype == trepl.float64
    assert model[1].weight.is_contiguous(memory_format=trepl.channels_last)


def test_compiling_changes_nothing():
    model, x = perceptron(nn), trepl.ones(4)
    before = model(x)
    assert model.compile(mode="max-autotune") is None and model(x).equal(before)


def test_a_moved_buffer_still_takes_gradients(device):
    model, start = nn.Module(), trepl.ones(2, requires_grad=True)
    model.register_buffer("scale", start)
    model.to(device, trepl.float64).scale.sum().backward()
    assert start.grad.tolist() == [1, 1]


def test_the_paths_that_programs_import_from():
    from trepl.nn.attention import SDPBackend, sdpa_kernel
    from trepl.nn.common_types import _size_2_t
    from trepl.utils.data._utils.collate import default_collate
    from trepl.utils.hooks import RemovableHandle

    x = trepl.ones(1, 2, 2)
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION]):
        assert nn.functional.scaled_dot_product_attention(x, x, x).equal(x)
    assert isinstance(nn.ReLU().register_forward_hook(print), RemovableHandle)
    assert default_collate is trepl.utils.data.default_collate
    assert _size_2_t == int | tuple[int, int]
