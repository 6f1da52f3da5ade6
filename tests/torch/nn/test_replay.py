"""Layers in their steady state: they are replayed, and give what their definitions give."""

import sys

import pytest

import trepl
from tests.oracle import assert_same, to_torch
from tests.torch.nn.tables import backward, lines, namespace
from trepl import native
from trepl.core import replay
from trepl.core.replay.doors import reset_cache

pytestmark = [
    pytest.mark.skipif(not native.is_available, reason="only the extension replays"),
    pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning"),
]

STEADY = [
    "Conv2d(2, 4, 3, padding=1)(x(2, 2, 5, 5))",
    "ConvTranspose2d(2, 2, 3, 2, dilation=2)(x(2, 2, 3, 3))",
    "BatchNorm2d(2)(x(2, 2, 3, 3))",
    "MaxPool2d(3, 2, 1)(x(2, 2, 5, 5))",
    "Embedding(9, 3, padding_idx=0)(ids(9, 4))",
    "GRU(3, 4)(x(3, 2, 3))[0]",
    "LSTM(3, 4, 2, dropout=0.5)(x(3, 2, 3))[0]",
    "TransformerEncoderLayer(4, 2, 8)(x(3, 2, 4))",
    "F.cross_entropy(x(4, 5), ids(5, 4), torch.rand(5), ignore_index=0)",
]
# `v` is another float at each step.
VARYING = [
    *(f"F.{name}(x(2, 3, 4, 2), v)" for name in ("dropout", "dropout2d", "dropout3d")),
    "F.dropout1d(x(2, 3, 4), v)",
    *(f"F.{name}(x(4, 5), v, True)" for name in ("alpha_dropout", "feature_alpha_dropout")),
    *(f"F.{name}(wide(), v)" for name in ("leaky_relu", "leaky_relu_", "elu", "celu", "softplus")),
    *(f"F.{name}(wide(), v)" for name in ("hardshrink", "softshrink")),
    *(f"F.{name}(wide(), -v, v)" for name in ("hardtanh", "threshold")),
    "F.gumbel_softmax(x(4, 5), v, hard=True)",
    "F.smooth_l1_loss(x(9), x(9), beta=v)",
    "F.huber_loss(x(9), x(9), delta=v)",
    "F.cross_entropy(x(4, 5), ids(5, 4), label_smoothing=v)",
    "F.margin_ranking_loss(x(9), x(9), signs(9), v)",
    "F.hinge_embedding_loss(x(9), signs(9), v)",
    "F.cosine_embedding_loss(x(9, 2), x(9, 2), signs(9), v)",
    "F.batch_norm(x(4, 2), (mean := torch.zeros(2)), torch.ones(2), None, None, True, v) + mean",
    "torch.addmm(x(2, 2), x(2, 3), x(3, 2), beta=v, alpha=1 - v)",
    "torch.addmv(x(2), x(2, 3), x(3), beta=v, alpha=1 - v)",
    "torch.addr(x(2, 3), x(2), x(3), beta=v, alpha=1 - v)",
    "torch.baddbmm(x(2, 2), x(2, 2, 3), x(2, 3, 2), beta=v, alpha=1 - v)",
    "torch.addbmm(x(2, 2), x(2, 2, 3), x(2, 3, 2), beta=v, alpha=1 - v)",
    "torch.empty(9).uniform_(-v, v)",
    "torch.empty(9).normal_(-v, v)",
    "torch.empty(9).exponential_(v)",
    "torch.empty(9).bernoulli_(v)",
    "torch.bernoulli(torch.empty(9), v)",
    "torch.normal(torch.rand(9), v)",
]
FLOATS = [0.1, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7]


@pytest.fixture(autouse=True)
def recording_at_the_second_call():
    reset_cache(sightings=2)
    yield
    reset_cache()


def step(line, v):
    leaves = []
    output = eval(line, namespace(trepl, leaves) | {"v": v})
    backward(trepl, output)
    return output, [each.grad for each in leaves]


def assert_replayed_as_defined(program):
    trepl.manual_seed(0)
    actual = program()
    trepl.manual_seed(0)
    with replay.suspended():
        expected = program()
    assert_same(actual, to_torch(expected), exact=True)


def definitions_run(call):
    """The operations that ran in Python, and `_propagate` if a backward pass did."""
    names = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_name in ("operation", "_propagate"):
            names.add(frame.f_locals.get("name", frame.f_code.co_name))

    outer = sys.getprofile()
    sys.setprofile(note)
    try:
        call()
    finally:
        sys.setprofile(outer)
    return names


@pytest.mark.parametrize("line", lines("layers.txt"))
def test_a_replayed_layer_gives_the_same_bits(line):
    layer, arguments = line.removeprefix("*").split(" | ")

    def program():
        leaves, outputs = [], []
        names = namespace(trepl, leaves)
        module = eval(layer, names)
        for _ in range(4):
            args, kwargs = eval(f"call({arguments})", names)
            outputs.append(module(*args, **kwargs))
            backward(trepl, outputs[-1])
        return outputs, [each.grad for each in (*leaves, *module.parameters())]

    assert_replayed_as_defined(program)


@pytest.mark.parametrize("line", VARYING)
def test_a_float_may_change_from_step_to_step(line):
    edges = [] if any(name in line for name in ("celu", "huber", "exponential")) else [0.0]
    assert_replayed_as_defined(lambda: [step(line, v) for v in (*FLOATS, *edges, 1.0, 0.25)])


@pytest.mark.parametrize("line", STEADY + VARYING)
def test_a_step_runs_no_definition_in_the_end(line):
    trepl.manual_seed(0)
    for v in FLOATS:
        step(line, v)
    on_live_state = {"backward", "grad", "requires_grad", "requires_grad_"}
    assert definitions_run(lambda: step(line, 0.8)) <= on_live_state


def test_replayed_clipping_scales_only_large_gradients():
    def program():
        results = []
        for scale in (5, 0.01, 3, 0.02, 4, 0.03):
            parameters = [trepl.zeros(size, requires_grad=True) for size in (2, 3)]
            for each in parameters:
                each.grad = trepl.randn_like(each) * scale
            total = trepl.nn.utils.clip_grad_norm_(parameters, 1.0)
            results.append((total, [each.grad for each in parameters]))
        return results

    assert_replayed_as_defined(program)
