"""The kernel: IPython's, with trepl's names, display, timings and magics."""

from contextvars import ContextVar
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.zmqshell import ZMQInteractiveShell
from traitlets import Type

from trepl import __version__
from trepl.core.process import interrupts
from trepl.display.timing import Timing
from trepl.jupyter.cells import Cells
from trepl.jupyter.formatting import format_tensors
from trepl.jupyter.magics import register_magics
from trepl.jupyter.patches import Patches
from trepl.jupyter.recorder import record_output
from trepl.jupyter.results import keep_few_results, yield_when_short
from trepl.session import imports
from trepl.session.log import Log
from trepl.session.magics.table import MAGICS
from trepl.session.namespace import StartingNames
from trepl.session.transcript import prompted_statements

_request_timing: ContextVar[Timing] = ContextVar("request_timing")


class TreplShell(ZMQInteractiveShell):
    def init_user_ns(self) -> None:
        """`%reset` calls this too."""
        super().init_user_ns()
        self.starting_names = StartingNames(self.user_ns)

    def transform_cell(self, raw_cell: str) -> str:
        python: str = super().transform_cell(raw_cell)
        if "get_ipython()" in python:  # A magic may run any code.
            self.starting_names.bind_all()
        self.starting_names.bind_for(python)
        return python


class TreplKernel(IPythonKernel):
    implementation = "trepl"
    implementation_version = __version__
    shell_class = Type(TreplShell)
    shell: TreplShell

    def __init__(self, **kwargs: Any) -> None:
        imports.install()
        super().__init__(**kwargs)
        shell, patches = self.shell, Patches()
        shell.banner1 = shell.starting_names.greeting + "\n"
        self._cells = Cells(shell, patches)
        self._log = Log()
        record_output(shell, patches, self._log)
        format_tensors(shell, patches)
        keep_few_results(shell, patches)
        yield_when_short(shell, patches)
        magics = [magic for magic in MAGICS.values() if magic.in_kernel]
        register_magics(shell, patches, magics, self._log.text)

    async def do_execute(self, code: str, silent: bool, *args: Any, **kwargs: Any) -> Any:
        """Run a cell. One that was pasted with prompts runs statement by statement."""
        replies = []
        total = Timing()
        for source in prompted_statements(code) or [code]:
            interrupts.install()
            self._cells.begin()
            replies.append(await super().do_execute(source, silent, *args, **kwargs))
            total = total.plus(self._cells.end(silent))
            interrupted = replies[-1].get("ename") == "KeyboardInterrupt"
            if source.strip() and not silent:
                self._log.add(source.strip("\n"), interrupted=interrupted)
            if interrupted:
                break
        _request_timing.set(total)
        reply = next((reply for reply in replies if reply["status"] != "ok"), replies[-1])
        payload = [item for each in replies for item in each["payload"]]  # Such as pages of help.
        return reply | {"execution_count": replies[-1]["execution_count"], "payload": payload}

    def do_complete(self, *args: Any, **kwargs: Any) -> Any:
        self.shell.starting_names.bind_all()
        return super().do_complete(*args, **kwargs)

    def do_inspect(self, *args: Any, **kwargs: Any) -> Any:
        self.shell.starting_names.bind_all()
        return super().do_inspect(*args, **kwargs)

    def finish_metadata(self, parent: Any, metadata: Any, reply_content: Any) -> Any:
        metadata = super().finish_metadata(parent, metadata, reply_content)
        return metadata | {"trepl": _request_timing.get(Timing())._asdict()}
