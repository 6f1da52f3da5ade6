"""A list, tuple or dict of tensors as HTML."""

from collections.abc import Iterator
from html import escape
from itertools import islice

from trepl.display import markup
from trepl.display.arrays import describe_array, is_displayed, printable
from trepl.display.survey import Survey
from trepl.display.values import holds_tensor, is_container, labelled
from trepl.engine.printing.text import Excerpt

_MOST_IN_FULL = 4
_MOST_ROWS = 1000
_MOST_NUMBERS = 4
_MOST_SURVEYED = 1 << 28  # Elements in all. Listing a large model's weights should be instant.
_LONGEST_TEXT = 200


def container_markup(container: object) -> str | None:
    """A few tensors are shown in full, and more get a row each. None if there are too many."""
    leaves = list(islice(_leaves(container, "", ()), _MOST_ROWS + 1))
    if len(leaves) > _MOST_ROWS:
        return None
    sources = [source for _, leaf in leaves if (source := printable(leaf))]
    surveyed = sum(source.numel for source in sources) <= _MOST_SURVEYED
    in_full = surveyed and len(sources) <= _MOST_IN_FULL
    rows = "".join(
        f'<tr><td class="trepl-dim">{escape(path)}</td>{_cells(leaf, in_full, surveyed)}</tr>'
        for path, leaf in leaves
    )
    title = f"<b>{escape(type(container).__name__)}</b> of {len(labelled(container))}"
    kind = "trepl-list" + " trepl-full" * in_full
    table = f'<div class="trepl-wide"><table class="{kind}">{rows}</table></div>'
    return markup.styled(f'<div class="trepl-head">{title}</div>{table}')


def _leaves(value: object, path: str, enclosing: tuple[int, ...]) -> Iterator[tuple[str, object]]:
    if id(value) in enclosing:
        yield path, ...
    elif is_container(value) and holds_tensor(value, set()):
        for index, (label, item) in enumerate(labelled(value)):
            name = label[:-1].removesuffix(":") or str(index)
            yield from _leaves(
                item, f"{path}[{name}]" if path else name.strip("'"), (*enclosing, id(value))
            )
    else:
        yield path, value


def _cells(leaf: object, in_full: bool, surveyed: bool) -> str:
    source = printable(leaf)
    if source is None:
        text = str(describe_array(leaf)) if is_displayed(leaf) else repr(leaf)
        text = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
        return f'<td colspan="3">{escape(text)}</td>'
    if not surveyed:
        return f'<td colspan="3">{escape(source.label)}</td>'
    excerpt = Excerpt(source)
    survey = Survey(source, heat_map=in_full and excerpt.has_gaps)
    if in_full and markup.fits_page(excerpt):
        return f'<td colspan="3">{markup.tensor_markup(excerpt, survey)}</td>'
    label = f"<td>{escape(source.label)}</td>"
    if len(source.shape) < 2 and 0 < source.numel <= _MOST_NUMBERS:
        return f'{label}<td colspan="2">{markup.vector(excerpt, indexed=False)}</td>'
    statistics = markup.figures(survey.summary) + markup.marks(survey)
    return f"{label}<td>{markup.histogram(survey, (64, 14))}</td><td>{statistics}</td>"
