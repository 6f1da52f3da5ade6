"""`%reset`."""

import gc
import sys

from trepl.session.interpreter import Interpreter
from trepl.session.language import Language
from trepl.session.last_results import drop_results
from trepl.session.magics import UsageError
from trepl.session.magics.options import Options


def reset(session: Language, line: str) -> None:
    """Delete your variables, the last results and the last error, and free their memory.

    It asks first, unless given -f. `%reset out` drops only the results. `torch`, `nn` and `F` stay.
    """
    parser = Options("%reset", flags="fs")
    parser.add_argument("target", nargs="?", choices=["out"])
    options = parser.parse(line)
    if not isinstance(session, Interpreter):
        raise UsageError("%reset: only Python's variables can be deleted")
    if not (options.f or _is_confirmed()):
        session.show("Nothing done.")
        session.log.replace_statement("# %reset, not confirmed")
        return
    if not options.f:
        session.log.replace_statement(f"%reset -f {line}".rstrip())
    if options.target:
        drop_results()
    else:
        session.reset()
    gc.collect()


def _is_confirmed() -> bool:
    if not sys.stdin.isatty():
        raise UsageError("%reset: there is no terminal to ask at; %reset -f does not ask")
    try:
        answer = input("Once deleted, variables cannot be recovered. Proceed (y/[n])? ")
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")
