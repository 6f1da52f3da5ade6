"""The value of `self.head.weight` or `batch[0]`, found without running any of the user's code."""

import ast
import inspect
import warnings
from collections import OrderedDict
from collections.abc import Mapping
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from trepl.engine.tensor import Tensor

UNKNOWN = object()

_MODULE_REGISTRIES = ("_parameters", "_buffers", "_modules")
_LAYER_CONTAINERS = ("trepl.nn.modules.container", "torch.nn.modules.container")


def look_up(node: ast.expr, names: Mapping[str, object]) -> object:
    """The value of a chain of attributes and items, or UNKNOWN if it takes a call to find."""
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
        case ast.Name(name):
            return names.get(name, UNKNOWN)
        case ast.Attribute(owner, name):
            return _attribute(look_up(owner, names), name)
        case ast.Subscript(container, key):
            return _item(look_up(container, names), look_up(key, names))
    return UNKNOWN


def _attribute(owner: object, name: str) -> object:
    if owner is UNKNOWN:
        return UNKNOWN
    if type(owner) is ModuleType and owner.__name__.partition(".")[0] == "trepl":
        return getattr(owner, name, UNKNOWN)  # Its submodules load on first use.
    found = inspect.getattr_static(owner, name, UNKNOWN)
    if found is UNKNOWN:
        return _registered(owner, name)
    is_engine_property = type(found) is property and found is getattr(Tensor, name, None)
    if is_engine_property or type(found) is MemberDescriptorType:
        try:
            with warnings.catch_warnings(action="ignore"):
                return found.__get__(owner)
        except Exception:  # An empty slot, or a property that this tensor refuses.
            return UNKNOWN
    return UNKNOWN if type(found) is property else found


def _registered(module: object, name: str) -> object:
    """What `nn.Module.__getattr__` would find."""
    for registry in _MODULE_REGISTRIES:
        members = inspect.getattr_static(module, registry, None)
        if issubclass(type(members), dict) and dict.__contains__(members, name):
            return dict.__getitem__(members, name)
    return UNKNOWN


def _as_built_in(container: object) -> Any:
    """A container of layers as a list or a dict, unless a subclass indexes it in its own way."""
    getter = inspect.getattr_static(type(container), "__getitem__", None)
    if type(getter) is not FunctionType or getter.__module__ not in _LAYER_CONTAINERS:
        return container
    layers = inspect.getattr_static(container, "_modules", None)
    if not isinstance(layers, dict):
        return container
    return layers if getter.__qualname__.startswith("ModuleDict.") else list(layers.values())


def _item(container: Any, key: object) -> object:
    container = _as_built_in(container)
    if type(container) in (dict, OrderedDict) and (type(key) is str or type(key) is int):
        return container.get(key, UNKNOWN)
    if (type(container) is list or type(container) is tuple) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else UNKNOWN
    return UNKNOWN
