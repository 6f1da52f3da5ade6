"""Reading the user's files, and protecting the standard streams."""

import os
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


class StandardStreams:
    """Keeps the standard streams usable after a statement closes them, as `exit()` does."""

    def __init__(self) -> None:
        self._copies: dict[int, int] = {}
        for stream in filter(None, (sys.__stdin__, sys.__stdout__, sys.__stderr__)):
            with suppress(OSError, ValueError):  # The program before the session closed it.
                self._copies[stream.fileno()] = os.dup(stream.fileno())
                for layer in (stream, stream.buffer):
                    vars(layer)["close"] = layer.flush

    def restore(self) -> None:
        """Reopen and flush the streams. Called after each statement."""
        for descriptor, copy in self._copies.items():
            reopen_if_closed(descriptor, copy)
        flush_standard_streams()

    def close(self) -> None:
        for copy in self._copies.values():
            os.close(copy)


def reopen_if_closed(descriptor: int, copy: int) -> None:
    """Otherwise the next file opened would reuse the descriptor, and receive all output."""
    try:
        if descriptor == 0:
            os.fstat(descriptor)
        else:
            os.write(descriptor, b"")  # SQLite fills a closed one with a read-only file.
    except OSError:
        os.dup2(copy, descriptor)


def flush_standard_streams() -> None:
    """Errors are ignored: a statement may have replaced or deleted the streams."""
    for name in ("__stdout__", "stdout", "__stderr__", "stderr"):
        with suppress(Exception):
            getattr(sys, name).flush()


def is_closed_output(error: BaseException) -> bool:
    """Whether an error comes from `trepl | head`, and not of some pipe or socket of the user's."""
    if not issubclass(type(error), BrokenPipeError) or sys.platform == "win32":
        return False
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))
