"""Walking and rebuilding the lists, tuples and dicts in which tensors travel."""

import copy
import operator
from collections.abc import Callable, Collection, Mapping, MutableMapping
from typing import Any


def parts(value: Any) -> Collection[Any] | None:
    """What a container holds; None for anything else."""
    if isinstance(value, (list, tuple)):
        return value
    # Asking the abstract class is slow, and most values are tensors.
    is_mapping = hasattr(type(value), "keys") and isinstance(value, Mapping)
    return value.values() if is_mapping else None


def rebuilt(container: Any, items: list[Any]) -> Any:
    """A container like this one, with other values."""
    if isinstance(container, list):
        return items
    if isinstance(container, tuple):
        return getattr(container, "_make", tuple)(items)
    if isinstance(container, MutableMapping):
        twin = copy.copy(container)
        twin.update(dict(zip(container, items, strict=True)))
        return twin
    return dict(zip(container, items, strict=True))


def leaves(value: Any) -> list[Any]:
    items = parts(value)
    return [value] if items is None else [leaf for item in items for leaf in leaves(item)]


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` with `change` applied to each leaf. Containers in which nothing changes are kept."""
    items = parts(value)
    if items is None:
        return change(value)
    changed = [with_leaves(item, change) for item in items]
    return value if all(map(operator.is_, changed, items)) else rebuilt(value, changed)
