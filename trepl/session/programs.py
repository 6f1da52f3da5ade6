"""`trepl FILE`, `-c` and `-m`: whole programs, run as Python runs them."""

import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import TracebackType
from typing import Any

from trepl.core.process import interrupts
from trepl.display.colour import columns_of, wants_colour
from trepl.display.fallback_traceback import format_with_fallback, safe_traceback
from trepl.session.compiling import remember_source
from trepl.session.isolation import UserOverrides
from trepl.session.last_results import keep_for_post_mortem
from trepl.session.namespace import set_up_main
from trepl.session.streams import is_closed_output, read_text


@dataclass(frozen=True)
class Program:
    namespace: dict[str, Any]
    _execute: Callable[[], object]

    def run(self, *, then_interact: bool) -> None:
        """Report an uncaught exception. It ends the process, unless a session is to follow."""
        sys.excepthook = _print_traceback
        interrupts.install()
        overrides = UserOverrides()
        overrides.__enter__()  # Left on for the program's threads, unless a session follows.
        try:
            self._execute()
        except BaseException as error:
            overrides.__exit__()
            exits = issubclass(type(error), SystemExit) and not then_interact
            if exits or is_closed_output(error):
                overrides.__enter__()
                raise
            keep_for_post_mortem(error)
            for hook in (getattr(sys, "excepthook", _print_traceback), _print_traceback):
                with suppress(Exception):  # The program's hook, or its standard error, is broken.
                    hook(type(error), error, safe_traceback(error))
                    break
            if not then_interact:
                # Let Python choose the exit status or signal, without a second report.
                sys.excepthook = lambda *_: None
                raise
        else:
            if then_interact:
                overrides.__exit__()


def from_code(code: str, argv: list[str], filename: str = "<command>") -> Program:
    remember_source(filename, code)
    return _from_source(code, filename, set_up_main(argv, ""))


def from_file(path: str, arguments: list[str]) -> Program:
    absolute = os.path.abspath(path)
    if pkgutil.get_importer(absolute):  # A folder or a zip file, with a __main__.py.
        return Program(set_up_main([path, *arguments], absolute), lambda: _run_module(None))
    source = read_text(path)
    namespace = set_up_main([path, *arguments], os.path.dirname(os.path.realpath(path)))
    namespace.update(
        __file__=absolute, __cached__=None, __loader__=SourceFileLoader("__main__", absolute)
    )
    return _from_source(source, absolute, namespace)


def from_module(name: str, arguments: list[str]) -> Program:
    return Program(set_up_main(["-m", *arguments], os.getcwd()), lambda: _run_module(name))


def _from_source(source: str, filename: str, namespace: dict[str, Any]) -> Program:
    return Program(
        namespace, lambda: exec(compile(source, filename, "exec", dont_inherit=True), namespace)
    )


def _run_module(name: str | None) -> None:
    # What `python -m` calls. runpy's public functions run in a module that they then discard.
    runpy._run_module_as_main(name or "__main__", alter_argv=bool(name))  # type: ignore[attr-defined]


def _print_traceback(
    _type: type[BaseException], error: BaseException, _traceback: TracebackType | None
) -> None:
    def report() -> str:
        from trepl.display.tracebacks import format_traceback

        colour, width = wants_colour(sys.stderr), columns_of(sys.stderr)
        return format_traceback(error, colour=colour, width=width)

    sys.stderr.write(format_with_fallback(report, error))
