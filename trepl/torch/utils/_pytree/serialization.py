"""A `TreeSpec` as JSON, in PyTorch's format."""

import enum
import json
import pkgutil
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from trepl.core.pytree import Context
from trepl.torch.utils._pytree.treespec import LEAF, TreeSpec

_PROTOCOL = 1


def _dump_enum(member: object) -> dict[str, Any]:
    if not isinstance(member, enum.Enum):
        raise TypeError(f"JSON cannot hold {member!r}: register a to_dumpable_context")
    cls = type(member)
    return {"__enum__": True, "fqn": f"{cls.__module__}:{cls.__qualname__}", "name": member.name}


def _load_enum(fields: dict[str, Any]) -> Any:
    return pkgutil.resolve_name(fields["fqn"])[fields["name"]] if "__enum__" in fields else fields


def _dumps(value: Any) -> str:
    return json.dumps(value, default=_dump_enum)


def _loads(text: str) -> Any:
    return json.loads(text, object_hook=_load_enum)


class Codec(NamedTuple):
    """A container's name in JSON, and how its context is written and read."""

    name: str
    dump: Callable[[Context], Any] = _dumps
    load: Callable[[Any], Context] = _loads


def _dump_defaultdict(context: Context) -> dict[str, Any]:
    factory, keys = context
    return {
        "default_factory_module": factory.__module__,
        "default_factory_name": factory.__qualname__,
        "dict_context": keys,
    }


def _load_defaultdict(fields: dict[str, Any]) -> Context:
    factory = f"{fields['default_factory_module']}:{fields['default_factory_name']}"
    return [pkgutil.resolve_name(factory), fields["dict_context"]]


CODECS: dict[Any, Codec] = {
    cls: Codec(f"{cls.__module__}.{cls.__name__}")
    for cls in (tuple, list, dict, OrderedDict, deque)
}
CODECS[defaultdict] = Codec("collections.defaultdict", _dump_defaultdict, _load_defaultdict)


def treespec_dumps(treespec: TreeSpec, protocol: int | None = None) -> str:
    if not isinstance(treespec, TreeSpec):
        raise TypeError(f"`treespec` must be a TreeSpec, not {type(treespec).__name__}")
    _check_protocol(_PROTOCOL if protocol is None else protocol)
    return _dumps([_PROTOCOL, _to_json(treespec)])


def treespec_loads(serialized: str) -> TreeSpec:
    protocol, root = _loads(serialized)
    _check_protocol(protocol)
    return _from_json(root)


def _check_protocol(protocol: int) -> None:
    if protocol != _PROTOCOL:
        raise ValueError(f"unknown protocol {protocol}: the only one is {_PROTOCOL}")


def _to_json(spec: TreeSpec) -> dict[str, Any]:
    if spec.is_leaf():
        return {"type": None, "context": None, "children_spec": []}
    if spec.type not in CODECS:
        raise NotImplementedError(f"{spec.type} is not registered with a serialized_type_name")
    codec, children = CODECS[spec.type], list(map(_to_json, spec.children_specs))
    return {"type": codec.name, "context": codec.dump(spec.context), "children_spec": children}


def _from_json(node: dict[str, Any]) -> TreeSpec:
    if node["type"] is None:
        return LEAF
    for cls, codec in reversed(CODECS.items()):  # A class that was defined again is the later one.
        if codec.name == node["type"]:
            children = list(map(_from_json, node["children_spec"]))
            return TreeSpec(cls, codec.load(node["context"]), children)
    raise NotImplementedError(f"no class is registered with serialized_type_name={node['type']!r}")
