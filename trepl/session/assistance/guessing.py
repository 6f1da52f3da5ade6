"""What an expression would be, from the live objects and the annotations of functions."""

import ast
import inspect
import warnings
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import NamedTuple

from trepl.display.arrays import describe_array
from trepl.display.lookup import UNKNOWN, look_up
from trepl.engine.tensor import Tensor

Names = Mapping[str, object]


class Instance(NamedTuple):
    """Stands for an object that only a call would make."""

    of: type


def guess(source: str, names: Names) -> object:
    """The value, an `Instance` or UNKNOWN. A method comes bound."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _guess(ast.parse(source, mode="eval").body, names)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return UNKNOWN


def member(owner: object, name: str) -> object:
    """An attribute of a guess."""
    if type(owner) is Instance:
        found = inspect.getattr_static(owner.of, name, UNKNOWN)
        found = UNKNOWN if type(found) is property else found
    else:
        found = look_up(ast.Attribute(ast.Name("owner"), name), {"owner": owner})
    if type(found) in (staticmethod, classmethod):
        function = found.__func__
        return MethodType(function, owner) if type(found) is classmethod else function
    kind = owner.of if type(owner) is Instance else type(owner)
    is_method = type(found) in (FunctionType, MethodDescriptorType)
    if is_method and found is inspect.getattr_static(kind, name, None):
        return MethodType(found, owner)
    return found


def function_of(callee: object) -> object:
    """What a call would run: a layer's is its `forward`. UNKNOWN unless it is safe to inspect."""
    if callee is UNKNOWN or issubclass(type(callee), type):
        return callee
    for found in (callee, member(callee, "forward"), member(callee, "__call__")):
        if type(found) in (FunctionType, MethodType, BuiltinFunctionType, MethodDescriptorType):
            return found
    return UNKNOWN


def _guess(node: ast.expr, names: Names) -> object:
    match node:
        case ast.Attribute(owner, name):
            return member(_guess(owner, names), name)
        case ast.Call(callee):
            return _result(function_of(_guess(callee, names)))
        case ast.Subscript(owner) | ast.BinOp(owner) if kind := _array_type(_guess(owner, names)):
            return Instance(kind)
    return look_up(node, names)


def _array_type(value: object) -> type | None:
    if type(value) is Instance:
        return Tensor if value.of is Tensor else None
    return type(value) if describe_array(value) else None


def _result(function: object) -> object:
    if isinstance(function, type):
        return Instance(function)
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, type):
        return Instance(annotation)
    is_ours = str(getattr(function, "__module__", "")).partition(".")[0] == "trepl"
    return Instance(Tensor) if is_ours and annotation == "Tensor" else UNKNOWN
