"""trepl's magics in an IPython shell."""

import re
from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError as IPythonUsageError

from trepl.display.timing import PAGE_WIDTH
from trepl.jupyter.patches import Patches
from trepl.session.compiling import compile_statements, remember_source
from trepl.session.debug_modes import switch_magics_off
from trepl.session.magics import UsageError
from trepl.session.magics.registry import MAGICS, Magic
from trepl.session.transcript import SUFFIX

# Where IPython has a magic of the same name, the arguments that only it understands.
_LEFT_TO_IPYTHON = {
    "debug": r".",
    "who": r".",
    "save": r"(-f +)?(-[ar]|\S+ +~?\d+([-:/]\d*)*( |$))",
    "time": r"--\w",
    "timeit": r"(-[nr] *\d+ +|-[qo] +)*-[tcpv]",
}

# By source and cell number, so that a magic in a loop takes no more memory.
_filenames: dict[tuple[str, int | None], str] = {}


class ShellFrontend:
    """What a magic may ask of the shell. `scope` holds its caller's locals, if known."""

    name = "python"
    transcript_suffix = SUFFIX
    width = PAGE_WIDTH

    def __init__(self, shell: Any, scope: Any, transcript: Callable[[], str]) -> None:
        self._shell = shell
        self._scope = scope
        self.namespace: dict[str, Any] = shell.user_ns
        self.transcript = transcript

    def prepare(self, source: str) -> Callable[[], object]:
        compiler, python = self._shell.compile, self._shell.transform_cell(source)
        # IPython drops leading empty lines, such as the one that stands for a cell magic's own.
        python = "\n" * source.removesuffix(source.lstrip()).count("\n") + python.lstrip("\n")
        is_cell = source.startswith("\n")
        number = self._shell.displayhook.prompt_count if is_cell else None
        filename = _filenames.setdefault((python, number), f"<statement {len(_filenames) + 1}>")
        if is_cell:
            getattr(compiler, "_filename_map", {})[filename] = number  # IPython 7 has none.
        remember_source(filename, python)
        tree = self._shell.transform_ast(compiler.ast_parse(python, filename))

        def to_code(tree: Any, mode: str) -> Any:
            return compiler(tree, filename, mode)

        return compile_statements(python, tree, to_code, self.namespace, self._scope)

    def with_copied_namespace(self) -> "ShellFrontend":
        other = ShellFrontend(self._shell, None, self.transcript)
        other.namespace = {**self.namespace, **(self._scope or {})}
        return other

    def show(self, text: str) -> None:
        print(text.removesuffix("\n"))

    def post_mortem(self, error: BaseException) -> None:
        from trepl.display.user_frames import open_at_user_frame

        open_at_user_frame(self._shell.InteractiveTB.debugger_cls(), error)


def register_magics(
    shell: Any, patches: Patches, transcript: Callable[[], str] | None = None
) -> None:
    """Only trepl's own kernel records a transcript, and so only it gets our `%save`."""
    patches.callback(switch_magics_off)
    for magic in MAGICS.values():
        if magic.in_kernel and (transcript or magic.name != "%save"):
            patches.callback(_RegisteredMagic(shell, magic, transcript or str).unregister)


class _RegisteredMagic:
    """One of our magics in IPython's table, and the one that it shadows."""

    needs_local_scope = True
    _ipython_magic_no_var_expand = True

    def __init__(self, shell: Any, magic: Magic, transcript: Callable[[], str]) -> None:
        self._shell = shell
        self._magic = magic
        self._transcript = transcript
        self._name = magic.name.lstrip("%")
        self._kind = "cell" if "%%" in magic.name else "line"
        self._table = shell.magics_manager.magics[self._kind]
        self._shadowed = self._table.get(self._name)
        self._table[self._name] = self
        self.__doc__ = f"{magic.usage}: {magic.summary}. `%help {magic.name}` says more."

    def __call__(self, line: str, cell: str | None = None, local_ns: Any = None) -> object:
        if re.match(_LEFT_TO_IPYTHON.get(self._name, "(?!)"), line.strip()):
            return self._run_shadowed(line, cell)
        frontend = ShellFrontend(self._shell, local_ns, self._transcript)
        try:
            return self._magic.run(frontend, line, cell)
        except UsageError as error:
            raise IPythonUsageError(str(error)) from None

    def unregister(self) -> None:
        del self._table[self._name]
        if spec := getattr(self._shadowed, "spec", None):  # IPython 9 loads its own at first use.
            owner = self._shell.magics_manager.registry[spec.partition(":")[2]]
            self._shadowed = owner.magics[self._kind][self._name]
        if self._shadowed:
            self._table[self._name] = self._shadowed

    def _run_shadowed(self, line: str, cell: str | None) -> object:
        self.unregister()
        try:
            if cell is None:
                return self._shell.run_line_magic(self._name, line, _stack_depth=4)
            return self._shell.run_cell_magic(self._name, line, cell)
        finally:
            self._table[self._name] = self
