"""Compiling Python statements into a function that returns the value of the last expression."""

import ast
import linecache
import re
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

_SEMICOLON = re.compile(rb"[\s\\]*;")


def compile_statements(
    source: str, tree: ast.Module, to_code: Callable[[Any, str], CodeType], *scopes: Any
) -> Callable[[], object]:
    """`to_code` compiles a tree in a mode. The scopes are those of `eval`."""
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or _ends_in_semicolon(source, last):
        return partial(eval, to_code(tree, "exec"), *scopes)
    tree.body.pop()
    before = partial(eval, to_code(tree, "exec"), *scopes)
    value = partial(eval, to_code(ast.Expression(last.value), "eval"), *scopes)
    return (lambda: before() or value()) if tree.body else value


def remember_source(filename: str, source: str) -> None:
    """Let tracebacks, `inspect` and debuggers find the lines of code that has no file."""
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[filename] = (len(source), None, lines, filename)


def _ends_in_semicolon(source: str, statement: ast.stmt) -> bool:
    assert statement.end_lineno is not None
    rest = source.split("\n", statement.end_lineno - 1)[-1].encode()  # Columns count bytes.
    return _SEMICOLON.match(rest[statement.end_col_offset :]) is not None
