"""Fitting a docstring to the screen: prose and lists are filled again, and code is left alone."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from trepl.core.columns import display_width

_HEADING = re.compile(r"[A-Z][a-z]+( [A-Za-z][a-z]+)?::?")
_ITEM = re.compile(r"[-*] |\d+\. |:\w[^:]*: |[-*\w][-\w*, \[\]]{0,40}( \(.*?\))? ?:( |$)")
_CODE = re.compile(r">{1,3}( |$)|```|\.\. \w+::")
_TABLE = re.compile(r"[|+=]|-{3}|.*\S {3,}\S")


@dataclass
class _Paragraph:
    """A list's item is one, with a hanging indentation."""

    lines: list[str]
    margin: int
    hanging: int


def fit_docstring(docstring: str, width: int, heading: Callable[[str], str] = str) -> str:
    """`heading` styles the lines that open sections, such as `Args:`."""
    lines = []
    for block in _blocks(docstring):
        if isinstance(block, str):
            lines.append(heading(block) if _HEADING.fullmatch(block) else block)
        elif max(map(display_width, block.lines)) <= width:
            lines += block.lines
        else:
            text = " ".join(line.strip() for line in block.lines)
            lines.append(fill(" " * block.margin + text, width, block.hanging))
    return "\n".join(lines)


def fill(text: str, width: int, hanging: int = 0) -> str:
    """Break lines at spaces only, so that names and paths stay whole."""
    return textwrap.fill(
        text, width, subsequent_indent=" " * hanging, break_long_words=False, break_on_hyphens=False
    )


def _blocks(docstring: str) -> Iterator[_Paragraph | str]:
    """Paragraphs, and the lines that must stay as they are."""
    paragraph, section, in_code, previous = None, "", False, ""
    for line in docstring.split("\n"):
        text = line.lstrip()
        margin = len(line) - len(text)
        if text and not margin:
            section = text if _HEADING.fullmatch(text) else ""
        elif not text and previous == section:  # A colon that introduces code, not a section.
            section = ""
        if not previous and margin and not section:
            in_code = True
        in_code = bool(text) and (
            in_code or section.startswith("Example") or bool(_CODE.match(text))
        )
        verbatim = in_code or not text or line == section or _TABLE.match(text)
        item = _ITEM.match(text) if margin or text.startswith(("- ", "* ", ":")) else None
        previous = line
        if paragraph and not verbatim and _continues(paragraph, margin, bool(item)):
            paragraph.lines.append(line)
            paragraph.hanging = margin
            continue
        if paragraph:
            yield paragraph
        if verbatim:
            paragraph = None
            yield line
        else:
            hanging = 0 if not item else 2 if text.startswith(("- ", "* ")) else 4
            paragraph = _Paragraph([line], margin, margin + hanging)
    if paragraph:
        yield paragraph


def _continues(paragraph: _Paragraph, margin: int, is_item: bool) -> bool:
    if margin == paragraph.margin:
        return not is_item and (paragraph.hanging == margin or len(paragraph.lines) == 1)
    return paragraph.margin < min(margin, paragraph.hanging) and not paragraph.lines[-1].endswith(
        ":"
    )
