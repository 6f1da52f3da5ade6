"""`TreeSpec`: a pytree's structure, without its leaves."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from trepl.core.pytree import SUPPORTED_NODES, Context, node_type

_DICTS = (dict, OrderedDict, defaultdict)


class TreeSpec:
    """A container's type, its context, and the structure of each child. A leaf has no type."""

    def __init__(self, type: Any, context: Context, children_specs: list[TreeSpec]) -> None:
        self.type, self.context, self.children_specs = type, context, children_specs
        self.num_children = len(children_specs)
        self.num_nodes: int = 1 + sum(child.num_nodes for child in children_specs)
        self.num_leaves: int = (type is None) + sum(child.num_leaves for child in children_specs)

    def is_leaf(self) -> bool:
        return self.type is None

    def children(self) -> list[TreeSpec]:
        return list(self.children_specs)

    def child(self, index: int) -> TreeSpec:
        return self.children_specs[index]

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """The tree of this structure that has these leaves."""
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(
                f"`leaves` has length {len(leaves)}, but the structure holds {self.num_leaves}: "
                f"{self}"
            )
        return self._build(iter(leaves))

    def _build(self, leaves: Iterator[Any]) -> Any:
        if self.is_leaf():
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """What `tree` has in the place of each leaf of this structure."""
        if self.is_leaf():
            return [tree]
        pairs = zip(self.children_specs, self._matching_children(tree), strict=True)
        return [subtree for spec, child in pairs for subtree in spec.flatten_up_to(child)]

    def _matching_children(self, tree: Any) -> list[Any]:
        found = node_type(tree)
        if self.type in _DICTS and found in _DICTS:  # They match by key, in any order.
            keys = self.context[1] if self.type is defaultdict else self.context
            _require_same("keys", set(keys), set(tree))
            return [tree[key] for key in keys]
        _require_same("type", self.type, found)
        children, context = SUPPORTED_NODES[found].flatten_fn(tree)
        _require_same("arity", self.num_children, len(children))
        if found is not deque:  # Its maxlen may differ.
            _require_same("context", self.context, context)
        return children

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeSpec):
            return NotImplemented
        mine = (self.type, self.context, self.children_specs)
        return mine == (other.type, other.context, other.children_specs)

    def __hash__(self) -> int:
        return hash((self.type, *self.children_specs))  # A context may be unhashable.

    def __repr__(self, indent: int = 0) -> str:
        if self.is_leaf():
            return "*"
        indent += 2
        children = f",\n{' ' * indent}".join(each.__repr__(indent) for each in self.children_specs)
        return f"TreeSpec({self.type.__name__}, {self.context}, [{children}])"


class LeafSpec(TreeSpec):
    def __init__(self) -> None:
        super().__init__(None, None, [])


LEAF = LeafSpec()


def treespec_leaf() -> LeafSpec:
    return LEAF


def _require_same(what: str, expected: object, found: object) -> None:
    if expected != found:
        raise ValueError(f"Node {what} mismatch: expected {expected!r}, but got {found!r}")


def treespec_pprint(treespec: TreeSpec) -> str:
    """The tree as it would print with a `*` for each leaf."""
    return repr(treespec.unflatten([LEAF] * treespec.num_leaves))
