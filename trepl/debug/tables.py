"""Tables in plain text."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from trepl.core.columns import display_width, wrap_text

Cells = Sequence[str]

_NARROWEST_NAME = 12


def table_text(
    header: Cells,
    *sections: Sequence[Cells],
    left: Collection[int],
    width: int,
    spare: Sequence[int] = (),
) -> str:
    """Sections are ruled off, and a column with nothing in it is left out.

    To fit `width`, the `left` columns wrap between words, the last first. If that is not enough,
    the `spare` columns are left out in turn, and then the names of the first column are broken.
    """
    body = [row for section in sections for row in section]
    cells = {
        column: [row[column] for row in (header, *body)]
        for column in range(len(header))
        if any(row[column] for row in body)
    }
    widths = {
        column: max(map(display_width, "\n".join(texts).splitlines()))
        for column, texts in cells.items()
    }

    def whole() -> int:
        return sum(widths.values()) + 2 * (len(widths) - 1)

    def narrow(column: int, least: int) -> None:
        widths[column] = min(widths[column], max(widths[column] + width - whole(), least))

    for column in sorted(cells.keys() & left, reverse=True):
        narrow(column, max(display_width(word) for text in cells[column] for word in text.split()))
    for column in spare:
        if whole() > width:
            widths.pop(column, None)
    if 0 in widths:
        narrow(0, _NARROWEST_NAME)

    def lines(row: Cells) -> Iterator[str]:
        wrapped = [_wrapped(row[column], widths[column]) for column in widths]
        for parts in zip_longest(*wrapped, fillvalue=""):
            yield "  ".join(
                _padded(part, widths[column], column in left)
                for column, part in zip(widths, parts, strict=True)
            ).rstrip()

    rule = "-" * whole()
    result = list(lines(header))
    for section in filter(None, sections):
        result += [rule, *(line for row in section for line in lines(row))]
    return "\n".join(result)


def _wrapped(cell: str, width: int) -> list[str]:
    return [part for line in cell.splitlines() for part in wrap_text(line, width)]


def _padded(text: str, width: int, left: bool) -> str:
    padding = " " * (width - display_width(text))
    return text + padding if left else padding + text
