"""The steps of recurrent networks, and their run along a sequence.

A step takes `driven`, the input's share of the gates, which a layer computes for all steps at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from trepl.engine.functions import cat
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.linear import linear

State = tuple[Tensor, ...]
Step = Callable[[Tensor, Tensor, State], State]


def _tanh_step(driven: Tensor, recurrent: Tensor, state: State) -> State:
    return ((driven + recurrent).tanh(),)


def _relu_step(driven: Tensor, recurrent: Tensor, state: State) -> State:
    return ((driven + recurrent).relu(),)


def _lstm_step(driven: Tensor, recurrent: Tensor, state: State) -> State:
    admit, keep, candidate, reveal = (driven + recurrent).chunk(4, -1)
    cell = keep.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return reveal.sigmoid() * cell.tanh(), cell


def _gru_step(driven: Tensor, recurrent: Tensor, state: State) -> State:
    sizes = [2 * state[0].size(-1), state[0].size(-1)]
    (gates, fresh), (own_gates, recalled) = driven.split(sizes, -1), recurrent.split(sizes, -1)
    reset, keep = (gates + own_gates).sigmoid().chunk(2, -1)
    candidate = (fresh + reset * recalled).tanh()
    return (candidate + keep * (state[0] - candidate),)


STEPS: dict[str, Step] = {
    "RNN_TANH": _tanh_step,
    "RNN_RELU": _relu_step,
    "LSTM": _lstm_step,
    "GRU": _gru_step,
}
GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "LSTM": 4, "GRU": 3}


class Weights(NamedTuple):
    """The parameters of one direction of one layer, under PyTorch's names."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None


def advance(mode: str, weights: Weights, driven: Tensor, state: State) -> State:
    state = STEPS[mode](driven, linear(state[0], weights.weight_hh, weights.bias_hh), state)
    return state if weights.weight_hr is None else (linear(state[0], weights.weight_hr), state[1])


def sweep(
    mode: str, weights: Weights, rows: Tensor, batch_sizes: list[int], state: State, reverse: bool
) -> tuple[Tensor, State]:
    """The outputs for packed rows, and each sequence's last state. Those not under way wait."""
    steps = linear(rows, weights.weight_ih, weights.bias_ih).split(batch_sizes)
    outputs = []
    for driven in reversed(steps) if reverse else steps:
        active = len(driven)
        if active == batch_sizes[0]:
            state = news = advance(mode, weights, driven, state)
        else:
            news = advance(mode, weights, driven, tuple(each[:active] for each in state))
            state = tuple(cat([new, old[active:]]) for new, old in zip(news, state, strict=True))
        outputs.append(news[0])
    return cat(outputs[::-1] if reverse else outputs), state
