"""Checking Lua's arguments against a Python function's own signature."""

import functools
import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from trepl.lua.api.parameters import as_number, integer
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError

Function = Callable[..., Any]

_NAMES = {int: "a number", float: "a number", str: "a string", list: "a table", dict: "a table"}


def _converted(value: Any, annotation: Any, name: str) -> Any:
    if annotation in (Any, inspect.Parameter.empty):
        return value
    if annotation is bool:
        return value is not False
    if get_origin(annotation) is Literal:
        if value in get_args(annotation):
            return value
        wanted = [repr(each) for each in get_args(annotation) if each is not None]
    else:
        options = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
        kinds = [get_origin(each) or each for each in options if each is not NoneType]
        if type(as_number(value)) in (int, float) and (int in kinds or float in kinds):
            return integer(value) if int in kinds else as_number(value)
        if isinstance(value, tuple(kinds)) and not isinstance(value, bool):
            return value
        if value == [] and dict in kinds:
            return {}
        wanted = [_NAMES.get(each, f"a {each.__name__.lower()}") for each in kinds]
    raise ArgError(f"expected {' or '.join(wanted)} as {name}: got {described(value)}")


def checked(function: Function, named: bool = False) -> Function:
    """`function` for Lua, where nil asks for the default.

    With `named` it may be called as `f{name = value}`, which ignores other names as Torch7 does.
    """
    parameters = inspect.signature(function).parameters
    required = [name for name, each in parameters.items() if each.default is each.empty]
    usage = ", ".join(name if name in required else f"[{name}]" for name in parameters)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        by_name = named and len(arguments) == 1 and isinstance(arguments[0], dict)
        given = arguments[0] if by_name else dict(zip(parameters, arguments, strict=False))
        values = {
            name: _converted(given[name], each.annotation, name)
            for name, each in parameters.items()
            if given.get(name) is not None
        }
        if any(name not in values for name in required):
            raise ArgError(f"expected ({usage}): got ({', '.join(map(described, arguments))})")
        return function(**values)

    return call
