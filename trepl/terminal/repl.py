"""The read, run and print loop."""

import sys

from trepl.display.colour import dim, wants_colour
from trepl.display.tracebacks import format_traceback
from trepl.session.interpreter import Interpreter, Outcome
from trepl.session.namespace import GREETING
from trepl.terminal.prompt import Prompt

_BANNER = f"{GREETING} Tab completes, Ctrl-D leaves."


class Repl:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._prompt = Prompt(interpreter)
        self._screen = sys.stdout  # The user may point sys.stdout elsewhere.
        self._colour = wants_colour(self._screen)

    def run(self) -> None:
        self._write(self._quietly(_BANNER) + "\n")
        while True:
            try:
                self._run_input()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def _run_input(self) -> None:
        statements = self._prompt.read()
        for source in statements:
            if len(statements) > 1:
                self._prompt.echo(source)
            if source.strip() in {"exit", "quit"} - self._interpreter.namespace.keys():
                raise EOFError
            outcome = self._interpreter.run(source)
            self._show(outcome)
            if isinstance(outcome.error, KeyboardInterrupt):
                break

    def _show(self, outcome: Outcome) -> None:
        if outcome.timing is None:
            return
        self._start_line()
        try:
            self._write(outcome.text)
            if outcome.error is not None:
                self._write(format_traceback(outcome.error, colour=self._colour))
        except KeyboardInterrupt:
            self._write("\nKeyboardInterrupt\n")
            raise
        # Some terminals wrap as soon as the last column is filled.
        self._write(self._quietly(outcome.timing.line(self._prompt.width - 1)) + "\n")

    def _start_line(self) -> None:
        """Go to a new line only if the statement left one unfinished, as zsh does.

        A line's worth of spaces wraps unless it starts in the first column.
        """
        sys.stderr.flush()
        if self._screen.isatty():
            self._write(" " * self._prompt.width + "\r" + "\x1b[K" * self._colour)

    def _quietly(self, text: str) -> str:
        return dim(text) if self._colour else text

    def _write(self, text: str) -> None:
        encoding = self._screen.encoding
        self._screen.write(text.encode(encoding, "backslashreplace").decode(encoding))
        self._screen.flush()
