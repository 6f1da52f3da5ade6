"""A tensor as a Python value: `item`, `tolist`, `bool`, `float`, `len`, `iter` and `repr`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import numpy as np

from trepl.core import dtypes, replay
from trepl.core.errors import SizeError, TensorError, TensorTypeError
from trepl.core.process.low_memory import require_memory
from trepl.core.view import read_element
from trepl.engine.dispatch.registry import Replay, method, op
from trepl.engine.printing import text
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.meta import no_values
from trepl.engine.tensor.torch_function import is_overriding


@method(replay=Replay.NEVER)
def tolist(input: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    if input.is_meta:  # Or a huge one would be said not to fit in memory.
        raise no_values()
    require_memory(prod(filter(None, input._view.shape)) * (32 if input.is_floating_point() else 8))
    array = primitives.to_host(input._view)
    return (array.astype(np.float32) if input.dtype in dtypes.ML_DTYPES else array).tolist()


@method(replay=Replay.QUERY)
def item(input: Tensor) -> Any:
    """The one element, as a Python number."""
    view = input._view
    if view.numel != 1:
        raise SizeError(f"only a tensor of one element is a number: {arg_text(input=input)}")
    return read_element(view)


@op(replay=Replay.QUERY)
def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""
    if input._view.numel != 1:
        rule = "the truth of a tensor is ambiguous unless it has one element; use any() or all()"
        raise SizeError(f"{rule}: {arg_text(input=input)}")
    return bool(input.item())


@method(replay=Replay.QUERY)
def __bool__(input: Tensor) -> bool:
    """See `is_nonzero`."""
    return is_nonzero(input)


@method(replay=Replay.QUERY)
def __int__(input: Tensor) -> int:
    """The one element, truncated."""
    return replay.apply(int, input.item())  # type: ignore[no-any-return]


@method(replay=Replay.QUERY)
def __float__(input: Tensor) -> float:
    """The one element."""
    return replay.apply(float, input.item())  # type: ignore[no-any-return]


@method(replay=Replay.QUERY)
def __index__(input: Tensor) -> int:
    """The one element of an integer tensor."""
    if input.is_floating_point() or input._view.numel != 1:
        raise TensorTypeError(f"only one integer can serve as an index: {arg_text(input=input)}")
    return replay.apply(int, input.item())  # type: ignore[no-any-return]


@method(replay=Replay.QUERY)
def __len__(input: Tensor) -> int:
    """The size of the first dimension."""
    if not input._view.shape:
        raise TensorTypeError(f"a 0-d tensor has no length and no items: {arg_text(input=input)}")
    return input._view.shape[0]


@method(replay=Replay.NEVER)
def __iter__(input: Tensor) -> Iterator[Tensor]:
    """The slices along the first dimension."""
    rows = range(len(input))
    if is_overriding(type(input)) or input.requires_grad:
        return iter(input.unbind())
    return (input[row] for row in rows)


@method()
def __reversed__(input: Tensor) -> Tensor:
    """A copy with the first dimension reversed."""
    return input.flip(0)


@method(replay=Replay.QUERY)
def __contains__(input: Tensor, element: Any) -> bool:
    """Whether any element equals `element`."""
    return bool(input.eq(element).any())


@method(replay=Replay.NEVER)
def __repr__(input: Tensor) -> str:
    """The values, then the type and size. A subclass puts its name round them."""
    shown = text.tensor_text(input)
    return f"{type(input).__name__}(\n{shown})" if is_overriding(type(input)) else shown


@method(replay=Replay.NEVER)
def __str__(input: Tensor) -> str:
    """As `repr`, but a 0-d tensor is the bare number."""
    return repr(input) if input._view.shape or input.is_meta else text.bare_number(input)


@method(replay=Replay.NEVER)
def __format__(input: Tensor, format_spec: str) -> str:
    """A 0-d tensor takes the formats of its number."""
    if not format_spec:
        return str(input)
    if input._view.shape:
        raise TensorTypeError(f"only a 0-d tensor takes a format: {arg_text(input=input)}")
    return str(input) if input.is_meta else format(input.item(), format_spec)


@method(replay=Replay.NEVER)
def apply_(input: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Replace each element by what a Python function gives for it."""
    if input.requires_grad:
        raise TensorError(f"the tensor requires grad; call detach() first: {arg_text(input=input)}")
    results = [callable(value) for value in input.flatten().tolist()]
    return input.copy_(input.new_tensor(results).view(input.shape))
