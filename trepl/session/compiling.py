"""Compiling Python statements, which may `await`, into a function that returns the last value."""

import ast
import codeop
import linecache
import re
import warnings
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from inspect import CO_COROUTINE
from types import CodeType
from typing import Any

_SEMICOLON = re.compile(rb"[\s\\]*;")
COMPILE_ERRORS = (SyntaxError, ValueError, OverflowError, MemoryError, RecursionError)


class Syntax(Enum):
    INVALID = auto()
    INCOMPLETE = auto()
    BLOCK = auto()
    """Complete, but it ends in an indented block, which may go on."""
    COMPLETE = auto()


def syntax_of(source: str) -> Syntax:
    compiler = codeop.CommandCompiler()
    compiler.compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):
            if compiler(source, symbol="exec") is None:
                return Syntax.INCOMPLETE
            body = ast.parse(source).body
    except COMPILE_ERRORS:
        return Syntax.INVALID
    last = body[-1] if body else None
    is_block = hasattr(last, "body") or isinstance(last, ast.Match)
    return Syntax.BLOCK if last and is_block and last.end_lineno != last.lineno else Syntax.COMPLETE


def compile_statements(
    source: str, tree: ast.Module, to_code: Callable[[Any, str], CodeType], *scopes: Any
) -> Callable[[], object]:
    """`to_code` compiles a tree in a mode. The scopes are those of `eval`."""
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or _ends_in_semicolon(source, last):
        return _runner(to_code(tree, "exec"), scopes)
    tree.body.pop()
    before = _runner(to_code(tree, "exec"), scopes)
    value = _runner(to_code(ast.Expression(last.value), "eval"), scopes)
    return (lambda: before() or value()) if tree.body else value


def remember_source(filename: str, source: str) -> None:
    """Let tracebacks, `inspect` and debuggers find the lines of code that has no file."""
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[filename] = (len(source), None, lines, filename)


def _runner(code: CodeType, scopes: tuple[Any, ...]) -> Callable[[], object]:
    run = partial(eval, code, *scopes)
    if not code.co_flags & CO_COROUTINE:
        return run
    from trepl.session.event_loop import run_coroutine

    return lambda: run_coroutine(run())


def _ends_in_semicolon(source: str, statement: ast.stmt) -> bool:
    assert statement.end_lineno is not None
    rest = source.split("\n", statement.end_lineno - 1)[-1].encode()  # Columns count bytes.
    return _SEMICOLON.match(rest[statement.end_col_offset :]) is not None
