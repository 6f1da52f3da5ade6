"""Python, as the terminal and scripted sessions run it."""

import __future__

import ast
import builtins
import linecache
import re
import sys
from collections import ChainMap, deque
from copy import copy
from types import CodeType
from typing import Any, Self

from trepl.core.process.statement_log import note_statement
from trepl.display.colour import columns_of
from trepl.display.values import format_value
from trepl.session import statements
from trepl.session.compiling import compile_statements, remember_source
from trepl.session.language import Hint, Language, Statement
from trepl.session.last_results import drop_error, drop_results, keep_result, show_with_user_hook
from trepl.session.namespace import PreloadedModules
from trepl.session.plots import compile_without_waiting
from trepl.session.transcript import CONTINUATION, PROMPT

_MAY_DEFINE = re.compile(r"\b(def|class|lambda)\b")
_SOURCES_KEPT = 1000


class Interpreter(Language):
    name = "python"
    script_suffix = ".py"
    statements_of = staticmethod(statements.statements_of)
    is_unfinished = staticmethod(statements.is_unfinished)
    indentation_after = staticmethod(statements.indentation_after)

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(namespace)
        self.preloaded = PreloadedModules(namespace)
        self.greeting = self.preloaded.greeting
        self._screen = sys.stdout
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # And those of `__future__`.
        self._evictable_sources: deque[str] = deque()
        sys.ps1, sys.ps2 = PROMPT, CONTINUATION  # Libraries tell an interactive session by these.

    def _statement(self, source: str) -> Statement | None:
        self.preloaded.bind_for(source)
        return super()._statement(source)

    def compile(self, source: str) -> Statement | None:
        filename = self._register(source)

        def to_code(tree: Any, mode: str) -> CodeType:
            code: CodeType = compile(tree, filename, mode, self._flags, dont_inherit=True)
            for feature in __future__.all_feature_names:
                self._flags |= code.co_flags & getattr(__future__, feature).compiler_flag
            return code

        flags = self._flags | ast.PyCF_ONLY_AST
        tree = compile(source, filename, "exec", flags, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        note_statement(filename, (n for each in tree.body for n in (each.lineno, each.end_lineno)))
        if not tree.body:
            return None

        def compile_tree(part: ast.Module) -> Statement:
            return compile_statements(source, part, to_code, self.namespace)

        if self.serves_windows:
            return compile_without_waiting(tree, compile_tree, self.namespace)
        return compile_tree(tree)

    def reset(self) -> None:
        """Delete the user's variables, and whatever else keeps their values alive."""
        for name in [*self.namespace]:
            if not (name.startswith("__") and name.endswith("__")):
                del self.namespace[name]
        self.namespace["__annotations__"] = {}
        self.preloaded = PreloadedModules(self.namespace)
        drop_results()
        drop_error()

    def with_copied_namespace(self) -> Self:
        other = copy(self)
        other.namespace = dict(self.namespace)
        return other

    def _register(self, source: str) -> str:
        """Name a statement for tracebacks. Only the source of definitions is never evicted."""
        filename = f"<input {self.history.next_label()}>"
        remember_source(filename, source)
        if not _MAY_DEFINE.search(source):
            self._evictable_sources.append(filename)
        if len(self._evictable_sources) > _SOURCES_KEPT:
            linecache.cache.pop(self._evictable_sources.popleft(), None)
        return filename

    def present(self, value: object) -> str:
        if value is None:
            return ""
        if sys.displayhook is not sys.__displayhook__:  # The user chose a printer, such as rich's.
            show_with_user_hook(value)
            return ""
        keep_result(value)
        return format_value(value)

    def format_error(self, error: BaseException, *, colour: bool = False) -> str:
        from trepl.display.tracebacks import format_traceback

        width = columns_of(self._screen)
        return format_traceback(error, colour=colour, width=width, unfold_with="%tb")

    def complete(self, before_cursor: str) -> tuple[str, list[str]]:
        from trepl.session.completion import complete

        self.preloaded.bind_all()
        return complete(before_cursor, ChainMap(self.namespace, vars(builtins)))

    def hint(self, before_cursor: str) -> Hint | None:
        from trepl.session.completion import hint

        self.preloaded.bind_for(before_cursor)
        return hint(before_cursor, ChainMap(self.namespace, vars(builtins)))
