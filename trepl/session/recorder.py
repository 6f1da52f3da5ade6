"""Turning standard output into a transcript."""

import ctypes
import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Self

from trepl.session.streams import widen_pipe
from trepl.session.transcript import format_output

_STDOUT = 1
_C_LIBRARY = None if sys.platform == "win32" else ctypes.CDLL(None)


class Recorder:
    """Escapes all that reaches standard output, from Python, C or a child process, as it comes.

    The file descriptor leads into a pipe, which a thread copies out line by line. To write text
    of its own in the right place, the recorder sends a mark down the pipe and waits for it.
    """

    def __init__(self, on_output: Callable[[str], object]) -> None:
        self._on_output = on_output

    def __enter__(self) -> Self:
        assert isinstance(sys.stdout, io.TextIOWrapper)
        self._python_stdout = sys.stdout
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        self._transcript = os.dup(_STDOUT)
        self._mark = f"\0{os.urandom(16).hex()}\n"
        self._arrivals: SimpleQueue[OSError | None] = SimpleQueue()
        reading, self._pipe = os.pipe()
        widen_pipe(self._pipe)
        os.dup2(self._pipe, _STDOUT)
        threading.Thread(target=self._copy, args=[reading], name="transcript", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._catch_up()
        finally:
            os.dup2(self._transcript, _STDOUT)
            os.close(self._pipe)

    def write(self, text: str) -> None:
        """Write whole lines as they are, after everything that has been printed so far."""
        self._catch_up()
        self._write(text)

    def _catch_up(self) -> None:
        with suppress(BrokenPipeError):  # The thread has stopped, and has left the reason.
            if not self._python_stdout.closed:
                self._python_stdout.flush()
            if _C_LIBRARY:
                _C_LIBRARY.fflush(None)
            os.write(self._pipe, self._mark.encode())
        if error := self._arrivals.get():
            self._arrivals.put(error)
            raise error

    def _copy(self, reading: int) -> None:
        try:
            with open(reading, encoding="utf-8", errors="backslashreplace") as printed:
                for line in printed:
                    text = line.removesuffix(self._mark)
                    self._on_output(text)
                    self._write(format_output(text))
                    if line.endswith(self._mark):
                        self._arrivals.put(None)
        except OSError as error:
            self._arrivals.put(error)

    def _write(self, text: str) -> None:
        data = memoryview(text.encode(errors="backslashreplace"))
        while data:
            data = data[os.write(self._transcript, data) :]
