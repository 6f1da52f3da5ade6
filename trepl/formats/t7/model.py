"""What a .t7 file holds, in neither Lua's terms nor Python's.

nil is None, a number is a float, a string is bytes and a tensor is a Tensor, of size 0 if it has no
dimension. All else is below. Objects are equal only to themselves, so sharing and cycles are kept.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from trepl.core import dtypes, view
from trepl.core.dtypes import dtype
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import type_name

NIL, NUMBER, STRING, TABLE, TORCH, BOOLEAN, OLDEST_FUNCTION, OLD_FUNCTION, FUNCTION = range(9)
# Starts the class of the object that stands for a value of Python's. Torch7's error quotes it.
ONLY_FOR_PYTHON = "only Python can load this file"

ELEMENTS = tuple(each for each in dtypes.ALL if each not in (dtypes.bool, dtypes.bfloat16))
TENSOR_CLASSES = {type_name(each, gpu): (each, gpu) for each in ELEMENTS for gpu in (False, True)}
STORAGE_CLASSES = {name.replace("Tensor", "Storage"): kind for name, kind in TENSOR_CLASSES.items()}


@dataclass(eq=False, repr=False, slots=True)
class Table:
    """Keys and values, in the file's order."""

    pairs: list[tuple[Value, Value]] = field(default_factory=list)


@dataclass(eq=False, repr=False, slots=True)
class Object:
    """An instance of a `torch.class`. Unless the class reads itself, `content` is a Table.

    For a class that writes itself, `content` is a function, which is given the Writer.
    """

    class_name: str
    version: int = 1
    content: Value | Callable[[Any], object] = None


@dataclass(eq=False, repr=False, slots=True)
class Function:
    """A Lua function, as bytecode that is never run. `tag` tells the layout of `upvalues`."""

    bytecode: bytes
    upvalues: Value = None
    tag: int = FUNCTION


@dataclass(frozen=True, slots=True)
class Storage:
    """A storage as a value of its own. Tensors may share its memory."""

    memory: view.Storage
    element: dtype


Value = None | bool | float | bytes | Tensor | Storage | Table | Object | Function

Result = TypeVar("Result")
Steps = Generator[Any, Any, Result]


def trampoline(steps: Steps[Result]) -> Result:
    """Recursion without the stack: where it would call itself, a generator yields another."""
    pending: list[Steps[Any]] = [steps]
    result: Any = None
    while pending:
        try:
            pending.append(pending[-1].send(result))
            result = None
        except StopIteration as finished:
            pending.pop()
            result = finished.value
    return result  # type: ignore[no-any-return]
