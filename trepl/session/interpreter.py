"""Running one statement, for the terminal and for scripted sessions."""

import __future__

import ast
import builtins
import linecache
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import CodeType
from typing import Any

from trepl.display.timing import PAGE_WIDTH, Timing
from trepl.display.values import format_value
from trepl.session.magics import UsageError
from trepl.session.magics.syntax import parse_call
from trepl.session.namespace import StartingNames
from trepl.session.stopwatch import Stopwatch
from trepl.session.transcript import CONTINUATION, PROMPT

_SEMICOLON = re.compile(rb"[\s\\]*;")


@dataclass(frozen=True)
class Outcome:
    """What a front has to show. A comment has nothing, not even a timing."""

    text: str = ""
    error: BaseException | None = None
    timing: Timing | None = None


class Interpreter:
    """It is also the `Front` that magics see."""

    width = PAGE_WIDTH

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.starting_names = StartingNames(namespace)
        self._count = 0
        self._future_flags = 0
        sys.ps1, sys.ps2 = PROMPT, CONTINUATION  # Libraries tell an interactive session by these.

    def run(self, source: str) -> Outcome:
        """Run and time a statement. Of its exceptions, only SystemExit passes to the caller."""
        stopwatch = Stopwatch()
        try:
            self._count += 1
            statement = self._statement(source)
            if statement is None:
                return Outcome()
            with stopwatch:
                value = statement()
            return Outcome(_present(value), timing=stopwatch.timing)
        except SystemExit:
            raise
        except UsageError as error:  # A slip in a magic must not cost the error being debugged.
            return Outcome(error=error, timing=stopwatch.timing)
        except BaseException as error:
            keep_for_post_mortem(error)
            return Outcome(error=error, timing=stopwatch.timing)

    @property
    def last_error(self) -> BaseException | None:
        return getattr(sys, "last_value", None)

    def prepare(self, source: str) -> Callable[[], object]:
        return self._statement(source) or (lambda: None)

    def show(self, text: str, html: str | None = None) -> None:
        print(text.removesuffix("\n"))

    def post_mortem(self, error: BaseException) -> None:
        import pdb

        pdb.post_mortem(error.__traceback__)

    def transcript(self) -> str:
        return ""

    def _statement(self, source: str) -> Callable[[], object] | None:
        self.starting_names.bind_for(source)
        if call := parse_call(source):
            from trepl.session.magics.table import find_magic

            return partial(find_magic(call.name).run, self, call.line, call.cell)
        match self._compile(source, f"<input {self._count}>"):
            case [code]:
                return partial(eval, code, self.namespace)
            case [code, shown]:
                return lambda: eval(code, self.namespace) or eval(shown, self.namespace)
        return None

    def _compile(self, source: str, filename: str) -> list[CodeType]:
        """Code to evaluate in turn. The last gives the value to show, or None."""
        remember_source(filename, source)
        flags = self._future_flags
        tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        if not tree.body:
            return []

        last, shown = tree.body[-1], []
        if isinstance(last, ast.Expr) and not _ends_in_semicolon(source, last):
            tree.body.pop()
            shown = [compile(ast.Expression(last.value), filename, "eval", flags, True)]
        code = compile(tree, filename, "exec", flags, dont_inherit=True)
        for feature in __future__.all_feature_names:
            self._future_flags |= code.co_flags & getattr(__future__, feature).compiler_flag
        return [code, *shown] if tree.body else shown


def remember_source(filename: str, source: str) -> None:
    """Let tracebacks, `inspect` and debuggers find the lines of code that has no file."""
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[filename] = (len(source), None, lines, filename)


def keep_for_post_mortem(error: BaseException) -> None:
    """Leave an error where `pdb.pm()` looks."""
    vars(sys).update(
        last_exc=error, last_type=type(error), last_value=error, last_traceback=error.__traceback__
    )


def _ends_in_semicolon(source: str, statement: ast.stmt) -> bool:
    assert statement.end_lineno is not None
    rest = source.split("\n", statement.end_lineno - 1)[-1].encode()  # Columns count bytes.
    return _SEMICOLON.match(rest[statement.end_col_offset :]) is not None


def _present(value: object) -> str:
    if value is None:
        return ""
    if sys.displayhook is not sys.__displayhook__:  # The user chose a printer, such as rich's.
        sys.displayhook(value)
        return ""
    vars(builtins)["_"] = value
    return format_value(value)
