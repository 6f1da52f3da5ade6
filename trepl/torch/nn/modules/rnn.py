"""Recurrent layers and their cells."""

from __future__ import annotations

import math
import warnings
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError
from trepl.engine.functions import cat, empty, stack
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.describe import arg_text, size_text
from trepl.torch.nn import functional as F
from trepl.torch.nn import init
from trepl.torch.nn.functional.dropout import check_probability
from trepl.torch.nn.functional.rnn import GATES, State, Weights, run_cell, run_layer
from trepl.torch.nn.modules.module import Module
from trepl.torch.nn.modules.utils import as_tensor, layer_errors, non_default_attrs, parameter_if
from trepl.torch.nn.parameter import Parameter
from trepl.torch.nn.utils.rnn import PackedSequence

_NONLINEARITIES = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


def _reset_uniform(module: Module) -> None:
    bound = 1 / math.sqrt(module.hidden_size) if module.hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)


def _check_input(input: Tensor, ranks: tuple[int, ...], input_size: int) -> None:
    checks.require_rank(ranks, input=input)
    if input.size(-1) != input_size:
        raise checks.size_mismatch(f"expected {input_size} features", input=input)


def _check_or_zero_state(input: Tensor, hx: Any, sizes: list[tuple[int, ...]]) -> State:
    """`hx` as a tuple of tensors of these sizes; zeros if it is None."""
    if hx is None:
        return tuple(input.new_zeros(size) for size in sizes)
    if len(sizes) == 1:
        named = {"hx": hx}
    elif isinstance(hx, tuple | list) and len(hx) == 2:
        named = {"hx[0]": hx[0], "hx[1]": hx[1]}
    else:
        raise TensorTypeError(f"expected a pair (h, c): {arg_text(hx=hx)}")
    for (name, each), size in zip(named.items(), sizes, strict=True):
        if not isinstance(each, Tensor):
            raise TensorTypeError(f"expected a tensor: {arg_text(**{name: each})}")
        if each.shape != size:
            rule = f"expected a state of size {size_text(size)}"
            raise checks.size_mismatch(rule, input=input, **{name: each})
    checks.same_device(input=input, **named)
    return tuple(named.values())


def _permute_hidden(state: State, order: Tensor | None) -> State:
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
        with layer_errors(self):
            self._check_arguments()
            checks.require(not isinstance(dropout, bool), "expected a probability", dropout=dropout)
        if dropout and num_layers == 1:
            warnings.warn(
                "dropout acts between layers, so with num_layers=1 it does nothing", stacklevel=3
            )
        width, output_size = GATES[mode] * hidden_size, proj_size or hidden_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            layer_input_size = output_size * self._directions if layer else input_size
            sizes = {"weight_ih": [width, layer_input_size], "weight_hh": [width, output_size]}
            sizes |= {"bias_ih": [width], "bias_hh": [width]} if bias else {}
            sizes |= {"weight_hr": [proj_size, hidden_size]} if proj_size else {}
            for suffix in ("", "_reverse")[: self._directions]:
                names = [f"{kind}_l{layer}{suffix}" for kind in sizes]
                self._all_weights.append(names)
                for name, size in zip(names, sizes.values(), strict=True):
                    setattr(self, name, Parameter(empty(size, device=device, dtype=dtype)))
        self.reset_parameters()

    def _check_arguments(self) -> None:
        checks.one_of(GATES, mode=self.mode)
        checks.require_flags(bias=self.bias, batch_first=self.batch_first)
        check_probability(dropout=self.dropout)
        for name in ("input_size", "hidden_size", "num_layers"):
            count = checks.integer(getattr(self, name), name)
            checks.require(count > 0, "expected 1 or more", **{name: count})
        proj_size, hidden_size = self.proj_size, self.hidden_size
        rule = "only an LSTM has projections"
        checks.require(not proj_size or self.mode == "LSTM", rule, proj_size=proj_size)
        rule = "a projection must be smaller than the state"
        checks.require(
            0 <= proj_size < hidden_size, rule, proj_size=proj_size, hidden_size=hidden_size
        )

    @property
    def _directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The parameters of each direction of each layer."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def reset_parameters(self) -> None:
        _reset_uniform(self)

    def flatten_parameters(self) -> None:
        """Does nothing: the weights need not be contiguous in trepl."""

    def _initial_state(self, input: Tensor, hx: Any, *batch: int) -> State:
        widths = [self.proj_size or self.hidden_size] + [self.hidden_size] * (self.mode == "LSTM")
        sizes = [(len(self._all_weights), *batch, width) for width in widths]
        return _check_or_zero_state(input, hx, sizes)

    def _run_layers(
        self, rows: Tensor, batch_sizes: list[int], state: State
    ) -> tuple[Tensor, State]:
        final_states: list[State] = []
        for layer in range(self.num_layers):
            rows = F.dropout(rows, self.dropout, self.training) if layer else rows
            outputs = []
            for reverse in (False, True)[: self._directions]:
                names = self._all_weights[len(final_states)]
                weights = Weights(
                    **{name.partition("_l")[0]: getattr(self, name) for name in names}
                )
                initial = tuple(each[len(final_states)] for each in state)
                output, final = run_layer(self.mode, weights, rows, batch_sizes, initial, reverse)
                outputs.append(output)
                final_states.append(final)
            rows = cat(outputs, 1) if self.bidirectional else output
        return rows, tuple(stack(parts) for parts in zip(*final_states, strict=True))

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, State]:
        _check_input(input.data, (2,), self.input_size)
        batch_sizes = input.batch_sizes.tolist()
        state = self._initial_state(input.data, hx, batch_sizes[0])
        state = _permute_hidden(state, input.sorted_indices)
        rows, state = self._run_layers(input.data, batch_sizes, state)
        return input._replace(data=rows), _permute_hidden(state, input.unsorted_indices)

    def _run_padded(self, input: Tensor, hx: Any) -> tuple[Tensor, State]:
        input = as_tensor(self, input=input)
        _check_input(input, (2, 3), self.input_size)
        batch_first = self.batch_first and input.ndim == 3
        steps = input.transpose(0, 1) if batch_first else input
        checks.require_size(len(steps), "the sequences are empty", input=input)
        state = self._initial_state(input, hx, *steps.shape[1:-1])
        if input.ndim == 2:
            state = tuple(each.unsqueeze(1) for each in state)
            output, state = self._run_layers(steps, [1] * len(steps), state)
            return output, tuple(each.squeeze(1) for each in state)
        rows, state = self._run_layers(steps.flatten(0, 1), [steps.size(1)] * len(steps), state)
        output = rows.unflatten(0, steps.shape[:2])
        return output.transpose(0, 1) if batch_first else output, state

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        with layer_errors(self):
            run: Any = self._run_packed if isinstance(input, PackedSequence) else self._run_padded
            output, state = run(input, hx)
        return output, state if self.mode == "LSTM" else state[0]

    def extra_repr(self) -> str:
        changed = non_default_attrs(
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
        with layer_errors(self):
            checks.one_of(_NONLINEARITIES, nonlinearity=nonlinearity)
        options = num_layers, bias, batch_first, dropout, bidirectional, 0, device, dtype
        super().__init__(_NONLINEARITIES[nonlinearity], input_size, hidden_size, *options)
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


class RNNCellBase(Module):
    """The parameters of a cell with `num_chunks` gates."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        width = num_chunks * hidden_size
        with layer_errors(self):
            self.weight_ih = Parameter(empty(width, input_size, device=device, dtype=dtype))
        self.weight_hh = Parameter(self.weight_ih.new_empty((width, hidden_size)))
        for name in ("bias_ih", "bias_hh"):
            self.register_parameter(name, parameter_if(bias, self.weight_ih.new_empty(width)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_uniform(self)

    def _step(self, mode: str, input: Tensor, hx: Any) -> State:
        input = as_tensor(self, input=input)
        weights = Weights(self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        with layer_errors(self):
            _check_input(input, (1, 2), self.input_size)
            size = (*input.shape[:-1], self.hidden_size)
            state = _check_or_zero_state(input, hx, [size] * (2 if mode == "LSTM" else 1))
            return run_cell(mode, weights, input, state)

    def extra_repr(self) -> str:
        changed = non_default_attrs(self, bias=True)
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class RNNCell(RNNCellBase):
    """One step of `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        with layer_errors(self):
            checks.one_of(_NONLINEARITIES, nonlinearity=nonlinearity)
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(_NONLINEARITIES[self.nonlinearity], input, hx)[0]

    def extra_repr(self) -> str:
        return ", ".join([super().extra_repr(), *non_default_attrs(self, nonlinearity="tanh")])


class LSTMCell(RNNCellBase):
    """One step of `LSTM`, from (h, c) to (h, c)."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES["LSTM"], device, dtype)

    def forward(self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> State:
        return self._step("LSTM", input, hx)


class GRUCell(RNNCellBase):
    """One step of `GRU`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES["GRU"], device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("GRU", input, hx)[0]
