"""One frame of a traceback: the user's in full, any other in a line."""

import ast
import linecache
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from traceback import FrameSummary, StackSummary
from types import FrameType

from trepl.display.arrays import describe_array
from trepl.display.colour import cyan, dim, red
from trepl.display.named_values import named_values
from trepl.display.origins import Origin, origin_of

_CARETS = re.compile(r"(?<= )[~^]+$", re.MULTILINE)
_MAGIC_CALL = re.compile(r"get_ipython\(\)\.run_(line|cell)_magic(\(.*\))")
_FAILS_AS_A_WHOLE = re.compile(r"(raise|assert|import|from|with|for|async|class|def|try)\b")


@dataclass(frozen=True)
class FramePrinter:
    colour: bool
    name_file: Callable[[str], str]
    width: int | None

    def frame(self, summary: FrameSummary, frame: FrameType) -> str:
        if origin_of(frame) is not Origin.USER or summary.lineno is None:
            return self._one_line(summary, frame)
        if magic := _magic_as_typed(summary.line or ""):
            place = f'File "{self.name_file(summary.filename)}", line {summary.lineno}'
            return f"  {place}, in {summary.name}\n    {magic}\n"
        described = {
            name: describe_array(value) for name, value in values_at(summary, frame).items()
        }
        notes = [f"{name}: {description}" for name, description in described.items() if description]
        return self.underlined(summary) + "".join(
            f"      {cyan(note) if self.colour else note}\n" for note in notes
        )

    def underlined(self, summary: FrameSummary) -> str:
        text = StackSummary().format_frame_summary(summary)
        text = text.replace(summary.filename, self.name_file(summary.filename), 1)
        if not _CARETS.search(text):
            text += _underline(summary)
        return _CARETS.sub(lambda carets: red(carets[0]), text) if self.colour else text

    def _one_line(self, summary: FrameSummary, frame: FrameType) -> str:
        place = f"  {_short_path(summary.filename, frame)}:{summary.lineno} in {summary.name}"
        source = (summary.line or "").partition("\n")[0]
        line = f"{place}: {source}" if source else place
        if self.width and len(line) > self.width:
            line = line[: self.width - 3] + "..." if len(place) + 8 < self.width else place
        return (dim(line) if self.colour else line) + "\n"


def values_at(summary: FrameSummary, frame: FrameType) -> dict[str, object]:
    first = summary.lineno or 0
    return named_values(frame, first, summary.end_lineno or first)


def _magic_as_typed(line: str) -> str | None:
    """IPython has rewritten it as a call, with the whole cell for an argument."""
    call = _MAGIC_CALL.fullmatch(line)
    if not call:
        return None
    try:
        name, arguments, *_ = ast.literal_eval(call[2])
    except (SyntaxError, ValueError, TypeError):  # The user wrote the call, with variables.
        return None
    return f"{'%%' if call[1] == 'cell' else '%'}{name} {arguments}".rstrip()


def _underline(summary: FrameSummary) -> str:
    """Python leaves it out where the expression is all, or nearly all, of the line."""
    line = linecache.getline(summary.filename, summary.lineno or 0).rstrip()
    start, end = summary.colno, summary.end_colno
    if start is None or summary.end_lineno != summary.lineno:
        return ""
    if not line or _FAILS_AS_A_WHOLE.match(line.lstrip()):
        return ""
    before, failing = (
        part.decode(errors="replace") for part in (line.encode()[:start], line.encode()[start:end])
    )
    return f"    {' ' * len(before.lstrip())}{'^' * len(failing)}\n" if failing else ""


def _short_path(filename: str, frame: FrameType) -> str:
    """From the folder of its top package on, as in `trepl/nn/linear.py`."""
    package = frame.f_globals.get("__package__")
    folders = len(package.split(".")) if isinstance(package, str) and package else 0
    return os.path.join("", *PurePath(filename).parts[-1 - folders :])
