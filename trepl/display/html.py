"""Tensors and containers of them as HTML: type, values, statistics, histogram and heat map."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import islice

import numpy as np

from trepl.core.arrays import Array
from trepl.core.codegen.csource import read_source
from trepl.display.arrays import describe_array, is_displayed, printable
from trepl.display.pixels import INFINITE, NAN, POSITIVE, colormap, css_colour, png_base64
from trepl.display.tensor_stats import TensorStats
from trepl.display.values import holds_tensor, is_container, labelled
from trepl.engine.printing.number_format import NumberFormat, PrintOptions, choose_format
from trepl.engine.printing.printable import Printable
from trepl.engine.printing.summary import Summary
from trepl.engine.printing.text import Excerpt, follows_gap
from trepl.engine.tensor.describe import size_text

_MAX_CELLS = 5000  # Beyond this a page grows slow, and the plain text serves better.
_MIN_FOR_HISTOGRAM = 30
_MAX_OUTLINED = 16
_TINT = 0.4  # Text must stay readable on the strongest shade.
_HISTOGRAM_SIZE = 128, 26
_HEAT_MAP_SIDE = 128
_BADGE_COLOURS = {"NaN": NAN, "inf": INFINITE}

_MAX_IN_FULL = 4
_MAX_ROWS = 1000
_MAX_NUMBERS = 4
_MAX_STATS_ELEMENTS = 1 << 28  # Elements in all. Listing a large model's weights should be instant.
_MAX_TEXT = 200


def tensor_bundle(source: Printable) -> dict[str, str]:
    """The plain text and the HTML, by MIME type, from one pass over the elements."""
    excerpt = Excerpt(source)
    if not source.has_values:
        return {"text/plain": excerpt.text(), "text/html": _styled(_heading(source))}
    if excerpt.count > _MAX_CELLS:
        return {"text/plain": excerpt.text()}
    stats = TensorStats(source, heat_map=excerpt.has_gaps)
    return {
        "text/plain": excerpt.text(summary=stats.summary),
        "text/html": _styled(_tensor_html(excerpt, stats)),
    }


def container_html(container: object) -> str | None:
    """A few tensors are shown in full, and more get a row each. None if there are too many."""
    leaves = list(islice(_leaves(container, "", ()), _MAX_ROWS + 1))
    if len(leaves) > _MAX_ROWS:
        return None
    sources = [source for _, leaf in leaves if (source := printable(leaf))]
    with_stats = sum(source.numel for source in sources) <= _MAX_STATS_ELEMENTS
    in_full = with_stats and len(sources) <= _MAX_IN_FULL
    rows = "".join(
        f'<tr><td class="trepl-dim">{escape(path)}</td>{_row_cells(leaf, in_full, with_stats)}</tr>'
        for path, leaf in leaves
    )
    title = f"<b>{escape(type(container).__name__)}</b> of {len(labelled(container))}"
    kind = "trepl-list" + " trepl-full" * in_full
    table = f'<div class="trepl-wide"><table class="{kind}">{rows}</table></div>'
    return _styled(f'<div class="trepl-head">{title}</div>{table}')


def _heading(source: Printable, badges: str = "") -> str:
    kind, _, size = escape(source.label).partition(" of size ")
    return f'<div class="trepl-head"><b>{kind}</b> of size {size}{badges}</div>'


def _tensor_html(excerpt: Excerpt, stats: TensorStats) -> str:
    source = excerpt.source
    head = _heading(source, _badges(stats))
    if not source.numel:
        return head
    values, rest = list(_values(excerpt)), ""
    if excerpt.cut and len(values) > 1:  # Or the statistics would be a screen away.
        more = f'<div class="trepl-row">{"".join(values[1:])}</div>'
        values, rest = values[:1], f"<details><summary>more slices</summary>{more}</details>"
    body = f'<div class="trepl-row">{"".join(values)}{_heat_map(stats)}</div>{rest}'
    if source.numel == 1 or not stats.summary.count:
        return head + body
    foot = f"{_histogram(stats, _HISTOGRAM_SIZE)}<div>{_statistics(stats.summary)}</div>"
    return f'{head}{body}<div class="trepl-row trepl-foot">{foot}</div>'


def _styled(html: str) -> str:
    """Each output embeds the style sheet, since any other output may be cleared."""
    classes = "trepl tex2jax_ignore mathjax_ignore"  # A key with dollar signs is no formula.
    return f'<div class="{classes}"><style>{_style_sheet()}</style>{html}</div>'


def _badges(stats: TensorStats) -> str:
    """How many NaNs and infinities there are, and where the first of each is."""
    badges = []
    for name, count in stats.summary.non_finite.items():
        index = stats.first_index[name]
        place = f"{', the first' * (count > 1)} at {list(index)}" if index else ""
        style = _solid(_BADGE_COLOURS[name])
        badges.append(f' <span class="trepl-mark" style="{style}">{count} {name}{place}</span>')
    return "".join(badges)


def _statistics(summary: Summary) -> str:
    return ", ".join(
        f'<span class="trepl-dim">{name}</span>&nbsp;{text}'
        for name, text in summary.statistics.items()
    )


@cache
def _style_sheet() -> str:
    return " ".join(re.sub(r"(?s)/\*.*?\*/", "", read_source(__package__, "tensor.css")).split())


def _solid(colour: Sequence[int]) -> str:
    return f"background-color:{css_colour(*colour)};color:white"


def _values(excerpt: Excerpt) -> Iterator[str]:
    rank = len(excerpt.source.shape)
    if rank < 2:
        yield _vector(excerpt, indexed=rank == 1)
        return
    cells = _cells(excerpt)
    for index, number in enumerate(excerpt.slices):
        if follows_gap(excerpt.slices, index):
            yield '<div class="trepl-dim">⋯</div>'
        corner = ",".join([*map(str, excerpt.coordinates(number)), ":", ":"])
        yield _table(f"[{corner}]" * (rank > 2), excerpt.rows, excerpt.columns, cells[index])


def _cells(excerpt: Excerpt) -> Array:
    """The style and the text of each value, in a last dimension of two."""
    values = excerpt.values
    number_format = _unscaled_format(values[np.isfinite(values)], excerpt.source.options)
    colours = colormap(values.astype(np.float64)).reshape(-1, 4).tolist()
    cells = []
    for value, (*colour, opacity) in zip(values.ravel().tolist(), colours, strict=True):
        if math.isfinite(value):
            tint = f"background-color:{css_colour(*colour, opacity=opacity / 255 * _TINT)}"
            cells.append((tint if opacity else "", number_format(value).strip()))
        else:
            cells.append((_solid(colour), str(value)))
    return np.array(cells).reshape(*values.shape, 2)


def _unscaled_format(values: Array, options: PrintOptions) -> NumberFormat:
    """A table has no line for a common scale factor, so a small one becomes more decimals."""
    scale = choose_format(values, True, options).scale
    if 1e-4 < scale < 1:
        return NumberFormat(f".{options.precision - round(math.log10(scale)) - 1}f", 1)
    return choose_format(values, False, options)


def _vector(excerpt: Excerpt, indexed: bool) -> str:
    """A vector as a wrapping row, since a column would fill the page."""
    positions, cells = excerpt.rows, _cells(excerpt)[0, :, 0].tolist()
    width = max(len(str(positions[-1])), *(len(text) for _, text in cells))
    box = f"display:inline-block;min-width:{width * 0.61:.1f}em;text-align:right"
    items = []
    for index, (position, (style, text)) in enumerate(zip(positions, cells, strict=True)):
        if follows_gap(positions, index):
            items.append('<span class="trepl-dim">&nbsp;⋯&nbsp;</span>')
        heading = f"<small>{position}</small><br>" * indexed
        value = f'<span style="{box};padding:1px 7px;{style}">{text}</span>'
        items.append(
            f'<span style="display:inline-block;text-align:center">{heading}{value}</span>'
        )
    return f"<div>{''.join(items)}</div>"


def _table(corner: str, rows: Sequence[int], columns: Sequence[int], cells: Array) -> str:
    def line(heading: object, items: list[str], gap: str) -> str:
        spaced = (gap * follows_gap(columns, index) + item for index, item in enumerate(items))
        return f"<tr><th>{heading}</th>{''.join(spaced)}</tr>"

    lines = [line(corner, [f"<th>{column}</th>" for column in columns], "<th></th>")]
    for index, (row, values) in enumerate(zip(rows, cells.tolist(), strict=True)):
        if follows_gap(rows, index):
            lines.append(line("", ["<th>⋮</th>"] * len(columns), "<th></th>"))
        items = [f'<td style="{style}">{text}</td>' for style, text in values]
        lines.append(line(row, items, "<th>⋯</th>"))
    return f'<div class="trepl-wide"><table>{"".join(lines)}</table></div>'.replace(' style=""', "")


def _histogram(stats: TensorStats, size: tuple[int, int]) -> str:
    counts = stats.histogram() if stats.summary.count >= _MIN_FOR_HISTOGRAM else []
    if not any(counts):
        return ""
    width, height = min(size[0] // len(counts), 12), size[1]
    bars = "".join(
        f'<span style="display:inline-block;width:{width}px;'
        f"height:{math.ceil(height * count / max(counts))}px;"
        f'background-color:{css_colour(*POSITIVE, opacity=0.8)}"></span>'
        for count in counts
    )
    limits = stats.summary.statistics
    title = f"Histogram{' of a sample' * stats.sampled}, from {limits['min']} to {limits['max']}"
    return (
        f'<div title="{title}" style="line-height:0;margin:4px 0;white-space:nowrap">{bars}</div>'
    )


def _heat_map(stats: TensorStats) -> str:
    if not stats.tiles:
        return ""
    means = stats.tiles.means()
    pixels, non_finite = colormap(means), ~np.isfinite(means)
    if non_finite.sum() <= _MAX_OUTLINED:  # One small block would be easy to miss.
        for row, column in np.argwhere(non_finite).tolist():
            around = slice(max(row - 1, 0), row + 2), slice(max(column - 1, 0), column + 2)
            pixels[around][~non_finite[around]] = (*pixels[row, column, :3], 160)
    height, width, _ = pixels.shape
    zoom = _HEAT_MAP_SIDE // max(height, width)
    block = tuple(stats.tiles.block)
    caption = "every element" if block == (1, 1) else f"means of {size_text(block)} blocks"
    source = f"data:image/png;base64,{png_base64(pixels, zoom)}"
    return f'<div><small>{caption}</small><br><img src="{source}" alt="Heat map"></div>'


def _leaves(value: object, path: str, enclosing: tuple[int, ...]) -> Iterator[tuple[str, object]]:
    if id(value) in enclosing:
        yield path, ...
    elif is_container(value) and holds_tensor(value, set()):
        for index, (label, item) in enumerate(labelled(value)):
            name = label[:-1].removesuffix(":") or str(index)
            item_path = f"{path}[{name}]" if path else name.strip("'")
            yield from _leaves(item, item_path, (*enclosing, id(value)))
    else:
        yield path, value


def _row_cells(leaf: object, in_full: bool, with_stats: bool) -> str:
    source = printable(leaf)
    if source is None:
        text = str(describe_array(leaf)) if is_displayed(leaf) else repr(leaf)
        text = text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…"
        return f'<td colspan="3">{escape(text)}</td>'
    if not (with_stats and source.has_values):
        return f'<td colspan="3">{escape(source.label)}</td>'
    excerpt = Excerpt(source)
    stats = TensorStats(source, heat_map=in_full and excerpt.has_gaps)
    if in_full and excerpt.count <= _MAX_CELLS:
        return f'<td colspan="3">{_tensor_html(excerpt, stats)}</td>'
    label = f"<td>{escape(source.label)}</td>"
    if len(source.shape) < 2 and 0 < source.numel <= _MAX_NUMBERS:
        return f'{label}<td colspan="2">{_vector(excerpt, indexed=False)}</td>'
    statistics = _statistics(stats.summary) + _badges(stats)
    return f"{label}<td>{_histogram(stats, (64, 14))}</td><td>{statistics}</td>"
