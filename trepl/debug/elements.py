"""What the modes read of a tensor, and how their messages name its elements.

The generic functions are for trepl's views. `pytorch/tensors.py` adds PyTorch's tensors to each.
"""

from collections.abc import Hashable, Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from trepl.core import dtypes, pytree
from trepl.core.arrays import Array
from trepl.core.codegen.formula import Formula
from trepl.core.view import View
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import describe

Operand = Any  # A View, or a dense tensor of PyTorch's.

FINITE = np.float32(0)
"""Stands for values that were all finite, and were not kept."""

_SCALARS = frozenset((int, float, bool, str, type(None)))
_NOT_FINITE = Formula(
    "not_finite",
    lambda a: ~np.isfinite(a),
    "(a != a) | (a == FLOAT_INFINITY) | (a == -FLOAT_INFINITY)",
    predicate=True,
)


@singledispatch
def as_operand(value: object) -> Operand | None:
    if isinstance(value, Tensor):
        return value._view
    return value if isinstance(value, View) else None


def operands_in(value: object) -> list[Operand]:
    """The tensors in nested lists, tuples and dicts."""
    found: list[Operand] = []
    for each in value if isinstance(value, list | tuple) else (value,):
        if type(each) in _SCALARS:
            continue
        if type(each) in (list, tuple):
            found += operands_in(each)
        elif (operand := as_operand(each)) is not None:
            found.append(operand)
        else:
            leaves = map(as_operand, pytree.tree_leaves(each))
            found += [leaf for leaf in leaves if leaf is not None]
    return found


@singledispatch
def storage_of(view: Operand) -> Hashable:
    return view.storage  # type: ignore[no-any-return]


@singledispatch
def dtype_of(view: Operand) -> dtypes.dtype | None:
    """None for one that trepl lacks."""
    return view.dtype  # type: ignore[no-any-return]


@singledispatch
def device_of(view: Operand) -> tuple[str, bool]:
    """Its name, and whether it is emulated."""
    return str(view.storage.backend.device), view.storage.backend.emulated


@singledispatch
def describe_operand(view: Operand) -> str:
    return describe(wrap(view))


@singledispatch
def host_values(view: Operand) -> Array:
    """The elements, in a dtype that all of NumPy's functions take."""
    array = primitives.to_host(view)
    return array.astype(np.float32) if view.dtype in dtypes.ML_DTYPES else array


@singledispatch
def has_non_finite(view: Operand) -> bool:
    return bool(view.dtype.is_floating_point) and primitives.holds_anywhere(
        _NOT_FINITE, dtypes.arithmetic_type(view.dtype), view
    )


@singledispatch
def saved_values(view: Operand) -> Any:
    """A copy that broadcasts to it, or FINITE."""
    return primitives.cloned(primitives.unexpanded(view))


def first_true(mask: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(mask), mask.shape)))


def element_text(index: Sequence[int]) -> str:
    return f"element {list(index)}" if index else "the one element"


def number_text(value: Any) -> str:
    """The shortest digits that tell it from its neighbours in its own dtype."""
    return str(value).removesuffix(".0")


def others_text(count: int) -> str:
    return f", and {count - 1} more" if count > 1 else ""
