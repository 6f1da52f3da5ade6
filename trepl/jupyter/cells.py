"""A timing for each cell, and trepl's traceback for one that fails."""

import html
import re
import sys
import threading
from dataclasses import dataclass, field
from typing import Any

from IPython.core.error import UsageError

from trepl.display.colour import dim
from trepl.display.timing import Timing
from trepl.jupyter.patches import Method, Patches
from trepl.session.held import last_error
from trepl.session.stopwatch import Stopwatch

_TIMING_STYLE = "text-align: right; font-family: monospace; font-size: smaller; opacity: 0.6"
_WIDTH = 100


def _legible(text: str) -> str:
    """Jupyter's grey vanishes in its dark theme, and its cyan in the light one. These suit both."""
    return text.replace("\x1b[90m", "\x1b[38;5;244m").replace("\x1b[36m", "\x1b[38;5;31m")


@dataclass
class Cell:
    """What the shell has seen of the code that it was asked to run."""

    request: object = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    started: bool = False
    displayed: bool = False
    timing_shown: bool = False


class _Running(threading.local):
    """Subshells run cells at the same time, each on its own thread."""

    cell: Cell | None = None


class Cells:
    """Watches a shell. Its owner says where each cell begins and ends."""

    def __init__(self, shell: Any, patches: Patches) -> None:
        self._shell = shell
        self._running = _Running()
        self._cell_numbers: dict[str, int] = {}
        patches.wrap(shell, "run_ast_nodes", self._run)
        patches.wrap(shell.display_trap, "hook", self._show_result)
        patches.wrap(shell.display_pub, "publish", self._publish)
        # Replacing InteractiveTB would miss syntax errors and groups, which IPython routes past it.
        patches.wrap(shell, "showtraceback", self._show_traceback)
        patches.wrap(shell, "showsyntaxerror", self._show_syntax_error)
        if hasattr(shell, "_format_exception_for_storage"):  # Since IPython 9.
            patches.wrap(shell, "_format_exception_for_storage", self._error_for_history)

    @property
    def current(self) -> Cell | None:
        return self._running.cell

    def begin(self, request: object = None) -> None:
        self._running.cell = Cell(request)

    def end(self, silent: bool = False) -> Timing:
        cell, self._running.cell = self.current or Cell(), None
        timing = cell.stopwatch.timing
        if silent or cell.timing_shown or not cell.started:
            return timing
        if cell.displayed:
            # Clients take each display of such a cell for one of the user's, so this one is text.
            print(_legible(dim(timing.line())), flush=True)
        else:
            markup = f'<div style="{_TIMING_STYLE}">{html.escape(str(timing))}</div>'
            self._shell.display_pub.publish({"text/plain": timing.line(), "text/html": markup})
        return timing

    async def _run(
        self, run: Method, nodes: list[Any], filename: str, *args: Any, **kwargs: Any
    ) -> Any:
        cell = self.current
        if cell is None or cell.started or not nodes:  # Magics run cells within the cell.
            return await run(nodes, filename, *args, **kwargs)
        cell.started = True
        self._cell_numbers[filename] = kwargs["result"].execution_count
        try:
            with cell.stopwatch:
                return await run(nodes, filename, *args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:  # It came while waiting for the device.
            kwargs["result"].error_in_exec = error
            self._shell.showtraceback()
            return True

    def _show_result(self, show: Method, result: object = None) -> None:
        cell = self.current
        if cell is None or not cell.stopwatch.running:
            show(result)
            return
        cell.stopwatch.stop()  # Printing is not counted.
        show(result)
        cell.stopwatch.start()

    def _publish(self, publish: Method, *args: Any, **kwargs: Any) -> None:
        if self.current:
            self.current.displayed = True
        publish(*args, **kwargs)

    def _show_traceback(
        self, show: Method, exc_tuple: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        error = exc_tuple[1] if exc_tuple else sys.exception() or last_error()
        has_own_form = hasattr(error, "_render_traceback_")
        if isinstance(error, UsageError):  # A slip must not cost the error being debugged.
            self._shell.show_usage_error(error)
        elif error is None or has_own_form or kwargs.get("exception_only"):
            show(exc_tuple, *args, **kwargs)
        else:
            _, _, self._shell.InteractiveTB.tb = self._shell._get_exc_info(exc_tuple)  # For %debug.
            self._publish_error(error)
            if self._shell.call_pdb:
                self._shell.debugger(force=True)

    def _show_syntax_error(self, *_: Any, **__: Any) -> None:
        self._publish_error(self._shell._get_exc_info()[1])

    def _error_for_history(self, _: Method, error: BaseException) -> dict[str, object]:
        """IPython would write a traceback of its own, which takes seconds for a deep one."""
        lines = _legible(self._report(error)).splitlines()
        return {"ename": type(error).__name__, "evalue": str(error), "traceback": lines}

    def _publish_error(self, error: BaseException) -> None:
        timing = ""
        if cell := self.current:
            try:
                cell.stopwatch.stop(error)
            except Exception as device_error:  # The first error is its context.
                error = device_error
            cell.timing_shown = True
            timing = dim(cell.stopwatch.timing.line())
        lines = _legible(self._report(error) + timing).splitlines()
        self._shell._showtraceback(type(error), error, lines)

    def _report(self, error: BaseException) -> str:
        from trepl.display.tracebacks import format_traceback

        report = format_traceback(error, colour=True, name_file=self._name_file, width=_WIDTH)
        return re.sub(r", in <cell line: \d+>", ", in <module>", report)  # IPython 7's name.

    def _name_file(self, filename: str) -> str:
        # IPython 7 keeps no numbers, and ours begin where the extension was loaded.
        theirs = getattr(self._shell.compile, "_filename_map", {})
        number = theirs.get(filename) or self._cell_numbers.get(filename)
        return f"In[{number}]" if number else filename
