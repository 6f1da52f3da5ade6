"""The cells of recurrent networks, and their loop over a sequence.

A step takes `input_gates`, W_ih x + b_ih, which a layer computes for all time steps at once,
and `hidden_gates`, W_hh h + b_hh.
"""

from __future__ import annotations

from typing import NamedTuple

from trepl.core import replay
from trepl.engine.functions import cat
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.linear import linear

State = tuple[Tensor, ...]


def _tanh_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    return ((input_gates + hidden_gates).tanh(),)


def _relu_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    return ((input_gates + hidden_gates).relu(),)


def _lstm_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    input_gate, forget_gate, candidate, output_gate = (input_gates + hidden_gates).chunk(4, -1)
    cell = forget_gate.sigmoid() * state[1] + input_gate.sigmoid() * candidate.tanh()
    return output_gate.sigmoid() * cell.tanh(), cell


def _gru_step(input_gates: Tensor, hidden_gates: Tensor, state: State) -> State:
    sizes = [2 * state[0].size(-1), state[0].size(-1)]
    input_rz, input_n = input_gates.split(sizes, -1)
    hidden_rz, hidden_n = hidden_gates.split(sizes, -1)
    reset, update = (input_rz + hidden_rz).sigmoid().chunk(2, -1)
    candidate = (input_n + reset * hidden_n).tanh()
    return (candidate + update * (state[0] - candidate),)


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
def run_cell(mode: str, weights: Weights, input_gates: Tensor, state: State) -> State:
    state = _STEPS[mode](input_gates, linear(state[0], weights.weight_hh, weights.bias_hh), state)
    return state if weights.weight_hr is None else (linear(state[0], weights.weight_hr), state[1])


def run_layer(
    mode: str, weights: Weights, rows: Tensor, batch_sizes: list[int], state: State, reverse: bool
) -> tuple[Tensor, State]:
    """The outputs for packed rows, and the last states. Inactive sequences keep their state."""
    steps = linear(rows, weights.weight_ih, weights.bias_ih).split(batch_sizes)
    outputs = []
    for input_gates in reversed(steps) if reverse else steps:
        active = len(input_gates)
        if active == batch_sizes[0]:
            state = new_state = run_cell(mode, weights, input_gates, state)
        else:
            new_state = run_cell(mode, weights, input_gates, tuple(each[:active] for each in state))
            state = tuple(
                cat([new, old[active:]]) for new, old in zip(new_state, state, strict=True)
            )
        outputs.append(new_state[0])
    return cat(outputs[::-1] if reverse else outputs), state
