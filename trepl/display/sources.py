"""Finding an object's source, also where `inspect` cannot: for a class typed in a session."""

import ast
import inspect
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

scripts_run: list[str] = []
"""The files that `%run` has run as `__main__`."""


class Source(NamedTuple):
    file: str
    line: int
    text: str


def definition_of(value: Any) -> Any:
    """The function, class or module whose code stands behind a value."""
    kind = type(value)
    if issubclass(kind, property):
        return definition_of(value.fget)
    try:
        if inspect.isclass(value) or inspect.ismodule(value):
            return value
        inner = inspect.unwrap(value) if callable(value) else value
        return inner if inspect.isroutine(inner) else kind
    except Exception:  # Its `__getattr__` raises what it likes, or invents attributes.
        return kind


def find_source(value: object) -> Source | None:
    definition = definition_of(value)
    if isinstance(definition, type) and (source := class_source(definition)):
        return source
    try:
        lines, first = inspect.getsourcelines(definition)
        return Source(inspect.getfile(definition), max(first, 1), "".join(lines))
    except Exception:  # It is written in C, was made at run time, or its file has changed.
        return None


def class_source(kind: type) -> Source | None:
    """Its methods tell the file, and which of several definitions made it.

    `inspect` asks the class's module, but `__main__` has no file, and others only export it.
    A session's class without methods is taken to come from its latest definition.
    """
    methods = list(_method_codes(kind))
    files = list(dict.fromkeys(code.co_filename for code in methods))
    if not files and kind.__module__ == "__main__":
        typed = [file for file, entry in linecache.cache.items() if entry[1:2] == (None,)]
        files = [*scripts_run, *typed][::-1]
    for file in files:
        linecache.checkcache(file)
        lines = linecache.getlines(file)
        for name, node in reversed([*_classes(_parse(lines, kind.__name__))]):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            span = range(first, (node.end_lineno or first) + 1)
            has_method = any(code.co_firstlineno in span for code in methods)
            if name == kind.__qualname__ and (has_method or not methods):
                return Source(file, first, "".join(lines[first - 1 : span.stop - 1]))
    return None


def _method_codes(kind: type) -> Iterator[CodeType]:
    for member in vars(kind).values():
        function = definition_of(member)
        if type(function) is FunctionType:
            code = function.__code__
            if code.co_qualname.startswith(f"{kind.__qualname__}."):
                yield code


def _parse(lines: list[str], class_name: str) -> ast.AST:
    source = "".join(lines)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source if class_name in source else "")
    except (SyntaxError, ValueError):
        return ast.Pass()


def _classes(node: ast.AST, scope: str = "") -> Iterator[tuple[str, ast.ClassDef]]:
    """Each class definition, with its qualified name."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield scope + child.name, child
            yield from _classes(child, f"{scope}{child.name}.")
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _classes(child, f"{scope}{child.name}.<locals>.")
        elif not isinstance(child, ast.expr):
            yield from _classes(child, scope)
