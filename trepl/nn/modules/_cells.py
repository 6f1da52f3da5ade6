"""Single steps of recurrent networks."""

from __future__ import annotations

import math
from typing import Any

from trepl.core.dtypes import dtype as DType
from trepl.core.errors import TensorTypeError
from trepl.engine import checks
from trepl.engine.backends import DeviceLike
from trepl.engine.describe import culprits, size_text
from trepl.engine.exchange.foreign import adopt
from trepl.engine.functions import empty
from trepl.engine.tensor import Tensor
from trepl.nn import functional as F
from trepl.nn import init
from trepl.nn.functional.recurrence import GATES, State, Weights, advance
from trepl.nn.modules._layers import as_tensor, blamed, changed_settings, parameter_if
from trepl.nn.modules.module import Module
from trepl.nn.parameter import Parameter

NONLINEARITIES = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


def reset_recurrent(module: Module) -> None:
    bound = 1 / math.sqrt(module.hidden_size) if module.hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)


def check_features(input: Tensor, ranks: tuple[int, ...], input_size: int) -> None:
    checks.require_rank(ranks, input=input)
    if input.size(-1) != input_size:
        raise checks.size_mismatch(f"expected {input_size} features", input=input)


def first_state(input: Tensor, hx: Any, sizes: list[tuple[int, ...]]) -> State:
    """`hx` as a tuple of tensors of these sizes; zeros if it is None."""
    if hx is None:
        return tuple(input.new_zeros(size) for size in sizes)
    if len(sizes) == 1:
        named = {"hx": adopt(hx)}
    elif isinstance(hx, tuple | list) and len(hx) == 2:
        named = {"hx[0]": adopt(hx[0]), "hx[1]": adopt(hx[1])}
    else:
        raise TensorTypeError(f"expected a pair (h, c): {culprits(hx=hx)}")
    for (name, each), size in zip(named.items(), sizes, strict=True):
        if not isinstance(each, Tensor):
            raise TensorTypeError(f"expected a tensor: {culprits(**{name: each})}")
        if each.shape != size:
            rule = f"expected a state of size {size_text(size)}"
            raise checks.size_mismatch(rule, input=input, **{name: each})
    checks.same_device(input=input, **named)
    return tuple(named.values())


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
        with blamed(self):
            self.weight_ih = Parameter(empty(width, input_size, device=device, dtype=dtype))
        self.weight_hh = Parameter(self.weight_ih.new_empty((width, hidden_size)))
        for name in ("bias_ih", "bias_hh"):
            self.register_parameter(name, parameter_if(bias, self.weight_ih.new_empty(width)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_recurrent(self)

    def _advance(self, mode: str, input: Tensor, hx: Any) -> State:
        input = as_tensor(self, input=input)
        weights = Weights(self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        with blamed(self):
            check_features(input, (1, 2), self.input_size)
            size = (*input.shape[:-1], self.hidden_size)
            state = first_state(input, hx, [size] * (2 if mode == "LSTM" else 1))
            driven = F.linear(input, weights.weight_ih, weights.bias_ih)
            return advance(mode, weights, driven, state)

    def extra_repr(self) -> str:
        return ", ".join(
            [f"{self.input_size}, {self.hidden_size}", *changed_settings(self, bias=True)]
        )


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
        with blamed(self):
            checks.one_of(NONLINEARITIES, nonlinearity=nonlinearity)
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._advance(NONLINEARITIES[self.nonlinearity], input, hx)[0]

    def extra_repr(self) -> str:
        return ", ".join([super().extra_repr(), *changed_settings(self, nonlinearity="tanh")])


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
        return self._advance("LSTM", input, hx)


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
        return self._advance("GRU", input, hx)[0]
