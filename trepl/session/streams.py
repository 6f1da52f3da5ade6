"""Reading the user's files, and minding the standard streams."""

import select
import sys
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path


class InputError(Exception):
    """A file or an argument that the command cannot use. The message is all that is shown."""


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decode(data: bytes, name: str | Path) -> str:
    """Text as Python reads source: UTF-8 unless declared, without a BOM, lines ending in LF."""
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"cannot read {name}: {error}; save it as UTF-8") from None


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), path)


def read_standard_input() -> str:
    return decode(sys.stdin.buffer.read(), "standard input")


def keep_standard_streams_open() -> None:
    """A session outlives the scripts that it runs, whose `exit()` closes standard input."""
    for stream in filter(None, (sys.__stdin__, sys.__stdout__, sys.__stderr__)):
        for layer in (stream, stream.buffer):
            vars(layer)["close"] = layer.flush


def widen_pipe(descriptor: int) -> None:
    """No thread can empty a pipe while C code that prints holds the interpreter's lock."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # It is no pipe, or the system allows less.
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 2**20)


def is_closed_output(error: BaseException) -> bool:
    """Whether an error comes of `trepl | head`, and not of some pipe or socket of the user's."""
    if not isinstance(error, BrokenPipeError) or sys.platform == "win32":
        return False
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))
