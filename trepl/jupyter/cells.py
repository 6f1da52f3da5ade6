"""Hooks into IPython's execution of a cell: its timing, and trepl's traceback if it fails."""

import os
import re
import sys
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any

from IPython.core import interactiveshell
from IPython.core.error import UsageError

from trepl.core.process.statement_log import note_statement
from trepl.display.colour import dim
from trepl.display.fallback_traceback import format_with_fallback, safe_message, safe_name
from trepl.display.timing import Timing
from trepl.display.warning_text import format_warning
from trepl.display.wrapping import wrap_lines
from trepl.jupyter.patches import Method, Patches
from trepl.jupyter.streams import Streams
from trepl.session.debug_modes import check_mode_coverage
from trepl.session.isolation import UserOverrides, exit_forked_child
from trepl.session.last_results import last_error
from trepl.session.stopwatch import Stopwatch
from trepl.session.streams import flush_standard_streams

_OUTPUTS = ("stream", "display_data", "execute_result", "error", "clear_output")
_WIDTH = 100


def _theme_neutral(text: str) -> str:
    """Jupyter's grey vanishes in its dark theme. No cyan is readable in both, so that is bold."""
    return text.replace("\x1b[90m", "\x1b[38;5;244m").replace("\x1b[36m", "\x1b[1m")


@dataclass
class Cell:
    """The state of the cell that is running."""

    request: object = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    started: bool = False
    displayed: bool = False
    timing_shown: bool = False


class _ThreadState(threading.local):
    """Subshells run cells at the same time, each on its own thread."""

    cell: Cell | None = None


class CellHooks:
    """Patches a shell. The owner calls `begin` and `end` around each cell."""

    def __init__(self, shell: Any, patches: Patches) -> None:
        self._shell = shell
        self._thread_state = _ThreadState()
        self._cell_numbers: dict[str, int] = {}
        self._last_output: tuple[str, dict[str, Any]] = "", {}
        self._process = os.getpid()
        self._streams = Streams(patches)
        self._overrides = UserOverrides()
        vars(interactiveshell).update(exec=exec, eval=eval)  # `run_code` must not get the user's.
        without_overrides = self._overrides.call_without
        if session := getattr(shell.displayhook, "session", None):
            patches.wrap(session, "pack", _pack_with_escapes)
            patches.wrap(session, "send", self._send)
        patches.wrap(shell, "run_ast_nodes", self._run)
        patches.wrap(shell, "run_code", self._run_statement)
        patches.wrap(shell.display_trap, "hook", partial(without_overrides, self._show_result))
        patches.wrap(shell.display_pub, "publish", self._publish)
        patches.wrap(warnings, "formatwarning", partial(format_warning, name_file=self._name_file))
        # Replacing InteractiveTB would miss syntax errors and groups, which IPython routes past it.
        patches.wrap(shell, "showtraceback", partial(without_overrides, self._show_traceback))
        patches.wrap(shell, "_showtraceback", _show_wrapped)
        patches.wrap(shell, "showsyntaxerror", self._show_syntax_error)
        if hasattr(shell, "_format_exception_for_storage"):  # Since IPython 9.
            patches.wrap(shell, "_format_exception_for_storage", self._error_for_history)

    @property
    def current(self) -> Cell | None:
        return self._thread_state.cell

    def begin(self, request: object = None) -> None:
        self._thread_state.cell = Cell(request)
        self._last_output = "", {}

    def end(self, silent: bool = False) -> Timing:
        cell, self._thread_state.cell = self.current or Cell(), None
        timing = cell.stopwatch.timing
        if cell.started and not (silent or cell.timing_shown):
            self._show_timing(timing, cell.displayed)
        return timing

    def _show_timing(self, timing: Timing, displayed: bool) -> None:
        """It looks the same as in a traceback, whichever kind of output carries it."""
        flush_standard_streams()
        line = _theme_neutral(dim(timing.line()))
        kind, content = self._last_output
        if kind == "clear_output" and content["wait"]:
            return  # Any output would wipe the last frame of an animation.
        if displayed:  # Clients would count another display as one of the user's.
            is_mid_line = content.get("name") == "stdout" and not content["text"].endswith("\n")
            print("\n" * is_mid_line + line, flush=True)
        else:
            self._shell.display_pub.publish({"text/plain": line})

    def _send(self, send: Method, *args: Any, **kwargs: Any) -> Any:
        message = send(*args, **kwargs)
        if message and message["header"]["msg_type"] in _OUTPUTS:
            kind, content = message["header"]["msg_type"], message["content"]
            self._last_output = kind, content if kind in ("stream", "clear_output") else {}
        return message

    async def _run(
        self, run: Method, nodes: list[Any], filename: str, *args: Any, **kwargs: Any
    ) -> Any:
        cell = self.current
        if cell is None or cell.started or not nodes:  # Magics run cells within the cell.
            return await run(nodes, filename, *args, **kwargs)
        cell.started = True
        result = kwargs["result"]
        self._cell_numbers[filename] = result.execution_count
        try:
            with cell.stopwatch, self._streams.in_order():
                return await run(nodes, filename, *args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:  # It came while waiting for the device.
            result.error_in_exec = error
            self._shell.showtraceback()
            return True
        finally:
            if os.getpid() != self._process:
                exit_forked_child(result.error_in_exec, self._report)
            if result.error_in_exec is not None:
                result.error_in_exec = _serializable(result.error_in_exec)
            self._streams.sync()
            check_mode_coverage()

    async def _run_statement(self, run: Method, code: CodeType, *args: Any, **kwargs: Any) -> Any:
        note_statement(code.co_filename, (line for _, _, line in code.co_lines()))
        if self._overrides.thread or threading.current_thread() is not threading.main_thread():
            return await run(code, *args, **kwargs)
        with self._overrides:
            return await run(code, *args, **kwargs)

    def _show_result(self, show: Method, result: object = None) -> None:
        cell = self.current
        if cell is None or not cell.stopwatch.running:
            show(result)
        elif os.getpid() == self._process:
            cell.stopwatch.stop()  # Printing is not counted.
            self._streams.sync()
            show(result)
            cell.stopwatch.start()

    def _publish(self, publish: Method, *args: Any, **kwargs: Any) -> None:
        if self.current:
            self.current.displayed = True
        publish(*args, **kwargs)

    def _show_traceback(
        self, show: Method, exc_tuple: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        error = exc_tuple[1] if exc_tuple else sys.exception()
        is_repeat = error is None  # As by %tb.
        error = last_error() if is_repeat else error
        if os.getpid() != self._process:
            return  # The child reports it as it ends.
        if error is None:
            show(exc_tuple, *args, **kwargs)
        elif issubclass(type(error), UsageError):  # A typo must not replace the last error.
            self._streams.sync()
            self._shell.show_usage_error(_serializable(error))
        elif kwargs.get("exception_only") and _serializable(error) is error:
            self._streams.sync()
            show(exc_tuple, *args, **kwargs)
        else:
            _, _, self._shell.InteractiveTB.tb = self._shell._get_exc_info(exc_tuple)  # For %debug.
            self._publish_error(error, full=is_repeat)
            if self._shell.call_pdb:
                self._shell.debugger(force=True)

    def _show_syntax_error(self, *_: Any, **__: Any) -> None:
        self._publish_error(self._shell._get_exc_info()[1])

    def _error_for_history(self, _: Method, error: BaseException) -> dict[str, object]:
        """IPython would write a traceback of its own, which takes seconds for a deep one."""
        lines = _theme_neutral(self._report(error)).splitlines()
        return {"ename": safe_name(error), "evalue": safe_message(error), "traceback": lines}

    def _publish_error(self, error: BaseException, full: bool = False) -> None:
        timing = ""
        if cell := self.current:
            try:
                cell.stopwatch.stop(error)
            except Exception as device_error:  # The first error is its context.
                error = device_error
            cell.timing_shown = True
            timing = dim(cell.stopwatch.timing.line())
        lines = _theme_neutral(self._report(error, full) + timing).splitlines()
        self._streams.sync()
        error = _serializable(error)
        self._shell._showtraceback(type(error), error, lines)

    def _report(self, error: BaseException, full: bool = False) -> str:
        return format_with_fallback(partial(self._format_error, error, full), error)

    def _format_error(self, error: BaseException, full: bool) -> str:
        from trepl.display.tracebacks import format_traceback

        unfold_with = None if full else "%tb"
        report = format_traceback(
            error, colour=True, name_file=self._name_file, width=_WIDTH, unfold_with=unfold_with
        )
        return re.sub(r", in <cell line: \d+>", ", in <module>", report)  # IPython 7's name.

    def _name_file(self, filename: str) -> str:
        # IPython 7 keeps no numbers, and ours begin where the extension was loaded.
        numbers = getattr(self._shell.compile, "_filename_map", {})
        number = numbers.get(filename) or self._cell_numbers.get(filename)
        return f"In[{number}]" if number else filename


def _serializable(error: BaseException) -> BaseException:
    """The error, or a plain copy if ipykernel would fail on it and never send its reply."""
    with suppress(BaseException):
        if error and str(error) is not None and error.__class__.__name__ == safe_name(error):
            return error
    substitute: BaseException = type(safe_name(error), (Exception,), {})(safe_message(error))
    return substitute


def _pack_with_escapes(pack: Method, content: object) -> Any:
    """UTF-8 has no lone surrogates, so they go as escapes."""
    try:
        return pack(content)
    except UnicodeEncodeError:
        return pack(_escaped(content))


def _escaped(value: object) -> object:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_escaped(key): _escaped(item) for key, item in value.items()}
    return [_escaped(item) for item in value] if isinstance(value, list | tuple) else value


def _show_wrapped(show: Method, kind: type, error: BaseException, lines: list[str]) -> None:
    """JupyterLab would break a message in mid-word. Each stays one item, for other clients.

    This comes after `%save` has taken the lines, since a transcript's are not wrapped.
    """
    show(kind, error, [line if line[:1] == " " else wrap_lines(line, _WIDTH) for line in lines])
