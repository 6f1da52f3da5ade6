"""The kernel: IPython's, with trepl's names, display, timings and magics."""

import sys
from contextvars import ContextVar
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.zmqshell import ZMQInteractiveShell
from traitlets import Type

from trepl.core.process import interrupts
from trepl.display.arrays import printable
from trepl.display.timing import Timing
from trepl.jupyter.cells import CellHooks
from trepl.jupyter.debugger import skip_own_code
from trepl.jupyter.formatting import format_tensors
from trepl.jupyter.inspection import find_class_sources
from trepl.jupyter.magics import register_magics
from trepl.jupyter.output_cache import limit_output_cache, release_on_oom
from trepl.jupyter.patches import Method, Patches
from trepl.jupyter.prompts import spare_strings
from trepl.session import imports
from trepl.session.language import Language
from trepl.session.namespace import PreloadedModules
from trepl.session.transcript_log import TranscriptLog
from trepl.torch import version


def _record_output(shell: Any, patches: Patches, log: TranscriptLog) -> None:
    """Capture for `%save` what a terminal would have shown on standard output."""

    def write(original: Method, text: str) -> Any:
        written = original(text)
        log.capture(text)
        return written

    def format_result(original: Method, result: object) -> Any:
        data, metadata = original(result)
        if "text/plain" in data:
            log.capture(data["text/plain"] + ("\n\n" if printable(result) else "\n"))
        return data, metadata

    def publish(original: Method, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        original(data, *args, **kwargs)
        if "text/plain" in data and not kwargs.get("update"):
            log.capture(f"{data['text/plain']}\n")

    def show_error(original: Method, kind: type, error: BaseException, lines: list[str]) -> None:
        original(kind, error, lines)
        log.capture("".join(f"{line}\n" for line in lines))

    patches.wrap(sys.stdout, "write", write)
    patches.wrap(shell.displayhook, "compute_format_data", format_result)
    patches.wrap(shell.display_pub, "publish", publish)
    patches.wrap(shell, "_showtraceback", show_error)


_request_timing: ContextVar[Timing] = ContextVar("request_timing")


class TreplShell(ZMQInteractiveShell):
    def init_user_ns(self) -> None:
        """`%reset` calls this too."""
        super().init_user_ns()
        self.preloaded = PreloadedModules(self.user_ns)

    def transform_cell(self, raw_cell: str) -> str:
        python: str = super().transform_cell(raw_cell)
        if "get_ipython()" in python:  # A magic may run any code.
            self.preloaded.bind_all()
        self.preloaded.bind_for(python)
        return python


class TreplKernel(IPythonKernel):
    implementation = "trepl"
    implementation_version = version.trepl
    shell_class = Type(TreplShell)
    shell: TreplShell
    prompted_statements = staticmethod(Language.prompted_statements)

    def __init__(self, **kwargs: Any) -> None:
        imports.install()
        super().__init__(**kwargs)
        shell, patches = self.shell, Patches()
        shell.banner1 = shell.preloaded.greeting + "\n"
        self._cells = CellHooks(shell, patches)
        self._log = TranscriptLog()
        _record_output(shell, patches, self._log)
        format_tensors(shell, patches)
        find_class_sources(patches)
        skip_own_code(shell, patches)
        spare_strings(shell)
        limit_output_cache(shell, patches)
        release_on_oom(shell, patches)
        register_magics(shell, patches, self._log.text)

    async def do_execute(self, code: str, silent: bool, *args: Any, **kwargs: Any) -> Any:
        """Run a cell. One that was pasted with prompts runs statement by statement."""
        replies = []
        total = Timing()
        for source in self.prompted_statements(code) or [code]:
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
        self.shell.preloaded.bind_all()
        return super().do_complete(*args, **kwargs)

    def do_inspect(self, *args: Any, **kwargs: Any) -> Any:
        self.shell.preloaded.bind_all()
        return super().do_inspect(*args, **kwargs)

    def finish_metadata(self, parent: Any, metadata: Any, reply_content: Any) -> Any:
        metadata = super().finish_metadata(parent, metadata, reply_content)
        return metadata | {"trepl": _request_timing.get(Timing())._asdict()}
