"""The cells of recurrent networks, and their loop over a sequence.

A step takes `input_gates`, W_ih x + b_ih, which a layer computes for all time steps at once,
and `hidden_gates`, W_hh h + b_hh.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from trepl.core import replay
from trepl.engine.autograd.graph import (
    Gradient,
    Gradients,
    MultiOutputDerivative,
    describe_derivative,
)
from trepl.engine.autograd.recording import edge_of, tracked
from trepl.engine.functions import cat
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.torch_function import overridable
from trepl.torch.nn.functional.linear import linear

State = tuple[Tensor, ...]


def _tanh_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    return ((input_gates + hidden_gates).tanh(),)


def _relu_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    return ((input_gates + hidden_gates).relu(),)


class _CellDerivative(MultiOutputDerivative):
    """A whole cell as one node, with one function for all its inputs' gradients.

    That function works the gates out again. So little is saved, and it can be differentiated.
    """

    __slots__ = ()

    def backward(self, grads: Gradients, wanted: Sequence[bool]) -> Gradients:
        gradients = next(filter(None, self._gradients))
        return gradients(self._incoming(grads), *map(self._value, self._names))  # type: ignore[no-any-return]


describe_derivative(_CellDerivative)


def _record_cell(name: str, state: State, gradients: Gradient, **inputs: Tensor) -> State:
    if tracked(*inputs.values()):
        edges = [*map(edge_of, inputs.values())]
        _CellDerivative(name, edges, [gradients] * len(edges), state, inputs)
    return state


def _lstm_gates(gates: Tensor, previous: Tensor) -> State:
    """The three gates, the candidate, and the new cell."""
    i, f, g, o = gates.chunk(4, -1)
    input_gate, forget_gate, candidate = i.sigmoid(), f.sigmoid(), g.tanh()
    cell = forget_gate * previous + input_gate * candidate
    return input_gate, forget_gate, o.sigmoid(), candidate, cell


def _lstm_gradients(grads: State, gates: Tensor, previous: Tensor) -> State:
    input_gate, forget_gate, output_gate, candidate, cell = _lstm_gates(gates, previous)
    squashed = cell.tanh()
    grad_squashed = grads[0] * output_gate
    grad_cell = grads[1] + grad_squashed * (1 - squashed * squashed)
    grad_candidate, grad_previous = grad_cell * input_gate, grad_cell * forget_gate
    grad_gates = [
        grad_candidate * candidate * (1 - input_gate),
        grad_previous * previous * (1 - forget_gate),
        grad_candidate * (1 - candidate * candidate),
        grad_squashed * squashed * (1 - output_gate),
    ]
    return cat(grad_gates, -1), grad_previous


def _lstm_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    gates, previous = input_gates + hidden_gates, state[1]
    _, _, output_gate, _, cell = _lstm_gates(gates.detach(), previous.detach())
    state = output_gate * cell.tanh(), cell
    return _record_cell("lstm_cell", state, _lstm_gradients, gates=gates, previous=previous)


def _gru_gates(input_gates: Tensor, hidden_gates: Tensor) -> State:
    """The two gates, the candidate, and the state's term of the candidate."""
    size = input_gates.size(-1) // 3
    input_rz, input_n = input_gates.split([2 * size, size], -1)
    hidden_rz, hidden_n = hidden_gates.split([2 * size, size], -1)
    reset, update = (input_rz + hidden_rz).sigmoid().chunk(2, -1)
    return reset, update, (input_n + reset * hidden_n).tanh(), hidden_n


def _gru_gradients(
    grads: State, input_gates: Tensor, hidden_gates: Tensor, previous: Tensor
) -> State:
    reset, update, candidate, hidden_n = _gru_gates(input_gates, hidden_gates)
    grad_previous, grad_candidate = grads[0] * update, grads[0] * (1 - update)
    grad_input_n = grad_candidate * (1 - candidate * candidate)
    grad_hidden_n = grad_input_n * reset
    grad_rz = (
        grad_hidden_n * hidden_n * (1 - reset),
        grad_candidate * (previous - candidate) * update,
    )
    return cat([*grad_rz, grad_input_n], -1), cat([*grad_rz, grad_hidden_n], -1), grad_previous


def _gru_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    saved = {"input_gates": input_gates, "hidden_gates": hidden_gates, "previous": state[0]}
    _, update, candidate, _ = _gru_gates(input_gates.detach(), hidden_gates.detach())
    hidden = candidate + update * (state[0].detach() - candidate)
    return _record_cell("gru_cell", (hidden,), _gru_gradients, **saved)


_STEPS = {"RNN_TANH": _tanh_step, "RNN_RELU": _relu_step, "LSTM": _lstm_step, "GRU": _gru_step}
GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "LSTM": 4, "GRU": 3}


class Weights(NamedTuple):
    """The parameters of one direction of one layer, under PyTorch's names."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None


@replay.door
def _step(mode: str, weights: Weights, input_gates: Tensor, state: State) -> State:
    state = _STEPS[mode](input_gates, linear(state[0], weights.weight_hh, weights.bias_hh), state)
    return state if weights.weight_hr is None else (linear(state[0], weights.weight_hr), state[1])


@overridable
def run_cell(mode: str, weights: Weights, input: Tensor, state: State) -> State:
    return _step(mode, weights, linear(input, weights.weight_ih, weights.bias_ih), state)


@overridable
def run_layer(
    mode: str, weights: Weights, rows: Tensor, batch_sizes: list[int], state: State, reverse: bool
) -> tuple[Tensor, State]:
    """The outputs for packed rows, and the last states. Inactive sequences keep their state."""
    steps = linear(rows, weights.weight_ih, weights.bias_ih).split(batch_sizes)
    outputs = []
    for input_gates in reversed(steps) if reverse else steps:
        active = len(input_gates)
        if active == batch_sizes[0]:
            state = new_state = _step(mode, weights, input_gates, state)
        else:
            new_state = _step(mode, weights, input_gates, tuple(each[:active] for each in state))
            state = tuple(
                cat([new, old[active:]]) for new, old in zip(new_state, state, strict=True)
            )
        outputs.append(new_state[0])
    return cat(outputs[::-1] if reverse else outputs), state
