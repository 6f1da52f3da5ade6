"""Iterating over tensors' elements, for `apply`, `map` and `map2`."""

from collections.abc import Generator
from typing import Any

from trepl.cpu.arrays import array_of
from trepl.engine.dispatch import writes
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.parameters import element
from trepl.lua.api.types import described, type_of
from trepl.lua.errors import ArgError

Cursor = Generator[Any, Any, None]


def _iterate(tensor: Tensor, others: tuple[Tensor, ...]) -> Cursor:
    """Yields the elements at each index, and is sent the new value or None.

    On the CPU it works on the memory itself, since the function may look at the tensor.
    """
    on_host = tensor.cpu()
    target = array_of(writes.begin_write(on_host))
    reads = [target.item, *(array_of(each.cpu()._view).item for each in others)]
    read, flat, dtype = reads[0], target.flat, tensor.dtype
    yield None
    for index in range(target.size):
        value = yield tuple([each(index) for each in reads]) if others else read(index)
        if value is not None:
            flat[index] = element(value, dtype)
    if on_host is not tensor:
        tensor.copy_(on_host)
    yield None


def start(tensor: Tensor, *others: Any) -> Cursor:
    for other in others:
        if not isinstance(other, Tensor) or type_of(other) is not type_of(tensor):
            raise ArgError(f"expected a {type_of(tensor).name}: got {described(other)}")
        memory.reshape_like(tensor, other)
    cursor = _iterate(tensor, others)
    next(cursor)
    return cursor


def step(cursor: Cursor, value: Any = None) -> Any:
    return cursor.send(value)
