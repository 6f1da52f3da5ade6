"""The transcript format: statements behind prompts, each followed by its output."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from trepl.display.timing import is_timing_line

SUFFIX = ".trepl"
PROMPT = "> "
CONTINUATION = ">> "
WILDCARD = "..."


class Prompts(NamedTuple):
    """Regular expressions, without the space that follows a prompt."""

    first: str
    continuation: str
    optional: bool
    """Whether a statement may go on without the continuation prompt."""


_PROMPTS = (
    Prompts(">", ">>", optional=False),
    Prompts(">>>", r"\.\.\.", optional=True),
    Prompts(r"In \[\d+\]:", r" *\.\.\.:", optional=True),
)
_FIRST_CODE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+([ \t]*)(.*)")
_PYTHON_FRAMES = re.compile(r'(?m)^((?: +\| )?)  (?:File "|\S+:\d+ in ).*\n(?:\1  .*\n)*')
_LUA_FRAMES = re.compile(r"(?<=^stack traceback:\n)(?:\t.*\n)+", re.MULTILINE)
_MEASUREMENTS = re.compile(
    r"(?m)^(?:Wall time: .*|.* per loop \(mean ± .*|operation .* ms .*\n(?:.*\n)*?total .*)$"
)


@dataclass
class Entry:
    """A statement and its output, as lines. The output is as written: escaped, with timings."""

    line_number: int
    statement: list[str]
    output: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return "\n".join(self.statement)

    @property
    def output_span(self) -> slice:
        """Where the output lies among the transcript's lines."""
        start = self.line_number - 1 + len(self.statement)
        return slice(start, start + len(self.output))


def parse(text: str) -> list[Entry]:
    """The entries of a transcript. Text before the first statement belongs to none."""
    entries: list[Entry] = []
    for number, line in enumerate(text.removesuffix("\n").split("\n"), start=1):
        padded = line + " "  # Editors strip the space from a prompt that stands alone.
        if padded.startswith(PROMPT):
            entries.append(Entry(number, [line[len(PROMPT) :]]))
        elif entries and padded.startswith(CONTINUATION) and not entries[-1].output:
            entries[-1].statement.append(line[len(CONTINUATION) :])
        elif entries:
            entries[-1].output.append(line)
    return entries


def prompted_statements(text: str, *others: Prompts) -> list[str]:
    """The statements of text that starts with a prompt: ours, Python's, IPython's or another."""
    first = _FIRST_CODE.match(text)
    assert first
    margin, code = first.groups()
    for prompts in (*_PROMPTS, *others):
        if re.match(f"{prompts.first} ", code):
            from trepl.session.examples import example_statements

            lines = [line.removeprefix(margin) for line in text.removesuffix("\n").split("\n")]
            return example_statements(lines, *prompts)
    return []


def format_statement(source: str) -> str:
    first, *rest = source.split("\n")
    lines = [CONTINUATION + line if line else CONTINUATION.rstrip() for line in rest]
    return "\n".join([PROMPT + first, *lines]) + "\n"


def format_output(text: str) -> str:
    """Whole lines, none of which could be read as a statement."""
    lines = re.split(r"\r\n?|\n", text.removesuffix("\n")) if text else []
    return "".join("\\" * line.startswith((">", "\\")) + line + "\n" for line in lines)


def significant(output: list[str]) -> list[str]:
    """The lines that a comparison looks at, with their escapes undone."""
    lines = (line.removeprefix("\\").rstrip() for line in output if not is_timing_line(line))
    return [line for line in lines if line]


def without_volatile(output: list[str]) -> list[str]:
    """Output without what changes from run to run: timings, and the frames of tracebacks."""
    text = "".join(line.rstrip() + "\n" for line in output if not is_timing_line(line))
    text = _LUA_FRAMES.sub(WILDCARD + "\n", _PYTHON_FRAMES.sub(WILDCARD, text))
    text = _MEASUREMENTS.sub(WILDCARD, text)
    return text.removesuffix("\n").split("\n") if text else []


def matches(expected: list[str], actual: list[str]) -> bool:
    """Whether two outputs agree, where `...` in the first stands for any text."""
    pattern, text = ("\n".join(["", *significant(lines), ""]) for lines in (expected, actual))
    pieces = re.split(f"(?:{re.escape(WILDCARD)})+", pattern)
    if len(pieces) == 1:
        return pattern == text
    if not text.startswith(pieces[0]):
        return False
    # The earliest place for each piece leaves the most room for the rest: no need to go back.
    position = 0
    for piece, following in pairwise(pieces):
        position = text.find(piece, position)
        if position < 0:
            return False
        may_be_no_line = piece.endswith("\n") and following.startswith("\n")
        position += len(piece) - may_be_no_line
    return text.endswith(pieces[-1], position)
