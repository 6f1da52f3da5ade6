"""Python's tracebacks, less the fronts' frames, plus the tensors on each of the user's lines."""

import re
from collections.abc import Callable, Iterator
from traceback import FrameSummary, StackSummary, TracebackException, walk_tb
from types import FrameType
from typing import Any

from trepl.display.colour import cyan, dim, red
from trepl.display.named_tensors import named_tensors
from trepl.display.origins import Origin, origin_of

GROUP_MARGIN = r"(?: +\| )?"
"""Matches what stands before each line of an exception group."""

_LONGEST_CYCLE = 20
_CYCLES_SHOWN = 3
_OWN_ERROR = re.compile(rf"^({GROUP_MARGIN})trepl\.(?=\w+Error\b)")
_ERROR_NAME = re.compile(rf"^({GROUP_MARGIN})([\w.<>]+(?=: |$))")
_CARETS = re.compile(r"(?<= )[~^]+$", re.MULTILINE)


def format_traceback(
    error: BaseException, *, colour: bool = False, name_file: Callable[[str], str] = str
) -> str:
    """The whole report, in whole lines. `name_file` gives the name to show for a file."""
    report = TracebackException.from_exception(error, compact=True)
    for part, exception in _parts(report, error):
        part.stack = _Stack(part.stack, exception, colour, name_file)
        if isinstance(exception, SyntaxError) and part.filename:
            part.filename = name_file(part.filename)

    pieces = [_OWN_ERROR.sub(r"\1", piece) for piece in report.format()]
    if colour:
        pieces = [_ERROR_NAME.sub(lambda name: name[1] + red(name[2]), piece) for piece in pieces]
    return "".join(pieces)


def _parts(
    report: TracebackException, error: BaseException
) -> Iterator[tuple[TracebackException, BaseException]]:
    """Each exception of a chain or a group, beside its part of the report."""
    pending: list[tuple[TracebackException | None, BaseException | None]] = [(report, error)]
    while pending:
        part, exception = pending.pop()
        if part is None or exception is None:
            continue
        yield part, exception
        pending += [(part.__cause__, exception.__cause__)]
        pending += [(part.__context__, exception.__context__)]
        if isinstance(exception, BaseExceptionGroup):
            pending += zip(part.exceptions or (), exception.exceptions, strict=False)


class _Stack(StackSummary):
    def __init__(
        self,
        summaries: StackSummary,
        error: BaseException,
        colour: bool,
        name_file: Callable[[str], str],
    ) -> None:
        self._colour = colour
        self._name_file = name_file
        self._frames: list[FrameType] = []
        # sys.tracebacklimit may have cut the summaries short.
        for summary, (frame, _) in zip(summaries, walk_tb(error.__traceback__), strict=False):
            if origin_of(frame) is not Origin.FRONT:
                self.append(summary)
                self._frames.append(frame)

    def format(self, **_: Any) -> list[str]:
        places = [(summary.filename, summary.lineno) for summary in self]
        pieces = []
        index = 0
        while index < len(self):
            length, count = _cycle_at(places, index)
            shown = range(index, index + length * min(count, _CYCLES_SHOWN))
            pieces += [self._format_frame(self[n], self._frames[n]) for n in shown]
            if count > _CYCLES_SHOWN:
                what = "line" if length == 1 else f"{length} frames"
                times = f"{count - _CYCLES_SHOWN} more time{'s' * (count > _CYCLES_SHOWN + 1)}"
                pieces.append(f"  [Previous {what} repeated {times}]\n")
            index += length * count
        return pieces

    def _format_frame(self, summary: FrameSummary, frame: FrameType) -> str:
        text = self.format_frame_summary(summary)
        text = text.replace(summary.filename, self._name_file(summary.filename), 1)
        if origin_of(frame) is not Origin.USER or summary.lineno is None:
            # Underlining draws the eye, so it is kept for the lines that the user can mend.
            lines = [line for line in text.splitlines() if line.strip(" ~^")]
            return "".join((dim(line) if self._colour else line) + "\n" for line in lines)

        tensors = named_tensors(frame, summary.lineno, summary.end_lineno or summary.lineno)
        notes = [f"{expression}: {description}" for expression, description in tensors.items()]
        if self._colour:
            text = _CARETS.sub(lambda carets: red(carets[0]), text)
            notes = [cyan(note) for note in notes]
        return text + "".join(f"      {note}\n" for note in notes)


def _cycle_at(places: list[tuple[str, int | None]], start: int) -> tuple[int, int]:
    """The length and number of turns of a recursion that is worth folding, else (1, 1)."""
    for length in range(1, _LONGEST_CYCLE + 1):
        cycle, count = places[start : start + length], 1
        while places[start + count * length : start + (count + 1) * length] == cycle:
            count += 1
        if count > _CYCLES_SHOWN:
            return length, count
    return 1, 1
