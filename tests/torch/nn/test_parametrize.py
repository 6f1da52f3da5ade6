import copy
import pickle

import pytest
from trepl.nn.utils import parametrizations, parametrize

import trepl
from tests.oracle import agree
from trepl import nn


@pytest.mark.parametrize(
    "source",
    [
        "weight_norm(nn.Conv1d(2, 3, 2))",
        "weight_norm(nn.Linear(4, 3), dim=None)",
        "spectral_norm(nn.ConvTranspose1d(2, 3, 2), n_power_iterations=2)",
        "spectral_norm(spectral_norm(nn.Linear(4, 3)), 'bias')",
    ],
)
def test_normalised_weights_are_pytorchs(source, device):
    def program(library, place):
        library.manual_seed(0)
        layer = eval(source, vars(library.nn.utils.parametrizations) | {"nn": library.nn})
        x = library.rand(3, 2, 4).to(place)
        output = layer.to(place)(x) + layer(2 * x)
        output.square().sum().backward()
        seen = repr(layer), list(layer.state_dict().items()), [p.grad for p in layer.parameters()]
        library.nn.utils.parametrize.remove_parametrizations(layer.eval(), "weight")
        return output, seen, repr(layer), list(layer.named_parameters())

    agree(program, device)


def test_a_parametrisation_of_ones_own():
    def program(library, place):
        class Positive(library.nn.Module):
            def forward(self, logs):
                return logs.exp()

            def right_inverse(self, value):
                return value.log()

        tools, layer = library.nn.utils.parametrize, library.nn.BatchNorm1d(2)
        weight = layer.weight
        for name in ("weight", "running_var"):
            tools.register_parametrization(layer, name, Positive())
        layer.weight = library.tensor([2.0, 3.0])
        tools.register_parametrization(layer, "weight", library.nn.Tanh())
        with tools.cached():
            once = layer.weight is layer.weight
        seen = once, layer.weight is layer.weight, layer.weight, list(layer.state_dict().items())
        tools.remove_parametrizations(layer, "weight", leave_parametrized=False)
        left = [tools.is_parametrized(layer, name) for name in (None, "weight", "running_var")]
        return seen, left, layer.weight is weight, weight

    agree(program, "cpu")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_is_apart(duplicate):
    layer = parametrizations.weight_norm(nn.Linear(2, 2))
    twin = duplicate(layer)
    assert type(twin) is type(layer)
    parametrize.remove_parametrizations(twin, "weight")
    assert type(twin) is nn.Linear and twin.weight.equal(layer.weight)


def test_the_older_weight_norms_state_loads():
    older, x = nn.utils.weight_norm(nn.Linear(2, 2)), trepl.ones(2)
    newer = parametrizations.weight_norm(nn.Linear(2, 2))
    newer.load_state_dict(older.state_dict())
    assert newer(x).equal(older(x))


def test_a_refusal_changes_nothing():
    layer = nn.Linear(2, 2)
    with pytest.raises(ValueError, match="expected the same size and dtype"):
        parametrize.register_parametrization(layer, "weight", nn.Flatten(0))
    with pytest.raises(ValueError, match="no such parameter or buffer"):
        parametrize.register_parametrization(layer, "wieght", nn.Tanh())
    assert type(layer) is nn.Linear and list(layer.state_dict()) == ["weight", "bias"]
    parametrize.register_parametrization(layer, "weight", nn.Tanh())
    with pytest.raises(RuntimeError, match="Tanh: assigning needs a `right_inverse`"):
        layer.weight = trepl.ones(2, 2)
    with pytest.raises(ValueError, match="weight_norm: it must be the tensor's first"):
        parametrizations.weight_norm(layer)
    assert layer.weight.shape == (2, 2) and "weight" in dir(layer)


def test_autocast_leaves_the_power_method_alone():
    def program(library, place):
        library.manual_seed(0)
        layer = library.nn.utils.parametrizations.spectral_norm(library.nn.Linear(4, 3))
        with library.autocast("cpu"):
            return layer.weight

    agree(program, "cpu")
