"""The Lua kernel: trepl's own, with each cell handed to the Lua interpreter."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from ipykernel.kernelapp import IPKernelApp
from IPython.core.error import UsageError as IPythonUsageError
from traitlets import Type

from trepl.jupyter.kernel import TreplKernel, TreplShell
from trepl.lua.interpreter import LuaInterpreter, name_at
from trepl.lua.runtime import Runtime
from trepl.session.magics import UsageError, syntax
from trepl.session.streams import InputError
from trepl.session.transcript_log import TranscriptLog


class _Result:
    """Only text, so that IPython's history of results keeps no tensor alive."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


class _CellInterpreter(LuaInterpreter):
    def __init__(self, shell: "LuaShell") -> None:
        super().__init__(Runtime())
        self._shell, self.log = shell, shell.transcript_log
        self.runtime.require("itorch")
        self.runtime.require("trepl.th")[b"markGlobals"]()

    def chunk_name(self) -> str:
        return f"=In[{self._shell.displayhook.prompt_count}]"


class LuaShell(TreplShell):
    transcript_log: TranscriptLog

    @cached_property
    def lua(self) -> LuaInterpreter:
        try:
            return _CellInterpreter(self)
        except InputError as error:
            raise IPythonUsageError(str(error)) from None

    def transform_cell(self, raw_cell: str) -> str:
        return f"get_ipython().run_lua({raw_cell!r})\n" if raw_cell.strip() else ""

    def run_lua(self, cell: str) -> _Result | None:
        self.lua.history.add(cell)
        try:
            for source in self.lua.pieces_of_cell(cell):
                value = self.lua.prepare(source)()
        except UsageError as error:
            raise IPythonUsageError(str(error)) from None
        except SystemExit as request:
            raise IPythonUsageError(f"os.exit({request.code}) ends only the cell") from None
        text = self.lua.present(value).rstrip("\t\n")
        return _Result(text) if text else None


class LuaKernel(TreplKernel):
    shell_class = Type(LuaShell)
    shell: LuaShell
    prompted_statements = staticmethod(LuaInterpreter.prompted_statements)
    language_info = {  # noqa: RUF012
        "name": "lua",
        "version": "5.1",
        "mimetype": "text/x-lua",
        "file_extension": ".lua",
        "codemirror_mode": "lua",
        "pygments_lexer": "lua",
    }

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shell.banner1 = LuaInterpreter.greeting + "\n"
        self.shell.transcript_log = self._log
        self.help_links = []
        with suppress(IPythonUsageError):  # Each cell will say what is missing.
            self.shell.lua.runtime.run("")  # The first cell's time must not include the start.

    async def do_complete(self, code: str, cursor_pos: int | None) -> dict[str, Any]:
        end = len(code) if cursor_pos is None else cursor_pos
        typed, matches = self.shell.lua.complete(code[:end])
        span = {"cursor_start": end - len(typed), "cursor_end": end}
        return {"status": "ok", "matches": matches, "metadata": {}, **span}

    async def do_inspect(
        self, code: str, cursor_pos: int, detail_level: int = 0, omit_sections: Any = ()
    ) -> dict[str, Any]:
        name = name_at(code, cursor_pos)
        text = name and self.shell.lua.help_on(name, with_source=bool(detail_level))
        data = {"text/plain": text} if text else {}
        return {"status": "ok", "found": bool(text), "data": data, "metadata": {}}

    async def do_is_complete(self, code: str) -> dict[str, Any]:
        lua = self.shell.lua
        if not syntax.is_unfinished(code, lua.is_unfinished):
            return {"status": "complete"}
        return {"status": "incomplete", "indent": lua.indentation_after(code.rpartition("\n")[2])}


class LuaKernelApp(IPKernelApp):
    kernel_class = Type(LuaKernel)

    def init_code(self) -> None:
        """The start-up code of the user's IPython profile is Python."""

    def init_kernel(self) -> None:
        self.config.HistoryManager.hist_file = ":memory:"  # Lua must not enter IPython's history.
        super().init_kernel()  # type: ignore[no-untyped-call]
