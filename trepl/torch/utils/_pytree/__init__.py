"""Pytrees: nested containers, taken as a list of leaves and a structure.

Lists, tuples, named tuples, deques and the three standard dicts are containers, and so is any class
that is registered. All else is a leaf, None and subclasses too. A dict's leaves come in its order.
"""

from typing import Any

from trepl.core import pytree as _registry
from trepl.core.pytree import (
    SUPPORTED_NODES,
    Context,
    FlattenFn,
    FlattenWithKeysFn,
    GetAttrKey,
    MappingKey,
    NodeDef,
    SequenceKey,
    UnflattenFn,
    is_namedtuple_class,
    is_structseq_class,
)
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.utils._pytree.registration import (
    _deregister_pytree_node,
    register_constant,
    register_dataclass,
    register_pytree_node,
)
from trepl.torch.utils._pytree.serialization import treespec_dumps, treespec_loads
from trepl.torch.utils._pytree.traversal import (
    KeyEntry,
    KeyPath,
    arg_tree_leaves,
    key_get,
    keystr,
    map_only,
    tree_all,
    tree_all_only,
    tree_any,
    tree_any_only,
    tree_flatten,
    tree_flatten_with_path,
    tree_is_leaf,
    tree_iter,
    tree_leaves,
    tree_leaves_with_path,
    tree_map,
    tree_map_,
    tree_map_only,
    tree_map_only_,
    tree_map_with_path,
    tree_structure,
    tree_unflatten,
)
from trepl.torch.utils._pytree.treespec import LeafSpec, TreeSpec, treespec_leaf, treespec_pprint

PyTree = Any
PyTreeSpec = TreeSpec
FlattenFunc, UnflattenFunc, FlattenWithKeysFunc = FlattenFn, UnflattenFn, FlattenWithKeysFn

# Private in PyTorch, but libraries use them.
_get_node_type = _registry.node_type
_register_pytree_node = register_pytree_node
_, _dict_flatten, _dict_unflatten, _dict_flatten_with_keys = SUPPORTED_NODES[dict]
_, _list_flatten, _list_unflatten, _list_flatten_with_keys = SUPPORTED_NODES[list]
_, _tuple_flatten, _tuple_unflatten, _tuple_flatten_with_keys = SUPPORTED_NODES[tuple]


def is_namedtuple_instance(obj: object) -> bool:
    return is_namedtuple_class(type(obj))


def is_namedtuple(obj: object) -> bool:
    return is_namedtuple_class(obj) or is_namedtuple_instance(obj)


def is_structseq_instance(obj: object) -> bool:
    return is_structseq_class(type(obj))


def is_structseq(obj: object) -> bool:
    return is_structseq_class(obj) or is_structseq_instance(obj)


__all__ = [
    "SUPPORTED_NODES",
    "Context",
    "FlattenFn",
    "FlattenWithKeysFn",
    "GetAttrKey",
    "KeyEntry",
    "KeyPath",
    "LeafSpec",
    "MappingKey",
    "NodeDef",
    "PyTree",
    "PyTreeSpec",
    "SequenceKey",
    "TreeSpec",
    "UnflattenFn",
    "_deregister_pytree_node",
    "arg_tree_leaves",
    "is_namedtuple",
    "is_namedtuple_class",
    "is_namedtuple_instance",
    "is_structseq",
    "is_structseq_class",
    "is_structseq_instance",
    "key_get",
    "keystr",
    "map_only",
    "register_constant",
    "register_dataclass",
    "register_pytree_node",
    "tree_all",
    "tree_all_only",
    "tree_any",
    "tree_any_only",
    "tree_flatten",
    "tree_flatten_with_path",
    "tree_is_leaf",
    "tree_iter",
    "tree_leaves",
    "tree_leaves_with_path",
    "tree_map",
    "tree_map_",
    "tree_map_only",
    "tree_map_only_",
    "tree_map_with_path",
    "tree_structure",
    "tree_unflatten",
    "treespec_dumps",
    "treespec_leaf",
    "treespec_loads",
    "treespec_pprint",
]
__getattr__ = module_getattr(__name__)
