"""Running a whole Lua program."""

import codecs
import sys

from trepl.lua.bridge import to_string
from trepl.lua.runtime import Runtime
from trepl.session.streams import InputError, read_bytes


def _source(file: str | None, code: str | None) -> tuple[bytes, str]:
    if file is None:
        return to_string(code or ""), "=(command line)"
    source = sys.stdin.buffer.read() if file == "-" else read_bytes(file)
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"cannot read {file}: it is UTF-16; save it as UTF-8")
    source = source.removeprefix(codecs.BOM_UTF8)
    return b"--" * source.startswith(b"#") + source, "=stdin" if file == "-" else f"@{file}"


def run_program(runtime: Runtime, file: str | None, code: str | None, arguments: list[str]) -> None:
    """The file, or without one the code. It gets the arguments as `arg` and as `...`."""
    chunk = runtime.load(*_source(file, code))
    words = dict(enumerate(["trepl", file or "-e", *arguments], start=-1))
    runtime.globals[b"arg"] = runtime.bridge.to_lua(words)
    runtime.call(chunk, [to_string(each) for each in arguments])
