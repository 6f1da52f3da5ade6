"""A statement as the body of a loop, so that no wrapper's time is counted with it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

Loop = Callable[[Iterable[Any]], Any]
_TEMPLATE = """
def loop(values, {operands}):
    result = ()
    for {targets} in values:
        {statement}
    return result
"""


def names_in(statement: str) -> tuple[str, ...]:
    return compile(statement, statement, "exec").co_names


def loop_over(targets: str, statement: str, operands: dict[str, Any]) -> Loop:
    """The operands are local variables, as in a model's `forward`. It returns `result`, if set."""
    source = _TEMPLATE.format(operands=", ".join(operands), targets=targets, statement=statement)
    scope: dict[str, Any] = {}
    exec(source, scope)
    return partial(scope["loop"], **operands)


def as_arrays(value: Any) -> list[np.ndarray]:
    """The tensors and numbers in nested tuples, of either library."""
    if isinstance(value, tuple):
        return [array for part in value for array in as_arrays(part)]
    return [value.detach().numpy() if hasattr(value, "detach") else np.asarray(value)]
