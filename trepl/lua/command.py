"""`trepl script.lua` and `trepl --lua`."""

import codecs
import signal
import sys
from typing import TYPE_CHECKING

from trepl.lua.bridge import to_string
from trepl.lua.errors import LuaError, LuaInterrupt
from trepl.lua.runtime import Runtime
from trepl.session.streams import InputError, read_bytes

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
        status = _run_program(runtime, file, code, arguments)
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


def _source(file: str | None, code: str | None) -> tuple[bytes, str]:
    if file is None:
        return to_string(code or ""), "=(command line)"
    source = sys.stdin.buffer.read() if file == "-" else read_bytes(file)
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"cannot read {file}: it is UTF-16; save it as UTF-8")
    source = source.removeprefix(codecs.BOM_UTF8)
    return b"--" * source.startswith(b"#") + source, "=stdin" if file == "-" else f"@{file}"


def _run_program(runtime: Runtime, file: str | None, code: str | None, arguments: list[str]) -> int:
    words = dict(enumerate(["trepl", file or "-e", *arguments], start=-1))
    runtime.globals[b"arg"] = runtime.bridge.to_lua(words)
    try:
        runtime.call(runtime.load(*_source(file, code)), [to_string(each) for each in arguments])
    except (LuaError, LuaInterrupt) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
