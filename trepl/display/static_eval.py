"""Evaluating expressions such as `self.head.weight` without running any of the user's code.

Tracebacks use it to describe the tensors on a line, and completion to find an object.
"""

import ast
import inspect
import linecache
import warnings
from collections import ChainMap, OrderedDict
from collections.abc import Mapping
from functools import lru_cache
from traceback import FrameSummary
from types import FrameType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from trepl.core.process.real_pytorch import is_pytorch_tensor, loaded_pytorch
from trepl.engine.tensor import Tensor

UNKNOWN = object()

_PYTORCH_PROPERTIES = ("T", "mT", "data", "grad")
_MODULE_REGISTRIES = ("_parameters", "_buffers", "_modules")
_LAYER_CONTAINERS = ("trepl.nn.modules.container", "torch.nn.modules.container")


def static_eval(node: ast.expr, names: Mapping[str, object]) -> object:
    """The value of a chain of attributes and items, or UNKNOWN if it takes a call to find."""
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
        case ast.Name(name):
            return names.get(name, UNKNOWN)
        case ast.Attribute(owner, name):
            return _attribute(static_eval(owner, names), name)
        case ast.Subscript(container, key):
            return _item(static_eval(container, names), static_eval(key, names))
    return UNKNOWN


def _attribute(owner: object, name: str) -> object:
    if owner is UNKNOWN:
        return UNKNOWN
    if type(owner) is ModuleType and owner.__name__.partition(".")[0] == "trepl":
        return getattr(owner, name, UNKNOWN)  # Its submodules load on first use.
    if name in _PYTORCH_PROPERTIES and is_pytorch_tensor(owner):
        return _pytorch_property(owner, name)
    found = inspect.getattr_static(owner, name, UNKNOWN)
    if found is UNKNOWN:
        return _module_member(owner, name)
    is_engine_property = type(found) is property and found is getattr(Tensor, name, None)
    if is_engine_property or type(found) is MemberDescriptorType:
        try:
            with warnings.catch_warnings(action="ignore"):
                return found.__get__(owner)
        except Exception:  # An empty slot, or a property that raises for this tensor.
            return UNKNOWN
    return UNKNOWN if type(found) is property else found


def _pytorch_property(tensor: object, name: str) -> object:
    torch = loaded_pytorch()
    try:
        with warnings.catch_warnings(action="ignore"), torch._C.DisableTorchFunction():
            return getattr(torch.Tensor, name).__get__(tensor)
    except RuntimeError:
        return UNKNOWN


def _module_member(module: object, name: str) -> object:
    """What `nn.Module.__getattr__` would find."""
    for registry in _MODULE_REGISTRIES:
        members = inspect.getattr_static(module, registry, None)
        if issubclass(type(members), dict) and dict.__contains__(members, name):
            return dict.__getitem__(members, name)
    return UNKNOWN


def _as_list_or_dict(container: object) -> Any:
    """A container of layers as a list or a dict, unless a subclass indexes it in its own way."""
    getter = inspect.getattr_static(type(container), "__getitem__", None)
    if type(getter) is not FunctionType or getter.__module__ not in _LAYER_CONTAINERS:
        return container
    layers = inspect.getattr_static(container, "_modules", None)
    if not isinstance(layers, dict):
        return container
    return layers if getter.__qualname__.startswith("ModuleDict.") else list(layers.values())


def _item(container: Any, key: object) -> object:
    container = _as_list_or_dict(container)
    if type(container) in (dict, OrderedDict) and (type(key) is str or type(key) is int):
        return container.get(key, UNKNOWN)
    if (type(container) is list or type(container) is tuple) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else UNKNOWN
    return UNKNOWN


def named_values(frame: FrameType, first_line: int, last_line: int) -> dict[str, object]:
    """Each expression on these lines whose value can be found without running it, in order."""
    code = frame.f_code
    # A lambda on the same line has variables of its own, in a frame of its own.
    used = {*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
    scope = scope_of(frame)
    names = {name: scope[name] for name in used if name in scope}
    source = "".join(linecache.getlines(code.co_filename, frame.f_globals))

    reads, loop_variables = _reads(source, first_line, last_line)
    if not code.co_name.endswith(("comp>", "<genexpr>")):
        # From Python 3.12 a comprehension runs in this frame, but its variables are gone by now.
        # A variable of the same name is a different one.
        names = {name: value for name, value in names.items() if name not in loop_variables}

    values = ((node, static_eval(node, names)) for node in reads)
    return {ast.unparse(node): value for node, value in values if value is not UNKNOWN}


def failed_expression(frame: FrameType, summary: FrameSummary) -> ast.AST | None:
    """The expression or the statement that a traceback underlines."""
    tree = _parsed("".join(linecache.getlines(summary.filename, frame.f_globals)))
    wanted = summary.lineno, summary.colno, summary.end_lineno, summary.end_colno
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.expr | ast.AugAssign))
    places = {(it.lineno, it.col_offset, it.end_lineno, it.end_col_offset): it for it in nodes}
    return places.get(wanted)  # type: ignore[arg-type]


def scope_of(frame: FrameType) -> Mapping[str, object]:
    return ChainMap(*variables_of(frame))


def variables_of(frame: FrameType) -> list[dict[str, Any]]:
    """A frame's locals and globals, copied without calling a custom mapping's methods."""
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    scopes = dict(frame.f_locals) if is_function else frame.f_locals, frame.f_globals
    return [dict(dict.items(each)) if issubclass(type(each), dict) else {} for each in scopes]


def _parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):  # The file has changed since it was loaded.
        return ast.Module([], [])


@lru_cache(maxsize=32)
def _reads(source: str, first_line: int, last_line: int) -> tuple[list[ast.expr], set[str]]:
    """The expressions that these lines read, and the variables of their comprehensions."""
    reads: list[ast.expr] = []
    loop_variables: set[str] = set()
    for node in ast.walk(_parsed(source)):
        match node:
            case ast.Name() | ast.Attribute() | ast.Subscript() if type(node.ctx) is ast.Load:
                reads.append(node)
            case ast.AugAssign(target):
                reads.append(target)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() if (
                node.lineno <= last_line and first_line <= (node.end_lineno or node.lineno)
            ):
                parts = [part for loop in node.generators for part in ast.walk(loop.target)]
                loop_variables.update(part.id for part in parts if isinstance(part, ast.Name))
        # The line range of a failed `for` or `with` includes its whole body.
        if isinstance(node, ast.stmt) and node.lineno > first_line:
            last_line = min(last_line, node.lineno - 1)
    reads = [node for node in reads if first_line <= node.lineno <= last_line]
    reads.sort(key=lambda node: (node.lineno, node.col_offset, node.end_col_offset))
    return reads, loop_variables
