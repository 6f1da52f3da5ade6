import copy
import pickle

import pytest

import trepl
from tests.oracle import agree
from trepl import nn


def network(layers):
    return layers.Sequential(
        layers.LazyConv2d(2, 3), layers.LazyBatchNorm2d(), layers.Flatten(), layers.LazyLinear(3)
    )


def test_a_model_is_moved_and_optimised_before_its_first_call(device):
    def program(library, place):
        library.manual_seed(0)
        model = network(library.nn).double()
        optimizer = library.optim.SGD(model.parameters(), lr=0.1)
        optimizer.zero_grad()
        before = repr(model) if device == "cpu" else None  # A GPU machine's PyTorch may be older.
        images = library.rand(4, 3, 4, 4).double()
        state = network(library.nn).double()
        state(images)
        model.to(place).load_state_dict(state.state_dict())
        model(images.to(place)).square().sum().backward()
        optimizer.step()
        return before, list(model.state_dict().items()), [type(each).__name__ for each in model]

    agree(program, device)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_learns_sizes_of_its_own(duplicate):
    model = network(nn).double()
    twin = duplicate(model)
    twin(trepl.ones(2, 5, 3, 3).double())
    assert twin[0].weight.shape == (2, 5, 3, 3) and type(twin[0].weight) is nn.Parameter
    assert repr(model[0].weight) == "<UninitializedParameter>"
    assert repr(model[1].running_mean) == "<UninitializedBuffer>"


def test_what_was_loaded_stays():
    layer = nn.LazyLinear(2)
    layer.load_state_dict({"weight": trepl.ones(2, 3)}, strict=False)
    with pytest.raises(trepl.SizeError, match=r"LazyLinear: .* 4, weight is .* 2x3"):
        layer(trepl.ones(4))
    layer(trepl.ones(3))
    assert layer.weight.eq(1).all() and layer.bias.abs().max() < 1
    assert repr(layer) == "Linear(in_features=3, out_features=2, bias=True)"


def test_there_is_no_state_before_the_first_call():
    with pytest.raises(ValueError, match="call the model on a batch first"):
        network(nn).state_dict()


def test_a_subclass_keeps_its_own_forward():
    class Doubled(nn.LazyLinear):
        def forward(self, input):
            return 2 * super().forward(input)

    layer, x = Doubled(2), trepl.ones(3)
    assert layer(x).equal(layer(x)) and type(layer) is Doubled


def test_a_lazy_module_of_ones_own():
    def program(library, place):
        class Scale(library.nn.modules.lazy.LazyModuleMixin, library.nn.Module):
            def __init__(self):
                super().__init__()
                self.factor = library.nn.UninitializedParameter()
                self.shift = library.nn.UninitializedBuffer()

            def initialize_parameters(self, input):
                self.factor.materialize(input.shape)
                library.nn.init.constant_(self.factor, 3)
                self.shift.materialize((1,))
                self.shift.zero_()

            def forward(self, input):
                return input * self.factor

        layer = Scale()
        seen = layer.has_uninitialized_params(), layer(library.ones(2)), layer(library.ones(3, 2))
        return seen, list(layer.state_dict().items())

    agree(program, "cpu")


def test_an_input_of_no_features_is_refused():
    with pytest.raises(trepl.SizeError, match="LazyLinear: in_features cannot be 0"):
        nn.LazyLinear(2)(trepl.ones(3, 0))


def test_filling_too_soon_is_refused():
    with trepl.no_grad(), pytest.raises(ValueError, match="call the model on a batch first"):
        nn.LazyLinear(2).bias.fill_(3)
