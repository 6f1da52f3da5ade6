"""The transcript of the running session, for `%save`."""

import re
from tempfile import SpooledTemporaryFile
from typing import IO

from trepl.display.colour import without_colour
from trepl.session import transcript
from trepl.session.magics import UsageError

_MAX_OUTPUT = 1 << 20
_MAX_IN_MEMORY = 1 << 16
# A replay would overwrite a file, wait for keys, or show another history or environment.
_NOT_LOGGED = re.compile(r"\s*%((save|debug|ed|edit|hist|history)\b|env\s*$)")


class TranscriptLog:
    """It moves to a temporary file as it grows, so a long session takes no more memory."""

    def __init__(self) -> None:
        self._file: IO[str] | None = None
        self._failure: OSError | None = None
        self._printed: list[str] = []
        self._remaining = _MAX_OUTPUT
        self._replacement: str | None = None

    def capture(self, text: str) -> None:
        """Record what the running statement prints."""
        if text and self._remaining > 0:
            cut = len(text) >= self._remaining
            self._printed.append(text[: self._remaining] + transcript.WILDCARD if cut else text)
            self._remaining -= len(text)

    def replace_statement(self, source: str) -> None:
        """Log this in place of the running statement, which asked the user what to do."""
        self._replacement, self._printed = source, []

    def add(self, source: str, output: str = "", *, interrupted: bool = False) -> None:
        """Log a finished statement. `output` follows what was captured, on a new line."""
        source, self._replacement = self._replacement or source, None
        if self._printed and not self._printed[-1].endswith("\n"):
            self.capture("\n")
        self.capture(output)
        output, self._printed, self._remaining = "".join(self._printed), [], _MAX_OUTPUT
        if interrupted:  # Its replay might never end.
            lines = source.split("\n")
            self._write("".join(transcript.format_statement(f"# {line}") for line in lines))
        elif not _NOT_LOGGED.match(source):
            escaped = transcript.format_output(without_colour(output))
            lines = transcript.without_volatile(escaped.split("\n")[:-1])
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
                _MAX_IN_MEMORY, "w+", encoding="utf-8", errors="backslashreplace"
            )
        try:
            self._file.write(text)
            self._file.flush()  # Or a forked child would write it again.
        except OSError as error:
            self._failure = error
