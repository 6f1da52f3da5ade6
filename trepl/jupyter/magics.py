"""trepl's magics in an IPython shell."""

import ast
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from IPython.core.error import UsageError as IPythonUsageError

from trepl.display.timing import PAGE_WIDTH
from trepl.jupyter.patches import Patches
from trepl.session.interpreter import remember_source
from trepl.session.magics import UsageError
from trepl.session.magics.table import Magic

# Where IPython has a magic of the same name, the arguments that only it understands.
_LEFT_TO_IPYTHON = {
    "%debug": r".",
    "%who": r".",
    "%save": r"(-f +)?(-[ar]|\S+ +~?\d+([-:/]\d*)*( |$))",
    "%time": r"--\w",
    "%%time": r"--\w",
    "%timeit": r"(-[nr] *\d+ +|-[qo] +)*-[tcpv]",
    "%%timeit": r"(-[nr] *\d+ +|-[qo] +)*-[tcpv]",
}

_filenames: dict[str, str] = {}  # By source, so that a magic in a loop takes no more memory.


class ShellFront:
    """What a magic may ask of the shell. `scope` holds its caller's locals, if known."""

    width = PAGE_WIDTH

    def __init__(self, shell: Any, scope: Any, transcript: Callable[[], str]) -> None:
        self._shell = shell
        self._scope = scope
        self.transcript = transcript

    @property
    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = self._shell.user_ns
        return namespace

    @property
    def last_error(self) -> BaseException | None:
        return getattr(sys, "last_value", None)

    def prepare(self, source: str) -> Callable[[], object]:
        compiler, python = self._shell.compile, self._shell.transform_cell(source)
        filename = _filenames.setdefault(python, f"<statement {len(_filenames) + 1}>")
        remember_source(filename, python)
        tree = self._shell.transform_ast(compiler.ast_parse(python, filename))
        last: ast.expr = ast.Constant(None, lineno=1, col_offset=0)
        if tree.body and isinstance(tree.body[-1], ast.Expr) and not source.rstrip().endswith(";"):
            last = tree.body.pop().value
        before = compiler(tree, filename, "exec")
        value = compiler(ast.Expression(last), filename, "eval")
        scopes = self.namespace, self._scope
        if not tree.body:
            return lambda: eval(value, *scopes)
        return lambda: eval(before, *scopes) or eval(value, *scopes)

    def show(self, text: str, html: str | None = None) -> None:
        text = text.removesuffix("\n")
        if html is None:
            print(text)
        else:
            self._shell.display_pub.publish({"text/plain": text, "text/html": html})

    def post_mortem(self, error: BaseException) -> None:
        from trepl.display.post_mortem import open_at_user_frame

        open_at_user_frame(self._shell.InteractiveTB.debugger_cls(), error)


def register_magics(
    shell: Any, patches: Patches, magics: Iterable[Magic], transcript: Callable[[], str] = str
) -> None:
    for magic in magics:
        patches.callback(_Registered(shell, magic, transcript).withdraw)


class _Registered:
    """One of our magics in IPython's table, and the one that it displaced."""

    needs_local_scope = True
    _ipython_magic_no_var_expand = True

    def __init__(self, shell: Any, magic: Magic, transcript: Callable[[], str]) -> None:
        self._shell = shell
        self._magic = magic
        self._transcript = transcript
        self._name = magic.name.lstrip("%")
        self._kind = "cell" if "%%" in magic.name else "line"
        self._table = shell.magics_manager.magics[self._kind]
        self._displaced = self._table.get(self._name)
        self._table[self._name] = self
        self.__doc__ = f"{magic.usage}: {magic.summary}. `%help {magic.name}` says more."

    def __call__(self, line: str, cell: str | None = None, local_ns: Any = None) -> object:
        if re.match(_LEFT_TO_IPYTHON.get(self._magic.name, "(?!)"), line.strip()):
            return self._run_displaced(line, cell)
        try:
            return self._magic.run(ShellFront(self._shell, local_ns, self._transcript), line, cell)
        except UsageError as error:
            raise IPythonUsageError(str(error)) from None

    def withdraw(self) -> None:
        del self._table[self._name]
        if spec := getattr(self._displaced, "spec", None):  # IPython 9 loads its own at first use.
            owner = self._shell.magics_manager.registry[spec.partition(":")[2]]
            self._displaced = owner.magics[self._kind][self._name]
        if self._displaced:
            self._table[self._name] = self._displaced

    def _run_displaced(self, line: str, cell: str | None) -> object:
        self.withdraw()
        try:
            if cell is None:
                return self._shell.run_line_magic(self._name, line, _stack_depth=4)
            return self._shell.run_cell_magic(self._name, line, cell)
        finally:
            self._table[self._name] = self
