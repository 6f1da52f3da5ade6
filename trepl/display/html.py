"""Tensors and containers of them as HTML: type, values, statistics, histogram and heat map.

JupyterLab's export shows any tag but a few as text, and it and GitHub drop all styles. So this
uses only `div`, `span`, `b`, `table`, `tr` and `td`, and their structure alone must be legible.
"""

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
_VECTOR_WIDTH = 90  # Characters in a line of a vector's values.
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
        return {"text/plain": excerpt.text(), "text/html": _output(_heading(source))}
    if excerpt.count > _MAX_CELLS:
        return {"text/plain": excerpt.text()}
    stats = TensorStats(source, heat_map=excerpt.has_gaps)
    return {
        "text/plain": excerpt.text(summary=stats.summary),
        "text/html": _output(_tensor_html(excerpt, stats)),
    }


def container_html(container: object) -> str | None:
    """A few tensors are shown in full, and more get a row each. None if there are too many."""
    leaves = list(islice(_leaves(container, "", ()), _MAX_ROWS + 1))
    if len(leaves) > _MAX_ROWS:
        return None
    sources = [source for _, leaf in leaves if (source := printable(leaf))]
    with_stats = sum(source.numel for source in sources) <= _MAX_STATS_ELEMENTS
    if with_stats and len(sources) <= _MAX_IN_FULL:
        body = _element("div", "grid", "".join(_in_full(path, leaf) for path, leaf in leaves))
    else:
        body = _table([_row(path, leaf, with_stats) for path, leaf in leaves])
    title = f"<b>{escape(type(container).__name__)}</b> of {len(labelled(container))}"
    return _output(_element("div", "head", title) + _element("div", "wide", body))


def _element(tag: str, rule: str, content: str = "", style: str = "", attributes: str = "") -> str:
    """An element with a rule of tensor.css, and a style of its own."""
    return f'<{tag}{attributes} style="{_rules()[rule]}{style}">{content}</{tag}>'


@cache
def _rules() -> dict[str, str]:
    rules = re.findall(r"(?m)^\.([\w-]+) \{([^}]*)\}", read_source(__package__, "tensor.css"))
    return {name: re.sub(r"(?<=[:;])\s+", "", body.strip()) for name, body in rules}


def _output(html: str) -> str:
    classes = "trepl tex2jax_ignore mathjax_ignore"  # A key with dollar signs is no formula.
    return _element("div", "output", html, attributes=f' class="{classes}"')


def _heading(source: Printable, badges: str = "") -> str:
    kind, _, size = escape(source.label).partition(" of size ")
    return _element("div", "head", f"<b>{kind}</b> of size {size}{badges}")


def _tensor_html(excerpt: Excerpt, stats: TensorStats) -> str:
    source = excerpt.source
    head = _heading(source, _badges(stats))
    if not source.numel:
        return head
    tables = list(_values(excerpt))
    # Many slices stand side by side, or the statistics would be a screen away.
    layout, rule = ("strip", "slice") if excerpt.cut and len(tables) > 1 else ("row", "wide")
    values = "".join(_element("div", rule, table) for table in tables)
    body = _element("div", layout, values + _heat_map(stats))
    if source.numel == 1 or not stats.summary.count:
        return head + body
    foot = f"{_histogram(stats, _HISTOGRAM_SIZE)}<div>{_statistics(stats.summary)}</div>"
    return head + body + _element("div", "foot", foot)


def _badges(stats: TensorStats) -> str:
    """How many NaNs and infinities there are, and where the first of each is."""
    badges = []
    for name, count in stats.summary.non_finite.items():
        index = stats.first_index[name]
        place = f"{', the first' * (count > 1)} at {list(index)}" if index else ""
        badges.append(_element("b", "mark", f"{count} {name}{place}", _solid(_BADGE_COLOURS[name])))
    return "".join(f", {badge}" for badge in badges)


def _statistics(summary: Summary) -> str:
    return ", ".join(
        f"{_element('span', 'dim', name)}&nbsp;{text}" for name, text in summary.statistics.items()
    )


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
            yield _element("span", "dim", "⋯")
        corner = ",".join([*map(str, excerpt.coordinates(number)), ":", ":"])
        yield _matrix(f"[{corner}]" * (rank > 2), excerpt.rows, excerpt.columns, cells[index])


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
    """A vector in lines, each value under its index, since a column would fill the page."""
    positions, cells = excerpt.rows, _cells(excerpt)[0, :, 0].tolist()
    width = max(len(str(positions[-1])), *(len(text) for _, text in cells)) + 2
    per_line = next((count for count in (20, 10, 8) if count * width <= _VECTOR_WIDTH), 5)
    per_line = len(positions) if excerpt.cut else per_line
    lines = []
    for start in range(0, len(positions), per_line):
        part = slice(start, start + per_line)
        if indexed:
            lines.append(_spaced(positions[part], list(map(_index, positions[part])), ""))
        lines.append(_spaced(positions[part], [_value(*cell) for cell in cells[part]], "⋯"))
    return _table(lines)


def _matrix(corner: str, rows: Sequence[int], columns: Sequence[int], cells: Array) -> str:
    lines = [_index(corner) + _spaced(columns, list(map(_index, columns)), "")]
    for index, (row, values) in enumerate(zip(rows, cells.tolist(), strict=True)):
        if follows_gap(rows, index):
            lines.append(_index("") + _spaced(columns, [_index("⋮")] * len(columns), ""))
        lines.append(_index(row) + _spaced(columns, [_value(*cell) for cell in values], "⋯"))
    return _table(lines)


def _spaced(positions: Sequence[int], cells: list[str], gap: str) -> str:
    """The cells, with `gap` where positions are left out."""
    return "".join(
        _index(gap) * follows_gap(positions, index) + cell for index, cell in enumerate(cells)
    )


def _index(text: object) -> str:
    return _element("td", "cell", _element("b", "index", str(text)) if text != "" else "")


def _value(style: str, text: str) -> str:
    return _element("td", "cell", text, style)


def _table(lines: list[str]) -> str:
    return _element("table", "table", "".join(_element("tr", "line", line) for line in lines))


def _histogram(stats: TensorStats, size: tuple[int, int]) -> str:
    counts = stats.histogram() if stats.summary.count >= _MIN_FOR_HISTOGRAM else []
    if not any(counts):
        return ""
    width, height = min(size[0] // len(counts), 12), size[1]
    colour = f"background-color:{css_colour(*POSITIVE, opacity=0.8)}"
    heights = (math.ceil(height * count / max(counts)) for count in counts)
    bars = "".join(
        _element("span", "bar", style=f"width:{width}px;height:{each}px;{colour}")
        for each in heights
    )
    limits = stats.summary.statistics
    title = f"Histogram{' of a sample' * stats.sampled}, from {limits['min']} to {limits['max']}"
    return _element("div", "histogram", bars, attributes=f' title="{title}"')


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
    picture = f"background-image:url(data:image/png;base64,{png_base64(pixels, zoom)})"
    style = f"width:{width * zoom}px;height:{height * zoom}px;{picture}"
    return _element("div", "heat-map", "", style, f' role="img" title="Heat map: {caption}"')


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


def _in_full(path: str, leaf: object) -> str:
    """No `table`: without styles, one inside another is hard to read."""
    source = printable(leaf)
    if source and source.has_values and (excerpt := Excerpt(source)).count <= _MAX_CELLS:
        content = _tensor_html(excerpt, TensorStats(source, heat_map=excerpt.has_gaps))
    else:
        content = " ".join(_description(leaf, with_stats=True))
    cells = (_element("span", "dim", f"{escape(path)}:"), content)
    return _element("div", "grid-row", "".join(_element("div", "grid-cell", x) for x in cells))


def _row(path: str, leaf: object, with_stats: bool) -> str:
    *cells, last = _element("span", "dim", escape(path)), *_description(leaf, with_stats)
    row = "".join(_element("td", "item", cell) for cell in cells)
    return row + _element("td", "last-item", last, attributes=f' colspan="{4 - len(cells)}"')


def _description(leaf: object, with_stats: bool) -> list[str]:
    """Its type and size, and perhaps a histogram and then its statistics or values."""
    source = printable(leaf)
    if source is None:
        text = str(describe_array(leaf)) if is_displayed(leaf) else repr(leaf)
        return [escape(text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…")]
    if not (with_stats and source.has_values):
        return [escape(source.label)]
    stats = TensorStats(source, heat_map=False)
    if len(source.shape) < 2 and 0 < source.numel <= _MAX_NUMBERS:
        numbers = ", ".join(text for _, text in _cells(Excerpt(source))[0, :, 0].tolist())
    else:
        numbers = _statistics(stats.summary)
    summary = (numbers + _badges(stats)).removeprefix(", ")
    return [escape(source.label), _histogram(stats, (64, 14)), summary]
