"""Every magic, by name."""

import shutil
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from trepl.session.magics import Frontend, UsageError
from trepl.session.magics.syntax import cell_body


class Magic(NamedTuple):
    name: str
    """With its `%` or `%%`."""
    arguments: str
    summary: str
    entry_point: str
    """`module:function`; a module that starts with a dot lies in this package."""
    in_kernel: bool = True
    """False where IPython's magic of the same name does the job."""

    @property
    def usage(self) -> str:
        gap = " " * self.name.startswith("%")
        return f"{self.name}{gap}{self.arguments}".rstrip()

    def load(self) -> Callable[..., object]:
        module, function = self.entry_point.split(":")
        found: Callable[..., object] = getattr(import_module(module, __package__), function)
        return found

    def run(self, frontend: Frontend, line: str, cell: str | None = None) -> object:
        function = self.load()
        if cell is None:
            return function(frontend, line.strip())
        # An empty line stands for the magic's own, so that line numbers are those of the cell.
        return function(frontend, line.strip(), "\n" + cell_body(cell))


MAGICS = {
    magic.name: magic
    for magic in (
        Magic("%debug", "", "open the debugger on the last error", ".debugging:debug"),
        Magic("%pdb", "on|off", "open it after each error", ".debugging:pdb", False),
        Magic("%tb", "", "show the last error with every frame", ".debugging:tb", False),
        Magic("%verify", "on|off", "check each GPU operation on the CPU", ".debugging:verify"),
        Magic("%nan", "on|off", "stop at the first NaN or infinity", ".debugging:nan"),
        Magic("%profile", "STATEMENT", "list its operations by time", ".timing:profile"),
        Magic("%time", "STATEMENT", "time one run, waiting for the device", ".timing:time"),
        Magic("%timeit", "STATEMENT", "time many runs; takes -n, -r, -o, -q", ".timing:timeit"),
        Magic("%%profile", "", "%profile for a cell", ".timing:profile"),
        Magic("%%time", "", "%time for a cell", ".timing:time"),
        Magic("%%timeit", "[SETUP]", "%timeit for a cell", ".timing:timeit"),
        Magic("%who", "", "list tensors and modules, with their memory", ".who:who"),
        Magic("%%cuda", "", "compile CUDA C and define its kernels", ".cuda:cuda"),
        Magic("%%lua", "", "run Torch7 code", "trepl.lua.magic:lua"),
        Magic("%engine", "on|off", "make `torch` trepl, or PyTorch", ".engine:engine"),
        Magic("%run", "FILE [ARG ...]", "run a script, keep its variables", ".files:run", False),
        Magic("%save", "[-f] FILE", "write the session as a transcript", ".files:save"),
        Magic("%cd", "[FOLDER]", "change the working folder", ".files:cd", False),
        Magic("%env", "[NAME[=TEXT]]", "show or set the environment", ".environment:env", False),
        Magic("%history", "[RANGE]", "list statements; -n, -g, -l, -f", ".history:history", False),
        Magic("%edit", "[NAME|FILE]", "write code in your editor, and run it", ".edit:edit", False),
        Magic("%reset", "[-f]", "delete your variables", ".reset:reset", False),
        Magic("%autoreload", "[0|1|2]", "reload changed modules", ".reload:autoreload", False),
        Magic("%aimport", "MODULE", "import it for %autoreload 1", ".reload:aimport", False),
        Magic("%load_ext", "NAME", "only autoreload, as in IPython", ".reload:load_ext", False),
        Magic("%matplotlib", "[GUI]", "plot without blocking", ".plots:matplotlib", False),
        Magic("%help", "[MAGIC]", "show this list, or more on one magic", ".help:help"),
        Magic("%vi", "on|off", "in a terminal, edit with vi's keys", ".vi:vi", False),
        Magic("?", "NAME", "describe an object; NAME? is the same", ".help:describe", False),
        Magic("??", "NAME", "show its source too", ".help:show_source", False),
        Magic("!", "COMMAND", "run a shell command", ".files:shell", False),
        Magic("=", " !COMMAND", "after a name, keep its lines there", ".files:assign", False),
    )
}
_ALIASES = {"%ed": "%edit", "%hist": "%history", "%reload_ext": "%load_ext", "%set_env": "%env"}


def find_magic(name: str) -> Magic:
    name = _ALIASES.get(name, name)
    if name in MAGICS:
        return MAGICS[name]
    from difflib import get_close_matches

    close = get_close_matches(name, MAGICS, n=1, cutoff=0.7)
    if not close and shutil.which(name[1:]):  # IPython has %ls, %pip and their kin.
        close = [f"!{name[1:]}"]
    advice = f"did you mean {close[0]}?" if close else "%help lists them"
    raise UsageError(f"{name}: no such magic; {advice}")
