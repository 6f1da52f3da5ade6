"""Pytrees: which classes are containers, and how each is taken apart and put together again.

`torch.utils._pytree` is the public face of this registry, and treats all other classes as leaves.
The engine must not miss a tensor, so its own walks, at the end of this file, also enter the
subclasses of list, tuple and Mapping that nobody has registered.
"""

import copy
import operator
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Context = Any  # What a container holds besides its children, such as a dict's keys.
FlattenFn = Callable[[Any], tuple[list[Any], Context]]
UnflattenFn = Callable[[Iterable[Any], Context], Any]
FlattenWithKeysFn = Callable[[Any], tuple[list[tuple[Any, Any]], Context]]


@dataclass(frozen=True)
class SequenceKey:
    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, sequence: Any) -> Any:
        return sequence[self.idx]


@dataclass(frozen=True)
class MappingKey:
    key: Hashable

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, mapping: Any) -> Any:
        return mapping[self.key]


@dataclass(frozen=True)
class GetAttrKey:
    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, obj: Any) -> Any:
        return getattr(obj, self.name)


class NodeDef(NamedTuple):
    type: Any
    flatten_fn: FlattenFn
    unflatten_fn: UnflattenFn
    flatten_with_keys_fn: FlattenWithKeysFn | None = None


SUPPORTED_NODES: dict[Any, NodeDef] = {}


def is_structseq_class(cls: object) -> bool:
    """Whether it is a tuple class like `os.stat_result` or `torch.return_types.max`."""
    return isinstance(cls, type) and cls.__bases__ == (tuple,) and hasattr(cls, "n_sequence_fields")


def is_namedtuple_class(cls: object) -> bool:
    is_tuple = isinstance(cls, type) and issubclass(cls, tuple)
    is_named = is_tuple and hasattr(cls, "_fields") and hasattr(cls, "_make")
    return is_named and not is_structseq_class(cls)


def node_type(tree: object) -> Any:
    """Its key in the registry. All named tuples share one."""
    cls = type(tree)
    return namedtuple if isinstance(tree, tuple) and is_namedtuple_class(cls) else cls


def _positions(sequence: Any) -> Iterable[object]:
    return map(SequenceKey, range(len(sequence)))


def _keys(mapping: Any) -> Iterable[object]:
    return map(MappingKey, mapping)


def add_node(
    cls: Any,
    flatten: FlattenFn,
    unflatten: UnflattenFn,
    keys: Callable[[Any], Iterable[object]] = _positions,
) -> None:
    """Register a container. `keys` gives the key of each child."""

    def flatten_with_keys(container: Any) -> tuple[list[tuple[Any, Any]], Context]:
        children, context = flatten(container)
        return list(zip(keys(container), children, strict=True)), context

    SUPPORTED_NODES[cls] = NodeDef(cls, flatten, unflatten, flatten_with_keys)


def flatten_sequence(sequence: Iterable[Any]) -> tuple[list[Any], Context]:
    return list(sequence), None


def _flatten_dict(mapping: Mapping[Any, Any]) -> tuple[list[Any], Context]:
    return list(mapping.values()), list(mapping.keys())


def _unflatten_dict(values: Iterable[Any], keys: Context) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


add_node(tuple, flatten_sequence, lambda items, _: tuple(items))
add_node(list, flatten_sequence, lambda items, _: list(items))
add_node(deque, lambda queue: (list(queue), queue.maxlen), deque)
add_node(
    namedtuple,
    lambda named: (list(named), type(named)),
    lambda items, cls: cls._make(items),
    lambda named: map(GetAttrKey, named._fields),
)
add_node(dict, _flatten_dict, _unflatten_dict, _keys)
add_node(
    OrderedDict, _flatten_dict, lambda items, keys: OrderedDict(_unflatten_dict(items, keys)), _keys
)
add_node(
    defaultdict,
    lambda mapping: (list(mapping.values()), [mapping.default_factory, list(mapping)]),
    lambda items, context: defaultdict(context[0], _unflatten_dict(items, context[1])),
    _keys,
)


def tree_children(value: Any) -> list[Any] | None:
    """What any list, tuple or Mapping holds; None for anything else."""
    if isinstance(value, (list, tuple)):
        return list(value)
    return list(value.values()) if isinstance(value, Mapping) else None


def with_children(container: Any, items: list[Any]) -> Any:
    """A list, tuple or Mapping like this one, with other values."""
    if isinstance(container, MutableMapping):
        clone = copy.copy(container)
        clone.update(_unflatten_dict(items, container))
        return clone
    if isinstance(container, Mapping):
        return _unflatten_dict(items, container)
    if hasattr(container, "_make"):
        return container._make(items)
    return tuple(items) if isinstance(container, tuple) else items


_UNREGISTERED = NodeDef(
    object,
    lambda container: (tree_children(container) or [], container),
    lambda items, container: with_children(container, list(items)),
)


def _node_of(value: object) -> NodeDef | None:
    node = SUPPORTED_NODES.get(node_type(value))
    return node or (_UNREGISTERED if isinstance(value, (list, tuple, Mapping)) else None)


def tree_leaves(value: Any) -> Iterator[Any]:
    node = _node_of(value)
    if node is None:
        yield value
    else:
        for child in node.flatten_fn(value)[0]:
            yield from tree_leaves(child)


def tree_map(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` applied to each leaf. Containers in which nothing changes are kept."""
    node = _node_of(value)
    if node is None:
        return change(value)
    children, context = node.flatten_fn(value)
    changed = [tree_map(change, child) for child in children]
    is_same = all(map(operator.is_, changed, children))
    return value if is_same else node.unflatten_fn(changed, context)
