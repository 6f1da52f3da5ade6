"""Python, as the terminal and scripted sessions run it."""

import __future__

import ast
import builtins
import linecache
import re
import sys
from collections import ChainMap, deque
from functools import partial
from types import CodeType
from typing import Any

from trepl.display.colour import columns_of
from trepl.display.values import format_value
from trepl.session import statements
from trepl.session.held import keep_result
from trepl.session.language import Hint, Language, Statement
from trepl.session.namespace import StartingNames
from trepl.session.transcript import CONTINUATION, PROMPT

_SEMICOLON = re.compile(rb"[\s\\]*;")
_MAY_DEFINE = re.compile(r"\b(def|class|lambda)\b")
_SOURCES_KEPT = 1000


class Interpreter(Language):
    name = "python"
    script_suffix = ".py"
    statements_of = staticmethod(statements.statements_of)
    is_unfinished = staticmethod(statements.is_unfinished)
    indentation_after = staticmethod(statements.indentation_after)

    def __init__(self, namespace: dict[str, Any], library: str = "trepl") -> None:
        super().__init__(namespace)
        self.starting_names = StartingNames(namespace, library)
        self.greeting = self.starting_names.greeting
        self._screen = sys.stdout
        self._count = 0
        self._future_flags = 0
        self._passing_sources: deque[str] = deque()
        sys.ps1, sys.ps2 = PROMPT, CONTINUATION  # Libraries tell an interactive session by these.

    def _statement(self, source: str) -> Statement | None:
        self.starting_names.bind_for(source)
        return super()._statement(source)

    def compile(self, source: str) -> Statement | None:
        filename, flags = self._register(source), self._future_flags
        tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        if not tree.body:
            return None
        last = tree.body[-1]
        if not isinstance(last, ast.Expr) or _ends_in_semicolon(source, last):
            return self._runner(compile(tree, filename, "exec", flags, dont_inherit=True))
        tree.body.pop()
        value = self._runner(compile(ast.Expression(last.value), filename, "eval", flags, True))
        if not tree.body:
            return value
        before = self._runner(compile(tree, filename, "exec", flags, dont_inherit=True))
        return lambda: before() or value()

    def _runner(self, code: CodeType) -> Statement:
        for feature in __future__.all_feature_names:
            self._future_flags |= code.co_flags & getattr(__future__, feature).compiler_flag
        return partial(eval, code, self.namespace)

    def _register(self, source: str) -> str:
        """Name a statement for tracebacks. Only definitions are remembered for ever."""
        self._count += 1
        filename = f"<input {self._count}>"
        remember_source(filename, source)
        if not _MAY_DEFINE.search(source):
            self._passing_sources.append(filename)
        if len(self._passing_sources) > _SOURCES_KEPT:
            linecache.cache.pop(self._passing_sources.popleft(), None)
        return filename

    def present(self, value: object) -> str:
        if value is None:
            return ""
        if sys.displayhook is not sys.__displayhook__:  # The user chose a printer, such as rich's.
            sys.displayhook(value)
            return ""
        keep_result(value)
        return format_value(value)

    def format_error(self, error: BaseException, *, colour: bool = False) -> str:
        from trepl.display.tracebacks import format_traceback

        return format_traceback(error, colour=colour, width=columns_of(self._screen))

    def complete(self, before_cursor: str) -> tuple[str, list[str]]:
        from trepl.session.assistance.completion import complete

        self.starting_names.bind_all()
        return complete(before_cursor, ChainMap(self.namespace, vars(builtins)))

    def hint(self, before_cursor: str) -> Hint | None:
        from trepl.session.assistance.signatures import hint

        self.starting_names.bind_for(before_cursor)
        return hint(before_cursor, ChainMap(self.namespace, vars(builtins)))


def remember_source(filename: str, source: str) -> None:
    """Let tracebacks, `inspect` and debuggers find the lines of code that has no file."""
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[filename] = (len(source), None, lines, filename)


def _ends_in_semicolon(source: str, statement: ast.stmt) -> bool:
    assert statement.end_lineno is not None
    rest = source.split("\n", statement.end_lineno - 1)[-1].encode()  # Columns count bytes.
    return _SEMICOLON.match(rest[statement.end_col_offset :]) is not None
