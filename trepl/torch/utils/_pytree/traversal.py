"""Flattening, mapping and searching pytrees. `is_leaf` picks containers that are to stay whole."""

import functools
from collections.abc import Callable, Iterator
from types import UnionType
from typing import Any, Protocol

from trepl.core.pytree import SUPPORTED_NODES, NodeDef, node_type
from trepl.torch.utils._pytree.treespec import LEAF, TreeSpec


class KeyEntry(Protocol):
    """One step from a container to a child."""

    def get(self, parent: Any, /) -> Any: ...


KeyPath = tuple[KeyEntry, ...]
Function = Callable[..., Any]
Predicate = Callable[[Any], bool]
IsLeaf = Predicate | None
Selector = type | tuple[type, ...] | UnionType | Predicate


def _node_of(tree: Any, is_leaf: IsLeaf) -> NodeDef | None:
    return None if is_leaf and is_leaf(tree) else SUPPORTED_NODES.get(node_type(tree))


def tree_is_leaf(tree: Any, is_leaf: IsLeaf = None) -> bool:
    return _node_of(tree, is_leaf) is None


def tree_flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """The leaves, and the structure from which `tree_unflatten` rebuilds the tree."""
    leaves: list[Any] = []
    return leaves, _flatten_into(leaves, tree, is_leaf)


# Not a closure: one that calls itself is a cycle, which would keep the leaves' memory.
def _flatten_into(leaves: list[Any], tree: Any, is_leaf: IsLeaf) -> TreeSpec:
    node = _node_of(tree, is_leaf)
    if node is None:
        leaves.append(tree)
        return LEAF
    children, context = node.flatten_fn(tree)
    return TreeSpec(node.type, context, [_flatten_into(leaves, each, is_leaf) for each in children])


def tree_unflatten(leaves: Any, treespec: Any) -> Any:
    """The tree that has this structure and these leaves. JAX's order of arguments works too."""
    if isinstance(leaves, TreeSpec):
        leaves, treespec = treespec, leaves
    if not isinstance(treespec, TreeSpec):
        raise TypeError(f"`treespec` must be a TreeSpec, not {type(treespec).__name__}")
    return treespec.unflatten(leaves)


def tree_structure(tree: Any, is_leaf: IsLeaf = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def tree_iter(tree: Any, is_leaf: IsLeaf = None) -> Iterator[Any]:
    node = _node_of(tree, is_leaf)
    if node is None:
        yield tree
    else:
        for child in node.flatten_fn(tree)[0]:
            yield from tree_iter(child, is_leaf)


def tree_leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    return list(tree_iter(tree, is_leaf))


def arg_tree_leaves(*args: Any, **kwargs: Any) -> list[Any]:
    return tree_leaves((args, kwargs))


def _calls(tree: Any, rests: tuple[Any, ...], is_leaf: IsLeaf) -> tuple[Iterator[Any], TreeSpec]:
    """Each leaf with what the other trees have in its place; and the structure."""
    leaves, treespec = tree_flatten(tree, is_leaf)
    return zip(leaves, *map(treespec.flatten_up_to, rests), strict=True), treespec


def tree_map(func: Function, tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    """A tree of `func`'s results for each leaf, and for what `rests` have in the same place."""
    calls, treespec = _calls(tree, rests, is_leaf)
    return treespec.unflatten([func(*arguments) for arguments in calls])


def tree_map_(func: Function, tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    """Call `func` as `tree_map` does, for its effects, and return `tree` itself."""
    for arguments in _calls(tree, rests, is_leaf)[0]:
        func(*arguments)
    return tree


def _predicate(selector: Selector) -> Predicate:
    if isinstance(selector, type | tuple | UnionType):
        return lambda leaf: isinstance(leaf, selector)
    if not callable(selector):
        raise TypeError(f"expected a type, a tuple of types or a predicate, not {selector!r}")
    return selector


def map_only(selector: Selector, /) -> Callable[[Function], Function]:
    """A decorator: the function acts on values of a type, or that pass a test, and skips others."""
    is_selected = _predicate(selector)

    def decorate(func: Function) -> Function:
        return functools.wraps(func)(lambda leaf: func(leaf) if is_selected(leaf) else leaf)

    return decorate


def tree_map_only(selector: Selector, /, func: Function, tree: Any, is_leaf: IsLeaf = None) -> Any:
    return tree_map(map_only(selector)(func), tree, is_leaf=is_leaf)


def tree_map_only_(selector: Selector, /, func: Function, tree: Any, is_leaf: IsLeaf = None) -> Any:
    return tree_map_(map_only(selector)(func), tree, is_leaf=is_leaf)


def tree_all(pred: Predicate, tree: Any, is_leaf: IsLeaf = None) -> bool:
    return all(map(pred, tree_iter(tree, is_leaf)))


def tree_any(pred: Predicate, tree: Any, is_leaf: IsLeaf = None) -> bool:
    return any(map(pred, tree_iter(tree, is_leaf)))


def tree_all_only(types: Selector, /, pred: Predicate, tree: Any, is_leaf: IsLeaf = None) -> bool:
    return all(map(pred, filter(_predicate(types), tree_iter(tree, is_leaf))))


def tree_any_only(types: Selector, /, pred: Predicate, tree: Any, is_leaf: IsLeaf = None) -> bool:
    return any(map(pred, filter(_predicate(types), tree_iter(tree, is_leaf))))


def tree_leaves_with_path(tree: Any, is_leaf: IsLeaf = None) -> list[tuple[KeyPath, Any]]:
    """Each leaf, after the keys that lead to it."""
    node = _node_of(tree, is_leaf)
    if node is None:
        return [((), tree)]
    if node.flatten_with_keys_fn is None:
        raise ValueError(f"{node.type} has no paths: register it with a flatten_with_keys_fn")
    return [
        ((key, *path), leaf)
        for key, child in node.flatten_with_keys_fn(tree)[0]
        for path, leaf in tree_leaves_with_path(child, is_leaf)
    ]


def tree_flatten_with_path(
    tree: Any, is_leaf: IsLeaf = None
) -> tuple[list[tuple[KeyPath, Any]], TreeSpec]:
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


def tree_map_with_path(func: Function, tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    """`tree_map`, with each leaf's path as `func`'s first argument."""
    paths = (path for path, _ in tree_leaves_with_path(tree, is_leaf))
    return tree_map(lambda *leaves: func(next(paths), *leaves), tree, *rests, is_leaf=is_leaf)


def keystr(kp: KeyPath) -> str:
    """A path as Python would write it, such as `['layers'][0].weight`."""
    return "".join(map(str, kp))


def key_get(obj: Any, kp: KeyPath) -> Any:
    """What lies at the end of a path."""
    for key in kp:
        obj = key.get(obj)
    return obj
