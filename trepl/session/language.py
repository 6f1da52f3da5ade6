"""What the terminal and scripted sessions ask of a language, and what all languages share."""

import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

from trepl.core.process import interrupts
from trepl.display.fallback_traceback import report_or_plain
from trepl.display.timing import Timing
from trepl.display.user_frames import open_at_user_frame
from trepl.engine.printing.number_format import options
from trepl.session.debug_modes import review_modes
from trepl.session.isolation import Overrides, end_forked_child
from trepl.session.last_results import keep_for_post_mortem
from trepl.session.magics import UsageError
from trepl.session.magics.syntax import parse_call
from trepl.session.stopwatch import Stopwatch
from trepl.session.transcript import SUFFIX
from trepl.session.transcript_log import Log

Statement = Callable[[], object]

_UNDECODED = re.compile(r"[\udc80-\udcff]")


class Outcome(NamedTuple):
    """What a front has to show. A comment has nothing, not even a timing."""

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
    """Runs statements and magics. It is also the `Front` that magics see."""

    name: str
    """The name of its Pygments lexer."""
    script_suffix: str
    transcript_suffix = SUFFIX
    greeting: str

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.log = Log()
        self.print_message: Callable[[str], None] = print
        self._overrides = Overrides()

    @abstractmethod
    def compile(self, source: str) -> Statement | None:
        """Code that is no magic, ready to run and give its value. None if it is only a comment."""

    @abstractmethod
    def present(self, value: object) -> str:
        """The value of a statement or of a magic, as whole lines."""

    @abstractmethod
    def format_error(self, error: BaseException, *, colour: bool = False) -> str:
        """The whole report, in whole lines."""

    @abstractmethod
    def statements_of(self, text: str) -> list[str]:
        """The statements of a file or a paste, which may have prompts."""

    @abstractmethod
    def is_unfinished(self, source: str) -> bool:
        """Whether someone who typed this code and pressed Enter has more to type."""

    @abstractmethod
    def indentation_after(self, line: str) -> str:
        """The margin of the next line."""

    @abstractmethod
    def complete(self, before_cursor: str) -> tuple[str, list[str]]:
        """The end of the text that is to be replaced, and what could replace it."""

    def hint(self, before_cursor: str) -> Hint | None:
        return None

    def report(self, error: BaseException, *, colour: bool = False) -> str:
        """What a front shows of an error. It never raises."""
        return report_or_plain(partial(self.format_error, error, colour=colour), error)

    def run(self, source: str) -> Outcome:
        """Run and time a statement. Only its SystemExit passes to the caller."""
        interrupts.install()
        stopwatch, process, finished = Stopwatch(), os.getpid(), False
        try:
            statement = self._statement(source)
            if statement is None:
                return Outcome()
            with stopwatch, self._overrides:
                value = statement()
            if os.getpid() != process:
                end_forked_child(None, self.report)
            finished = True  # From here on, `exit()` is only a `__repr__` that failed.
            return Outcome(self.present(value), timing=stopwatch.timing)
        except BaseException as error:
            if os.getpid() != process:
                end_forked_child(error, self.report)
            # `isinstance` would ask the error for its `__class__`.
            if issubclass(type(error), SystemExit) and not finished:
                raise
            if type(error) is not UsageError:  # A slip must not cost the error being debugged.
                keep_for_post_mortem(error)
            return Outcome(error=error, timing=stopwatch.timing)
        finally:
            review_modes()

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

    def apart(self) -> Self:
        return self  # Unless a language can copy its variables.

    def show(self, text: str) -> None:
        self.print_message(text.removesuffix("\n"))

    def post_mortem(self, error: BaseException) -> None:
        import pdb

        open_at_user_frame(pdb.Pdb(nosigint=True), error)

    def transcript(self) -> str:
        return self.log.text()
