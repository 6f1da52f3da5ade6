"""`trepl < FILE`: run statements as if typed, and write the transcript."""

import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Self

from trepl.session.capture import Capture
from trepl.session.language import Language, Outcome
from trepl.session.streams import StandardStreams, flush_standard_streams
from trepl.session.transcript import format_output, format_statement

_STDOUT = 1


class _Recorder:
    """Escapes all that reaches standard output, from Python, C or a child process, line by line."""

    def __init__(self, on_output: Callable[[str], object]) -> None:
        self._on_output = on_output
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._unfinished: list[str] = []  # The pieces of the last line.
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        assert isinstance(sys.__stdout__, io.TextIOWrapper)
        sys.__stdout__.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        self._transcript = os.dup(_STDOUT)
        self._capture = Capture(self._on_text)
        os.dup2(self._capture.descriptor, _STDOUT)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.write("")
        finally:
            os.dup2(self._transcript, _STDOUT)
            self._capture.close()

    def write(self, text: str) -> None:
        """Write whole lines as they are, after everything that has been printed so far."""
        flush_standard_streams()
        self._capture.drain()
        with self._writing:
            self._write_printed(self._newlines.decode("", final=True))
            self._write(text)

    def _on_text(self, text: str) -> None:
        with self._writing:
            lines, newline, rest = self._newlines.decode(text).rpartition("\n")
            if newline:
                self._write_printed(lines + newline)
            self._unfinished.append(rest)

    def _write_printed(self, ending: str) -> None:
        text, self._unfinished = "".join([*self._unfinished, ending]), []
        self._on_output(text)
        self._write(format_output(text))

    def _write(self, text: str) -> None:
        data = memoryview(text.encode(errors="backslashreplace"))
        while data:
            data = data[os.write(self._transcript, data) :]


def run_scripted(text: str, language: Language) -> int:
    """Go on after an error, but not after Ctrl-C or `exit()`. Return the exit status."""
    failed = False
    with _Recorder(language.log.capture) as recorder, closing(StandardStreams()) as streams:
        for source in language.statements_of(text):
            try:
                recorder.write(format_statement(source))
                # An error's traceback holds this frame, so a variable for it would make a cycle.
                failed |= _record(source, language.run(source), language, recorder, streams)
            except SystemExit as request:
                if request.code:
                    raise
                break
    return int(failed)


def _record(
    source: str, outcome: Outcome, language: Language, recorder: _Recorder, streams: StandardStreams
) -> bool:
    """Return whether the statement failed."""
    report, error, timing = outcome
    streams.restore()
    if error is not None:
        report += language.report(error)
    recorder.write(format_output(report + (timing.line() if timing else "")))
    language.log.add(source, report)
    if outcome.interrupted:
        raise KeyboardInterrupt
    return error is not None
