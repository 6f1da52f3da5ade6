"""The read-eval-print loop."""

import os
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TextIO, TypeGuard

from platformdirs import user_config_path

from trepl.display.colour import dim, wants_colour
from trepl.display.timing import PAGE_WIDTH
from trepl.display.wrapping import wrap_lines
from trepl.engine.printing.number_format import options
from trepl.session.language import Language, Outcome
from trepl.session.magics import UsageError
from trepl.session.streams import InputError, StandardStreams, flush_standard_streams, read_text
from trepl.session.transcript import WILDCARD
from trepl.terminal.prompt import Prompt

_MAX_CONSECUTIVE_FAILURES = 10


def _duplicate(stream: TextIO, mode: Literal["r", "w"]) -> TextIO:
    """The prompt goes on working, whatever a statement does to the stream or to its descriptor."""
    errors = "backslashreplace" if mode == "w" else stream.errors
    return open(os.dup(stream.fileno()), mode, encoding=stream.encoding, errors=errors)


def _can_be_debugged(error: BaseException | None) -> TypeGuard[BaseException]:
    return error is not None and not issubclass(type(error), SyntaxError | UsageError)


class Repl:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._streams = StandardStreams()
        self._stdout = sys.stdout
        assert sys.__stdin__ and sys.__stdout__
        self._screen = editor = _duplicate(sys.__stdout__, "w")
        if not editor.isatty() and sys.__stderr__ and sys.__stderr__.isatty():
            editor = _duplicate(sys.__stderr__, "w")  # As under `trepl | tee log`.
        self._prompt = Prompt(language, _duplicate(sys.__stdin__, "r"), editor)
        self._colour = wants_colour(self._screen)
        self._line_width = PAGE_WIDTH
        language.print_message = self._print_message

    def run(self) -> None:
        format_warning = warnings.formatwarning
        warnings.formatwarning = lambda *args, **named: self._wrap(format_warning(*args, **named))
        greeting = f"{self._language.greeting} Try %help; Ctrl-D leaves."
        self._write(self._dim(textwrap.fill(greeting, self._prompt.width)) + "\n")
        with suppress(KeyboardInterrupt):
            self._run_startup_file()
        failures = 0
        while True:
            try:
                self._run_input()
                failures = 0
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            except Exception as error:  # As from a signal handler of the user's.
                failures += 1
                if failures == _MAX_CONSECUTIVE_FAILURES:  # The prompt itself is broken.
                    raise
                self._write(self._language.report(error, colour=self._colour))

    def _run_startup_file(self) -> None:
        """Only its errors and what it prints are shown."""
        suffix = self._language.script_suffix
        chosen = os.environ.get("TREPL_STARTUP")
        usual = user_config_path("trepl", appauthor=False) / f"startup{suffix}"
        path = os.path.expanduser(chosen or usual)
        wanted = os.path.exists(path) if chosen is None else bool(chosen)
        if not wanted or path.lower().endswith(".lua") != (suffix == ".lua"):
            return
        try:
            text = read_text(path)
        except InputError as error:
            print(f"trepl: {error}", file=sys.stderr)
            return
        for source in self._language.statements_of(text):
            outcome, report = self._run_statement(source)
            if outcome.error is not None:
                self._write(f"trepl: the start-up file {path} stopped at an error:\n{report}")
                return

    def _run_input(self) -> None:
        statements = self._prompt.read()
        for source in statements:
            if len(statements) > 1:
                self._prompt.echo(source)
            if source.strip() in {"exit", "quit"} - self._language.namespace.keys():
                raise EOFError
            self._show(*self._run_statement(source))  # A variable would keep the frames alive.

    def _run_statement(self, source: str) -> tuple[Outcome, str]:
        """The outcome, and the text of its value or error."""
        # An error's traceback holds this frame, so a variable for it would make a cycle.
        return self._reported(source, self._outcome_of(source))

    def _outcome_of(self, source: str) -> Outcome:
        self._fit_width()
        with self._logging_output():
            return self._language.run(source)

    def _reported(self, source: str, outcome: Outcome) -> tuple[Outcome, str]:
        self._streams.restore()
        report = outcome.text
        if outcome.error is not None:
            report += self._language.report(outcome.error, colour=self._colour)
        if source.lstrip().startswith("!"):  # The command had the terminal to itself.
            self._language.log.capture(WILDCARD)
        self._language.log.add(source, report, interrupted=outcome.interrupted)
        return outcome, report

    def _fit_width(self) -> None:
        """Tensors and tables narrow with the terminal, until the user chooses a `linewidth`."""
        width = min(self._prompt.width, PAGE_WIDTH)
        if width != self._line_width == options.linewidth:
            options.linewidth = self._line_width = width
            if self._language.name == "python":  # So that the saved session replays as it ran.
                self._language.log.add(f"torch.set_printoptions(linewidth={width})")

    @contextmanager
    def _logging_output(self) -> Iterator[None]:
        """Patch `write` in place, so that `sys.stdout` keeps its terminal and its buffer."""
        write = self._stdout.write

        def write_and_log(text: str) -> int:
            count = write(text)
            self._language.log.capture(text)
            return count

        vars(self._stdout)["write"] = write_and_log
        try:
            yield
        finally:
            vars(self._stdout).pop("write", None)

    def _show(self, outcome: Outcome, report: str) -> None:
        if outcome.timing is None:
            return
        self._start_line()
        try:
            self._write(self._wrap(report))
        except KeyboardInterrupt:
            self._write("\nKeyboardInterrupt\n")
            raise
        # Some terminals wrap as soon as the last column is filled.
        self._write(self._dim(outcome.timing.line(self._prompt.width - 1)) + "\n")
        if self._language.debug_on_error and _can_be_debugged(outcome.error):
            self._language.post_mortem(outcome.error)
        if outcome.interrupted:
            raise KeyboardInterrupt  # The rest of a paste is dropped.

    def _print_message(self, text: str) -> None:
        """The log gets the unwrapped text, so that a saved session replays at any width."""
        self._language.log.capture(f"{text}\n")
        flush_standard_streams()
        self._write(f"{self._wrap(text)}\n")

    def _wrap(self, text: str) -> str:
        return wrap_lines(text, self._prompt.width) if self._screen.isatty() else text

    def _start_line(self) -> None:
        """Go to a new line only if the statement left one unfinished, as zsh does.

        A line's worth of spaces wraps unless it starts in the first column.
        """
        if self._screen.isatty():
            self._write(" " * self._prompt.width + "\r" + "\x1b[K" * self._colour)

    def _dim(self, text: str) -> str:
        return dim(text) if self._colour else text

    def _write(self, text: str) -> None:
        self._screen.write(text)
        self._screen.flush()
