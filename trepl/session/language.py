"""The base class of the Python and Lua interpreters: running, timing and reporting a statement."""

import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

from trepl.core.process import interrupts
from trepl.display.fallback_traceback import format_with_fallback
from trepl.display.timing import Timing
from trepl.display.user_frames import open_at_user_frame
from trepl.engine.printing.number_format import options
from trepl.session.debug_modes import check_mode_coverage
from trepl.session.history import History
from trepl.session.isolation import UserOverrides, exit_forked_child
from trepl.session.last_results import keep_for_post_mortem
from trepl.session.magics import UsageError
from trepl.session.magics.syntax import parse_call
from trepl.session.stopwatch import Stopwatch
from trepl.session.transcript import SUFFIX, prompted_statements
from trepl.session.transcript_log import TranscriptLog

Statement = Callable[[], object]

_UNDECODED = re.compile(r"[\udc80-\udcff]")


class Outcome(NamedTuple):
    """What a frontend has to show. A comment has nothing, not even a timing."""

    text: str = ""
    error: BaseException | None = None
    timing: Timing | None = None

    @property
    def interrupted(self) -> bool:
        return issubclass(type(self.error), KeyboardInterrupt)


class Hint(NamedTuple):
    """The signature of the call that is being typed."""

    name: str
    parameters: list[str]
    current: int | None


class Language(ABC):
    """Runs statements and magics. It is also the `Frontend` that magics see."""

    name: str
    """The name of its Pygments lexer."""
    script_suffix: str
    transcript_suffix = SUFFIX
    greeting: str

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.log = TranscriptLog()
        self.history = History()
        self.debug_on_error = False
        self.serves_windows = False  # Whether matplotlib's windows respond between statements.
        self.before_statement: list[Callable[[], object]] = []
        self.after_statement: list[Callable[[], object]] = []
        self.print_message: Callable[[str], None] = print
        self._overrides = UserOverrides()

    @abstractmethod
    def compile(self, source: str) -> Statement | None:
        """Compile code that is not a magic. None if it is only a comment."""

    @abstractmethod
    def present(self, value: object) -> str:
        """Format the value of a statement or a magic, ending in a newline."""

    @abstractmethod
    def format_error(self, error: BaseException, *, colour: bool = False) -> str:
        """The traceback, ending in a newline."""

    @staticmethod
    def prompted_statements(text: str) -> list[str]:
        """The statements of text that starts with a prompt, or else none."""
        return prompted_statements(text)

    @abstractmethod
    def statements_of(self, text: str) -> list[str]:
        """The statements of a file or a paste, which may have prompts."""

    @abstractmethod
    def is_unfinished(self, source: str) -> bool:
        """Whether someone who typed this code and pressed Enter has more to type."""

    @abstractmethod
    def indentation_after(self, line: str) -> str:
        """The indentation of the next line."""

    @abstractmethod
    def complete(self, before_cursor: str) -> tuple[str, list[str]]:
        """The end of the text that is to be replaced, and what could replace it."""

    def hint(self, before_cursor: str) -> Hint | None:
        return None

    def report(self, error: BaseException, *, colour: bool = False) -> str:
        """`format_error` with fallbacks, so that it never raises."""
        return format_with_fallback(partial(self.format_error, error, colour=colour), error)

    def run(self, source: str) -> Outcome:
        """Run and time a statement. Only its SystemExit passes to the caller."""
        interrupts.install()
        stopwatch, process, finished = Stopwatch(), os.getpid(), False
        try:
            self.history.add(source)
            for hook in self.before_statement:
                hook()
            statement = self._statement(source)
            if statement is None:
                return Outcome()
            with stopwatch, self._overrides:
                value = statement()
            if os.getpid() != process:
                exit_forked_child(None, self.report)
            finished = True  # A later SystemExit comes from a `__repr__`: an ordinary error.
            return Outcome(self.present(value), timing=stopwatch.timing)
        except BaseException as error:
            if os.getpid() != process:
                exit_forked_child(error, self.report)
            # `isinstance` would ask the error for its `__class__`.
            if issubclass(type(error), SystemExit) and not finished:
                raise
            if type(error) is not UsageError:  # A typo must not replace the last error.
                keep_for_post_mortem(error)
            return Outcome(error=error, timing=stopwatch.timing)
        finally:
            check_mode_coverage()
            for hook in self.after_statement:
                hook()

    def _statement(self, source: str) -> Statement | None:
        if call := parse_call(source):
            from trepl.session.magics.registry import find_magic

            return partial(find_magic(call.name).run, self, call.line, call.cell)
        if _UNDECODED.search(source):
            raise UsageError(
                f"the terminal sent bytes that are not {sys.stdin.encoding}:"
                " set LC_ALL to a locale with the terminal's encoding"
            )
        return self.compile(source)

    @property
    def width(self) -> int:
        return options.linewidth  # A narrow terminal lowers it.

    def prepare(self, source: str) -> Statement:
        return self._statement(source) or (lambda: None)

    def with_copied_namespace(self) -> Self:
        return self  # Unless a language can copy its variables.

    def show(self, text: str) -> None:
        self.print_message(text.removesuffix("\n"))

    def post_mortem(self, error: BaseException) -> None:
        import pdb

        open_at_user_frame(pdb.Pdb(nosigint=True), error)

    def transcript(self) -> str:
        return self.log.text()
