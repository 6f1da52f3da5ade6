"""Completions and signature hints for half-typed Python. Nothing that was typed is executed.

The text before the cursor is parsed, and its expressions are inferred from live objects and from
return annotations.
"""

import ast
import inspect
import keyword
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, NamedTuple

from trepl.display.arrays import describe_array
from trepl.display.static_eval import UNKNOWN, static_eval
from trepl.engine.tensor import Tensor
from trepl.session.import_completion import complete_import
from trepl.session.language import Hint

_TOKEN = re.compile(
    r"""
    (?P<string>(?P<quote>'''|\"\"\"|'|")(?P<content>(?:\\.?|(?!(?P=quote))[^\\])*)(?P<end>(?P=quote))?)
    | (?P<comment>\#[^\n]*) | (?P<word>\w+) | .
    """,
    re.VERBOSE | re.DOTALL,
)

Names = Mapping[str, object]

_KEYWORD = re.compile(r"(\w+) *=(?!=)")
_DOCUMENTED = re.compile(r"\s*[\w.]+(\(.*?\))(?: *->.*)?$", re.MULTILINE)

_LAST_NAME = re.compile(r"(?:(.+)\.)?(\w*)", re.DOTALL)


def complete(before_cursor: str, names: Names) -> tuple[str, list[str]]:
    """The end of the text that is to be replaced, and what could replace it."""
    cursor = _parse_cursor(before_cursor)
    if cursor.string is not None:
        return cursor.string, _keys_or_paths(cursor.string, _infer(cursor.indexed, names))
    typed = _LAST_NAME.fullmatch(cursor.chain)
    if not typed:
        return "", []
    owner, start = typed.groups()
    if importing := complete_import(before_cursor):
        start, candidates = importing
    elif owner:
        candidates = _attributes(_infer(owner, names))
    else:
        in_scope = [*names, *keyword.kwlist] if start else []
        candidates = _keyword_arguments(cursor, names) + in_scope
    wanted = (name for name in candidates if isinstance(name, str) and name.startswith(start))
    return start, sorted({name for name in wanted if start or not name.startswith("_")})


def hint(before_cursor: str, names: Names) -> Hint | None:
    """The signature of the call that is being typed."""
    call = _parse_cursor(before_cursor).call
    parameters = _parameters_of(_infer(call.callee, names)) if call else None
    if call is None or parameters is None:
        return None
    return Hint(call.callee.rpartition(".")[2], parameters, _current_parameter(call, parameters))


def paths_starting_with(start: str) -> list[str]:
    """Folders end in a slash. Hidden files are offered only once their dot is typed."""
    folder, slash, name = start.rpartition("/")
    try:
        with os.scandir(os.path.expanduser(folder + slash) or ".") as entries:
            return [
                folder + slash + entry.name + "/" * os.path.isdir(entry)
                for entry in entries
                if entry.name.startswith(name) and (name or not entry.name.startswith("."))
            ]
    except (OSError, ValueError):
        return []


@dataclass
class _Bracket:
    """The text inside one open bracket. The starts are offsets into the text."""

    bracket: str
    owner: str
    argument_start: int
    chain_start: int
    commas: int = 0


class _Call(NamedTuple):
    callee: str
    position: int
    argument: str
    """What has been typed of the argument at that position."""


class _Cursor(NamedTuple):
    """What the cursor is in the middle of."""

    chain: str = ""
    """The names, attributes, items and calls that end here, such as `layers[0].wei`."""
    string: str | None = None
    """What has been typed of an open string."""
    indexed: str = ""
    """The chain whose `[` is the innermost open bracket."""
    call: _Call | None = None


def _parse_cursor(text: str) -> _Cursor:
    levels = [_Bracket("", "", 0, 0)]
    string = None
    for token in _TOKEN.finditer(text):
        level, piece = levels[-1], token[0]
        if token["string"]:
            string = None if token["end"] else token["content"]
        elif token["comment"] and token.end() == len(text):
            return _Cursor()
        elif piece in ("(", "[", "{"):
            owner = text[level.chain_start : token.start()]
            levels.append(_Bracket(piece, owner, token.end(), token.end()))
        elif piece in (")", "]", "}") and len(levels) > 1:
            levels.pop()
        elif not (token["word"] or piece == "."):
            level.chain_start = token.end()
            if piece == ",":
                level.commas += 1
                level.argument_start = token.end()

    calls = [
        _Call(level.owner, level.commas, text[level.argument_start :].lstrip())
        for level in levels
        if level.bracket == "(" and level.owner and not keyword.iskeyword(level.owner)
    ]
    level = levels[-1]
    indexed = level.owner if level.bracket == "[" else ""
    return _Cursor(text[level.chain_start :], string, indexed, calls[-1] if calls else None)


class _Instance(NamedTuple):
    """An instance of a known type, whose value only a call would give."""

    of: type


def _infer(source: str, names: Names) -> object:
    """The value, an `_Instance` or UNKNOWN. A method comes bound."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _infer_node(ast.parse(source, mode="eval").body, names)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return UNKNOWN


# Exact types, since `isinstance` may run an object's own `__class__`.
_UNBOUND_TYPES = (FunctionType, MethodDescriptorType, type(Tensor.add))


def _infer_attribute(owner: object, name: str) -> object:
    """An attribute of an inferred value."""
    if type(owner) is _Instance:
        found = inspect.getattr_static(owner.of, name, UNKNOWN)
        found = UNKNOWN if type(found) is property else found
    else:
        found = static_eval(ast.Attribute(ast.Name("owner"), name), {"owner": owner})
    if type(found) in (staticmethod, classmethod):
        function = found.__func__
        return MethodType(function, owner) if type(found) is classmethod else function
    kind = owner.of if type(owner) is _Instance else type(owner)
    is_method = type(found) in _UNBOUND_TYPES
    if is_method and found is inspect.getattr_static(kind, name, None):
        return MethodType(found, owner)
    return found


def _function_of(callee: object) -> object:
    """What a call would run: a layer's is its `forward`. UNKNOWN unless it is safe to inspect."""
    if callee is UNKNOWN or issubclass(type(callee), type):
        return callee
    methods = [_infer_attribute(callee, name) for name in ("forward", "__call__")]
    for found in (callee, *methods):
        if type(found) in (*_UNBOUND_TYPES, MethodType, BuiltinFunctionType):
            return found
    return UNKNOWN


def _infer_node(node: ast.expr, names: Names) -> object:
    match node:
        case ast.Attribute(owner, name):
            return _infer_attribute(_infer_node(owner, names), name)
        case ast.Call(callee):
            return _infer_return(_function_of(_infer_node(callee, names)))
        case ast.Subscript(owner) | ast.BinOp(owner):
            if kind := _array_type(_infer_node(owner, names)):
                return _Instance(kind)
    return static_eval(node, names)


def _array_type(value: object) -> type | None:
    if type(value) is _Instance:
        return Tensor if value.of is Tensor else None
    return type(value) if describe_array(value) else None


def _infer_return(function: object) -> object:
    if isinstance(function, type):
        return _Instance(function)
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, type):
        return _Instance(annotation)
    is_ours = str(getattr(function, "__module__", "")).partition(".")[0] == "trepl"
    return _Instance(Tensor) if is_ours and annotation == "Tensor" else UNKNOWN


def _parameters_of(callee: object) -> list[str] | None:
    """Each as in a `def`, without its annotation. A bare `*` counts as one."""
    function: Any = _function_of(callee)
    if function is UNKNOWN:
        return None
    try:
        return _format_parameters(inspect.signature(function))
    except Exception:  # Functions written in C, as PyTorch's are, may document it on line one.
        return _parameters_from_docstring(function.__doc__)


def _format_parameters(signature: inspect.Signature) -> list[str]:
    texts: list[str] = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(t[0] == "*" for t in texts):
            texts.append("*")
        text = str(parameter.replace(annotation=parameter.empty))
        texts.append(text if len(text) < 60 and text.isprintable() else f"{parameter.name}=...")
    return texts


def _parameters_from_docstring(docstring: object) -> list[str] | None:
    first_line = _DOCUMENTED.match(docstring) if isinstance(docstring, str) else None
    if not first_line:
        return None
    return [part.strip() for part in re.split(r",(?![^(]*\))", first_line[1][1:-1]) if part.strip()]


def _current_parameter(call: _Call, parameters: list[str]) -> int | None:
    names = [text.partition("=")[0] for text in parameters]
    if keyword := _KEYWORD.match(call.argument):
        wanted = (n for n, name in enumerate(names) if name == keyword[1] or name[:2] == "**")
        return next(wanted, None)
    for index, name in enumerate(names):
        if name == "*" or name.startswith("**"):
            break
        if index == call.position or name.startswith("*"):
            return index
    return None


def _keys_or_paths(start: str, indexed: Any) -> list[str]:
    if not issubclass(type(indexed), dict):
        return paths_starting_with(start)
    keys = dict.keys(indexed)
    return sorted(key for key in keys if type(key) is str and key.startswith(start))


def _attributes(owner: object) -> Iterable[str]:
    if owner is UNKNOWN:
        return []
    try:
        return dir(owner.of if type(owner) is _Instance else owner)
    except Exception:  # A __dir__ that fails has nothing to offer.
        return []


def _keyword_arguments(cursor: _Cursor, names: Names) -> list[str]:
    if cursor.call is None or cursor.call.argument != cursor.chain:
        return []
    parameters = _parameters_of(_infer(cursor.call.callee, names)) or []
    return [f"{name}=" for text in parameters if (name := text.partition("=")[0]).isidentifier()]
