import copy
import inspect
import pickle
import re

import pytest
import torch
from torch.utils._pytree import tree_map_only

import trepl
from tests.oracle import agree, assert_same
from tests.torch.nn.tables import backward, lines, namespace

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

LAYERS = [line.removeprefix("*") for line in lines("layers.txt")]
ON_GPU = [line[1:] for line in lines("layers.txt") if line.startswith("*")]
NOT_GIVEN_TENSORS = r"Identity|.*packed"


def built(library, line, leaves):
    library.manual_seed(0)
    layer, arguments = line.split(" | ")
    names = namespace(library, leaves)
    return eval(layer, names), lambda: eval(f"call({arguments})", names)


def trained_and_evaluated(line, describe=repr):
    def program(library, device):
        leaves, outputs = [], []
        layer, arguments = built(library, line, leaves)
        layer.to(device)
        for training in (True, True, False):
            args, kwargs = arguments()
            args = [each.to(device) if hasattr(each, "to") else each for each in args]
            outputs.append(layer.train(training)(*args, **kwargs))
            backward(library, outputs[-1])
        gradients = [each.grad for each in (*leaves, *layer.parameters())]
        return outputs, gradients, list(layer.state_dict().items()), describe(layer)

    return program


@pytest.mark.parametrize("line", LAYERS)
def test_a_layer_is_pytorchs(line):
    agree(trained_and_evaluated(line), "cpu")


@pytest.mark.slow
@pytest.mark.parametrize("line", ON_GPU)
def test_a_layer_is_pytorchs_on_the_gpu(line):
    # The text is the CPU's, and differs in the PyTorch that a GPU machine may have.
    agree(trained_and_evaluated(line, describe=lambda layer: None), "cuda")


@pytest.mark.parametrize("line", LAYERS)
def test_a_layer_copies(line):
    layer, arguments = built(trepl, line, [])

    def output(module):
        trepl.manual_seed(1)
        args, kwargs = arguments()
        return repr(module(*args, **kwargs))

    twins = copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))
    assert output(twins[0]) == output(twins[1]) == output(layer)
    assert not set(layer.parameters()) & {*twins[0].parameters(), *twins[1].parameters()}


@pytest.mark.parametrize("line", lines("functions.txt"))
def test_a_function_is_pytorchs(line):
    def program(library):
        library.manual_seed(0)
        leaves = []
        output = eval(line, namespace(library, leaves))
        backward(library, output)
        return output, [each.grad for each in leaves], library.rand(1)

    assert_same(program(trepl), program(torch))


@pytest.mark.parametrize("line", lines("refusals.txt"))
def test_what_pytorch_refuses_is_refused_clearly(line):
    expression, message = line.split(" | ")
    with pytest.raises(Exception) as theirs:
        eval(expression, namespace(torch, []))
    # PyTorch's asserts and stray errors are no promise to those who catch them.
    kind = next((each for each in (ValueError, KeyError) if theirs.type is each), Exception)
    with pytest.raises(kind, match=message):
        eval(expression, namespace(trepl, []))


@pytest.mark.parametrize("line", [line for line in LAYERS if not re.match(NOT_GIVEN_TENSORS, line)])
def test_a_layer_refuses_pytorchs_tensors(line):
    layer, _ = built(trepl, line, [])
    _, arguments = built(torch, line, [])
    args, kwargs = tree_map_only(torch.Tensor, torch.detach, arguments())
    with pytest.raises(trepl.TensorTypeError, match="PyTorch's"):
        layer(*args, **kwargs)


def test_every_layer_is_in_the_table():
    tested = {line.partition("(")[0] for line in LAYERS}
    containers = {"Module", "ModuleDict", "ModuleList", "ParameterDict", "ParameterList"}
    assert set(trepl.nn.modules.__all__) - tested == containers | {"RNNBase", "RNNCellBase"}


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [(each.name, getattr(each.default, "__name__", each.default)) for each in listed]


@pytest.mark.parametrize("name", trepl.nn.modules.__all__)
def test_arguments_and_import_paths_are_pytorchs(name):
    ours, theirs = getattr(trepl.nn, name), getattr(torch.nn, name)
    home = "lazy" if name.startswith("Lazy") else theirs.__module__.split(".")[-1]
    assert getattr(getattr(trepl.nn.modules, home), name) is ours
    for method in ("__init__", "forward"):
        expected = parameters(getattr(theirs, method))
        expected = [each for each in expected if each[0] not in ("min_value", "max_value")]
        if expected[-1][0] != "kwargs" and getattr(theirs, method) is not torch.nn.Module.forward:
            assert parameters(getattr(ours, method)) == expected


def test_a_reduction_in_a_flags_place_is_not_taken_for_the_mean():
    with pytest.raises(ValueError, match=r"pass the reduction by name.* size_average is str 'sum'"):
        trepl.nn.L1Loss("sum")


@pytest.mark.parametrize("kind", ["GRU", "LSTM"])
def test_a_recurrent_layer_has_second_derivatives(kind):
    def program(library, device):
        library.manual_seed(0)
        layer = getattr(library.nn, kind)(2, 3).double()
        steps = library.randn(3, 2, 2).double().requires_grad_()
        (slope,) = library.autograd.grad(layer(steps)[0].square().sum(), steps, create_graph=True)
        return library.autograd.grad(slope.square().sum(), [steps, *layer.parameters()])

    agree(program, "cpu")


def test_an_lstm_cells_state_can_be_reset_in_place():
    def program(library, device):
        library.manual_seed(0)
        cell, input = library.nn.LSTMCell(2, 3), library.randn(2, 2)
        state = cell(input)
        for each in state:
            each[0] = 0
        return library.autograd.grad(cell(input, state)[0].sum(), list(cell.parameters()))

    agree(program, "cpu")
