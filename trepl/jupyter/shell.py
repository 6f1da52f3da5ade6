"""IPython's shell, with trepl's names, tracebacks and stopwatch."""

import sys
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ipykernel.displayhook import ZMQShellDisplayHook
from ipykernel.zmqshell import ZMQDisplayPublisher, ZMQInteractiveShell
from IPython.core.error import UsageError
from traitlets import Type

from trepl.display.colour import dim
from trepl.display.tracebacks import format_traceback
from trepl.session.namespace import StartingNames
from trepl.session.stopwatch import Stopwatch


@dataclass
class Cell:
    """What the shell has seen of the code that the kernel asked it to run."""

    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    started: bool = False
    finished: bool = False
    displayed: bool = False
    timing_shown: bool = False


current_cell: ContextVar[Cell | None] = ContextVar("current_cell", default=None)
"""Subshells run cells at the same time, each on its own thread."""


class _ResultHook(ZMQShellDisplayHook):
    def __call__(self, result: object = None) -> None:
        cell = current_cell.get()
        if cell is None or not cell.stopwatch.running:
            super().__call__(result)
            return
        cell.stopwatch.stop()  # Printing is not counted.
        super().__call__(result)
        cell.stopwatch.start()


class _DisplayPublisher(ZMQDisplayPublisher):
    def publish(self, *args: Any, **kwargs: Any) -> None:
        if cell := current_cell.get():
            cell.displayed = True
        super().publish(*args, **kwargs)


class TreplShell(ZMQInteractiveShell):
    displayhook_class = Type(_ResultHook)
    display_pub_class = Type(_DisplayPublisher)

    def init_user_ns(self) -> None:
        super().init_user_ns()
        StartingNames(self.user_ns).bind_all()

    async def run_ast_nodes(self, nodelist: list[Any], *args: Any, **kwargs: Any) -> Any:
        cell = current_cell.get()
        if cell is None or cell.started or not nodelist:  # Magics run cells within the cell.
            return await super().run_ast_nodes(nodelist, *args, **kwargs)
        cell.started = True
        try:
            with cell.stopwatch:
                return await super().run_ast_nodes(nodelist, *args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:  # It came while waiting for the device.
            kwargs["result"].error_in_exec = error
            self.showtraceback()
            return True

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        # Replacing InteractiveTB would miss syntax errors and groups, which IPython routes past it.
        error = exc_tuple[1] if exc_tuple else sys.exception() or getattr(sys, "last_value", None)
        if error is None or isinstance(error, UsageError) or kwargs.get("exception_only"):
            super().showtraceback(exc_tuple, *args, **kwargs)
            return
        _, _, self.InteractiveTB.tb = self._get_exc_info(exc_tuple)  # Both are for %debug.
        self._publish_error(error)
        if self.call_pdb:
            self.debugger(force=True)

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self._publish_error(self._get_exc_info()[1])

    def _publish_error(self, error: BaseException) -> None:
        cell = current_cell.get()
        timing = []
        if cell and not cell.finished:
            try:
                cell.stopwatch.stop(error)
            except Exception as device_error:  # The first error is its context.
                error = device_error
            cell.timing_shown = True
            timing = [dim(cell.stopwatch.timing.line())]
        report = format_traceback(error, colour=True, name_file=self._name_file)
        self._showtraceback(type(error), error, [*report.splitlines(), *timing])

    def _name_file(self, filename: str) -> str:
        if not hasattr(self.compile, "format_code_name"):  # IPython 7, as on Colab.
            return filename
        cell_name = self.compile.format_code_name(filename)
        return cell_name[1] if cell_name else filename
