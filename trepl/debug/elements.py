"""Elements on the host, and how the modes' messages name them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.core.view import View
from trepl.engine.tensor import primitives


def host_values(view: View) -> Array:
    """The elements, in a dtype that all of NumPy's functions take."""
    array = primitives.to_host(view)
    return array.astype(np.float32) if view.dtype in dtypes.ML_DTYPES else array


def first_true(mask: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(mask), mask.shape)))


def element_text(index: Sequence[int]) -> str:
    return f"element {list(index)}" if index else "the one element"


def number_text(value: Any) -> str:
    """The shortest digits that tell it from its neighbours in its own dtype."""
    return str(value).removesuffix(".0")


def others_text(count: int) -> str:
    return f", and {count - 1} more" if count > 1 else ""
