"""The kernel: IPython's, with a timing for each cell."""

import html
import sys
from contextvars import ContextVar
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from traitlets import Type

from trepl import __version__
from trepl.display.colour import dim
from trepl.display.timing import Timing
from trepl.jupyter.shell import Cell, TreplShell, current_cell
from trepl.session import imports
from trepl.session.namespace import GREETING
from trepl.session.transcript import prompted_statements

_TIMING_STYLE = "text-align: right; font-family: monospace; font-size: smaller; opacity: 0.6"

_request_timing: ContextVar[Timing] = ContextVar("request_timing")


class TreplKernel(IPythonKernel):
    implementation = "trepl"
    implementation_version = __version__
    shell_class = Type(TreplShell)
    shell: TreplShell

    def __init__(self, **kwargs: Any) -> None:
        imports.install()
        super().__init__(**kwargs)
        self.shell.banner1 = GREETING + "\n"

    async def do_execute(self, code: str, silent: bool, *args: Any, **kwargs: Any) -> Any:
        """Run a cell. One that was pasted with prompts runs statement by statement."""
        replies = []
        total = Timing()
        for source in prompted_statements(code) or [code]:
            cell = Cell()
            current_cell.set(cell)
            replies.append(await super().do_execute(source, silent, *args, **kwargs))
            cell.finished = True
            total = total.plus(cell.stopwatch.timing)
            if cell.started and not cell.timing_shown and not silent:
                self._show_timing(cell)
            if replies[-1].get("ename") == "KeyboardInterrupt":
                break
        _request_timing.set(total)
        reply = next((reply for reply in replies if reply["status"] != "ok"), replies[-1])
        return reply | {"execution_count": replies[-1]["execution_count"]}

    def finish_metadata(self, parent: Any, metadata: Any, reply_content: Any) -> Any:
        metadata = super().finish_metadata(parent, metadata, reply_content)
        return metadata | {"trepl": _request_timing.get(Timing())._asdict()}

    def _show_timing(self, cell: Cell) -> None:
        timing = cell.stopwatch.timing
        if cell.displayed:
            # Clients take each display of such a cell for one of the user's, so this one is text.
            print(dim(timing.line()), file=sys.stdout, flush=True)
        else:
            markup = f'<div style="{_TIMING_STYLE}">{html.escape(str(timing))}</div>'
            self.shell.display_pub.publish({"text/plain": timing.line(), "text/html": markup})
