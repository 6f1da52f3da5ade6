"""The transcript of the running session, for `%save`."""

import re
from tempfile import SpooledTemporaryFile
from typing import IO

from trepl.display.colour import without_colour
from trepl.session import transcript
from trepl.session.magics import UsageError

_MOST_OUTPUT = 1 << 20
_MOST_IN_MEMORY = 1 << 16
_LEFT_OUT = re.compile(r"\s*%(save|debug)\b")  # A replay would overwrite a file, or wait for keys.


class Log:
    """It moves to a temporary file as it grows, so a long session takes no more memory."""

    def __init__(self) -> None:
        self._file: IO[str] | None = None
        self._failure: OSError | None = None
        self._printed: list[str] = []
        self._room = _MOST_OUTPUT

    def capture(self, text: str) -> None:
        """Take note of what the running statement prints."""
        if text and self._room > 0:
            cut = len(text) >= self._room
            self._printed.append(text[: self._room] + transcript.WILDCARD if cut else text)
            self._room -= len(text)

    def add(self, source: str, output: str = "", *, interrupted: bool = False) -> None:
        """End a statement. Its output follows what was captured, on a line of its own."""
        if self._printed and not self._printed[-1].endswith("\n"):
            self.capture("\n")
        self.capture(output)
        output, self._printed, self._room = "".join(self._printed), [], _MOST_OUTPUT
        if interrupted:  # Its replay might never end.
            lines = source.split("\n")
            self._write("".join(transcript.format_statement(f"# {line}") for line in lines))
        elif not _LEFT_OUT.match(source):
            escaped = transcript.format_output(without_colour(output))
            lines = transcript.lasting(escaped.split("\n")[:-1])
            self._write(transcript.format_statement(source) + "".join(f"{x}\n" for x in lines))

    def text(self) -> str:
        if self._failure:
            raise UsageError(f"%save: the session could not be recorded: {self._failure}")
        if self._file is None:
            return ""
        self._file.seek(0)
        return self._file.read()

    def _write(self, text: str) -> None:
        if self._file is None:
            self._file = SpooledTemporaryFile(  # noqa: SIM115  It lasts as long as the session.
                _MOST_IN_MEMORY, "w+", encoding="utf-8", errors="backslashreplace"
            )
        try:
            self._file.write(text)
            self._file.flush()  # Or a forked child would write it again.
        except OSError as error:
            self._failure = error
