"""`trepl script.lua` and `trepl --lua`."""

import signal
import sys
from typing import TYPE_CHECKING

from trepl.lua.errors import LuaError, LuaInterrupt
from trepl.lua.programs import run_program
from trepl.lua.runtime import Runtime

if TYPE_CHECKING:
    from trepl.lua.interpreter import LuaInterpreter


def run_lua(
    file: str | None, code: str | None, arguments: list[str], then_interact: bool
) -> "int | LuaInterpreter":
    """Run the program, if there is one. Return the exit status, or the session to go on with."""
    runtime = Runtime()
    if file is not None or code is not None:
        if then_interact:
            runtime.allow_interrupts()
        else:
            _leave_signals_to_the_system()
        status = 0
        try:
            run_program(runtime, file, code, arguments)
        except (LuaError, LuaInterrupt) as error:
            print(error, file=sys.stderr)
            status = 1
        if not then_interact:
            return status

    from trepl.lua.interpreter import LuaInterpreter

    return LuaInterpreter(runtime)


def _leave_signals_to_the_system() -> None:
    """Compiled Lua never returns to Python to hear of Ctrl-C, or of a reader that has left."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
