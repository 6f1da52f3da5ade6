"""`trepl script.lua` and `trepl --lua`."""

import os
import signal
import socket
import sys
import threading
import time
from typing import TYPE_CHECKING

from trepl.core.process import interrupts
from trepl.lua.bridge import to_string
from trepl.lua.errors import INTERRUPTED, LuaError, LuaInterrupt
from trepl.lua.runtime import Runtime, run_program

if TYPE_CHECKING:
    from trepl.lua.interpreter import LuaInterpreter

_STATUS_AFTER_CTRL_C = 128 + signal.SIGINT
_SECONDS_TO_NOTICE = 0.5


def run_lua(
    file: str | None,
    code: str | None,
    arguments: list[str],
    libraries: list[str],
    then_interact: bool,
) -> "int | LuaInterpreter":
    """Run the program, if there is one. Return the exit status, or the session to go on with."""
    runtime = Runtime()
    try:
        for name in libraries:
            runtime.call(runtime.globals[b"require"], [to_string(name)])
    except LuaError as error:
        print(error, file=sys.stderr)
        return 1
    if file is not None or code is not None:
        interrupts.install()
        if then_interact:
            runtime.allow_interrupts()
        else:
            _prepare_for_compiled_lua()
        status = _run(runtime, file, code, arguments, then_interact)
        if not then_interact:
            return status

    from trepl.lua.interpreter import LuaInterpreter

    return LuaInterpreter(runtime)


def _run(
    runtime: Runtime, file: str | None, code: str | None, arguments: list[str], then_interact: bool
) -> int:
    try:
        run_program(runtime, file, code, arguments)
        if not then_interact:
            runtime.finish()
    except LuaError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(interrupt if isinstance(interrupt, LuaInterrupt) else INTERRUPTED, file=sys.stderr)
        return _STATUS_AFTER_CTRL_C
    return 0


def _prepare_for_compiled_lua() -> None:
    """JIT-compiled Lua sees Ctrl-C only when it calls Python, and never sees a closed pipe."""
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.detach())
    threading.Thread(target=_exit_if_unnoticed, args=(signals,), daemon=True).start()
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.siginterrupt(signal.SIGINT, False)  # Or `io.read` would take it for the end.


def _exit_if_unnoticed(signals: socket.socket) -> None:
    signals.recv(1)
    while True:
        time.sleep(_SECONDS_TO_NOTICE)
        innermost = (frame.f_code for frame in sys._current_frames().values())
        if Runtime.call.__code__ in innermost:
            print(INTERRUPTED, file=sys.stderr, flush=True)
            os._exit(_STATUS_AFTER_CTRL_C)
