"""Recurrent layers."""

from __future__ import annotations

import warnings
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.engine import checks
from trepl.engine.backends import DeviceLike
from trepl.engine.functions import cat, empty, stack
from trepl.engine.tensor import Tensor
from trepl.nn import functional as F
from trepl.nn.functional.dropping import check_probability
from trepl.nn.functional.recurrence import GATES, State, Weights, sweep
from trepl.nn.modules._cells import (
    NONLINEARITIES,
    GRUCell,
    LSTMCell,
    RNNCell,
    RNNCellBase,
    check_features,
    first_state,
    reset_recurrent,
)
from trepl.nn.modules._layers import as_tensor, blamed, changed_settings
from trepl.nn.modules.module import Module
from trepl.nn.parameter import Parameter
from trepl.nn.utils.rnn import PackedSequence

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]


def _reordered(state: State, order: Tensor | None) -> State:
    return state if order is None else tuple(each.index_select(1, order) for each in state)


class RNNBase(Module):
    """Stacked recurrent layers over (length, batch, features), or a `PackedSequence`.

    A call returns the top layer's outputs and the last state, (layers * directions, batch, size).
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        self.dropout = float(dropout)
        with blamed(self):
            self._check_settings()
            checks.require(not isinstance(dropout, bool), "expected a probability", dropout=dropout)
        if dropout and num_layers == 1:
            warnings.warn(
                "dropout acts between layers, so with num_layers=1 it does nothing", stacklevel=3
            )
        width, output_size = GATES[mode] * hidden_size, proj_size or hidden_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            fed = output_size * self._directions if layer else input_size
            sizes = {"weight_ih": [width, fed], "weight_hh": [width, output_size]}
            sizes |= {"bias_ih": [width], "bias_hh": [width]} if bias else {}
            sizes |= {"weight_hr": [proj_size, hidden_size]} if proj_size else {}
            for suffix in ("", "_reverse")[: self._directions]:
                names = [f"{role}_l{layer}{suffix}" for role in sizes]
                self._all_weights.append(names)
                for name, size in zip(names, sizes.values(), strict=True):
                    setattr(self, name, Parameter(empty(size, device=device, dtype=dtype)))
        self.reset_parameters()

    def _check_settings(self) -> None:
        checks.one_of(GATES, mode=self.mode)
        checks.require_flags(bias=self.bias, batch_first=self.batch_first)
        check_probability(dropout=self.dropout)
        for name in ("input_size", "hidden_size", "num_layers"):
            count = checks.integer(getattr(self, name), name)
            checks.require(count > 0, "expected 1 or more", **{name: count})
        checks.require(
            not self.proj_size or self.mode == "LSTM",
            "only an LSTM has projections",
            proj_size=self.proj_size,
        )
        checks.require(
            0 <= self.proj_size < self.hidden_size,
            "a projection must be smaller than the state",
            proj_size=self.proj_size,
            hidden_size=self.hidden_size,
        )

    @property
    def _directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The parameters of each direction of each layer."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def reset_parameters(self) -> None:
        reset_recurrent(self)

    def flatten_parameters(self) -> None:
        """Does nothing: the weights need not lie together in trepl."""

    def _first_state(self, input: Tensor, hx: Any, *batch: int) -> State:
        widths = [self.proj_size or self.hidden_size] + [self.hidden_size] * (self.mode == "LSTM")
        return first_state(input, hx, [(len(self._all_weights), *batch, width) for width in widths])

    def _run_rows(self, rows: Tensor, batch_sizes: list[int], state: State) -> tuple[Tensor, State]:
        lasts: list[State] = []
        for layer in range(self.num_layers):
            rows = F.dropout(rows, self.dropout, self.training) if layer else rows
            outputs = []
            for reverse in (False, True)[: self._directions]:
                names = self._all_weights[len(lasts)]
                weights = Weights(
                    **{name.partition("_l")[0]: getattr(self, name) for name in names}
                )
                start = tuple(each[len(lasts)] for each in state)
                output, last = sweep(self.mode, weights, rows, batch_sizes, start, reverse)
                outputs.append(output)
                lasts.append(last)
            rows = cat(outputs, 1) if self.bidirectional else output
        return rows, tuple(stack(parts) for parts in zip(*lasts, strict=True))

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, State]:
        check_features(input.data, (2,), self.input_size)
        batch_sizes = input.batch_sizes.tolist()
        state = _reordered(self._first_state(input.data, hx, batch_sizes[0]), input.sorted_indices)
        rows, state = self._run_rows(input.data, batch_sizes, state)
        return input._replace(data=rows), _reordered(state, input.unsorted_indices)

    def _run_padded(self, input: Tensor, hx: Any) -> tuple[Tensor, State]:
        input = as_tensor(self, input=input)
        check_features(input, (2, 3), self.input_size)
        flips = self.batch_first and input.ndim == 3
        steps = input.transpose(0, 1) if flips else input
        checks.require_size(len(steps), "the sequences are empty", input=input)
        state = self._first_state(input, hx, *steps.shape[1:-1])
        if input.ndim == 2:
            output, state = self._run_rows(
                steps, [1] * len(steps), tuple(each.unsqueeze(1) for each in state)
            )
            return output, tuple(each.squeeze(1) for each in state)
        rows, state = self._run_rows(steps.flatten(0, 1), [steps.size(1)] * len(steps), state)
        output = rows.unflatten(0, steps.shape[:2])
        return output.transpose(0, 1) if flips else output, state

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        with blamed(self):
            run: Any = self._run_packed if isinstance(input, PackedSequence) else self._run_padded
            output, state = run(input, hx)
        return output, state if self.mode == "LSTM" else state[0]

    def extra_repr(self) -> str:
        changed = changed_settings(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class RNN(RNNBase):
    """Elman's network: h = tanh(W x + U h + b), or relu. See `RNNBase`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        with blamed(self):
            checks.one_of(NONLINEARITIES, nonlinearity=nonlinearity)
        options = num_layers, bias, batch_first, dropout, bidirectional, 0, device, dtype
        super().__init__(NONLINEARITIES[nonlinearity], input_size, hidden_size, *options)
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    """Long short-term memory, whose state is a pair (h, c). See `RNNBase`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = num_layers, bias, batch_first, dropout, bidirectional, proj_size, device, dtype
        super().__init__("LSTM", input_size, hidden_size, *options)


class GRU(RNNBase):
    """Gated recurrent units. See `RNNBase`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        options = num_layers, bias, batch_first, dropout, bidirectional, 0, device, dtype
        super().__init__("GRU", input_size, hidden_size, *options)
