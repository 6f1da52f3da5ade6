"""Walking and rebuilding nested lists, tuples and dicts, as `torch.utils._pytree` does."""

import copy
import operator
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any


def tree_children(value: Any) -> list[Any] | None:
    """What a container holds; None for anything else."""
    if isinstance(value, (list, tuple)):
        return list(value)
    return list(value.values()) if isinstance(value, Mapping) else None


def with_children(container: Any, items: list[Any]) -> Any:
    """A container like this one, with other values."""
    if isinstance(container, MutableMapping):
        clone = copy.copy(container)
        clone.update(dict(zip(container, items, strict=True)))
        return clone
    if isinstance(container, Mapping):
        return dict(zip(container, items, strict=True))
    if hasattr(container, "_make"):
        return container._make(items)
    return tuple(items) if isinstance(container, tuple) else items


def tree_leaves(value: Any) -> Iterator[Any]:
    items = tree_children(value)
    if items is None:
        yield value
    for item in items or ():
        yield from tree_leaves(item)


def tree_map(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` applied to each leaf. Containers in which nothing changes are kept."""
    items = tree_children(value)
    if items is None:
        return change(value)
    changed = [tree_map(change, item) for item in items]
    return value if all(map(operator.is_, changed, items)) else with_children(value, changed)
