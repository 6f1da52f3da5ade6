"""iTorch's `Plot`. Its charts are pictures, where iTorch's were Bokeh's scripts."""

import html
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from trepl.engine.tensor import Tensor
from trepl.formats.atomic import replacing
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.libraries import notebook
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.plots.chart import (
    Chart,
    as_array,
    as_vectors,
    checked_colour,
    require_one_shape,
)

_ALIGNMENTS = {"middle": "center", "alphabetic": "baseline", "hanging": "top"}


@dataclass
class Plot(Chart):
    has_grid: bool = True
    display_id: str | None = None


def _marks(marker: str) -> Function:
    def add(plot: Plot, x: Any, y: Any, color: Any = "red", legend: str = "") -> None:
        xs, ys = as_vectors(x=x, y=y)
        style = {"marker": marker, "c": checked_colour(color, len(xs)), "alpha": 0.6}
        plot.layers.append(lambda axes: axes.scatter(xs, ys, label=legend, **style))

    return add


def _line(plot: Plot, x: Any, y: Any, color: str = "red", legend: str = "") -> None:
    xs, ys = as_vectors(x=x, y=y)
    checked_colour(color)
    plot.layers.append(lambda axes: axes.plot(xs, ys, color=color, label=legend))


def _segment(
    plot: Plot, x0: Any, y0: Any, x1: Any, y1: Any, color: str = "red", legend: str = ""
) -> None:
    ends = np.stack(as_vectors(x0=x0, y0=y0, x1=x1, y1=y1), 1).reshape(-1, 2, 2)
    x, y = np.insert(ends, 2, np.nan, 1).reshape(-1, 2).T.tolist()  # A NaN lifts the pen.
    _line(plot, x, y, color, legend)


def _quad(
    plot: Plot, x0: Any, y0: Any, x1: Any, y1: Any, color: Any = "red", legend: str = ""
) -> None:
    left, bottom, right, top = as_vectors(x0=x0, y0=y0, x1=x1, y1=y1)
    style = {"color": checked_colour(color, len(left)), "alpha": 0.7, "label": legend}
    sizes = top - bottom, right - left
    plot.layers.append(lambda axes: axes.bar(left, *sizes, bottom, align="edge", **style))


def _histogram(
    plot: Plot,
    x: Tensor,
    nBins: int = 100,
    min: float | None = None,
    max: float | None = None,
    color: str = "red",
    legend: str = "",
) -> None:
    values = as_array(x.reshape(-1), "x", 1)
    low, high = values.min() if min is None else min, values.max() if max is None else max
    if nBins < 1 or not (np.isfinite([low, high]).all() and low <= high):
        raise ArgError(f"expected a finite range and a bin: got {nBins} from {low} to {high}")
    counts, edges = np.histogram(values, nBins, (low, high))
    style = {"fill": True, "color": checked_colour(color), "alpha": 0.7, "label": legend}
    plot.layers.append(lambda axes: axes.stairs(counts, edges, **style))


def _quiver(
    plot: Plot, U: Tensor, V: Tensor, color: str = "red", legend: str = "", scaling: float = 40
) -> None:
    across, up = as_array(U, "U", 2), as_array(V, "V", 2)
    require_one_shape(U=across, V=up)
    places = np.indices(across.shape) + 1
    style = {"angles": "xy", "scale_units": "xy", "scale": scaling, "color": checked_colour(color)}
    plot.layers.append(lambda axes: axes.quiver(*places, across, up, label=legend, **style))


def _gscatter(plot: Plot, x: Any, y: Any, labels: Any = None, legend: bool = True) -> None:
    xs, ys = as_vectors(x=x, y=y)
    groups = np.zeros_like(xs) if labels is None else as_vectors(x=x, labels=labels)[1]

    def draw(axes: Any) -> None:
        for group in np.unique(groups):
            chosen = groups == group
            axes.scatter(xs[chosen], ys[chosen], alpha=0.6, label=f"Class {group:g}")

    plot.layers.append(draw)
    if labels is not None and legend:
        _legend(plot, True)


def _text(
    plot: Plot,
    x: Any,
    y: Any,
    text: Any,
    angle: Any = 0,
    text_color: str = "black",
    text_font_size: str = "12pt",
    text_align: str = "left",
    text_baseline: str = "bottom",
) -> None:
    """Each of the first four is one value, or one for each label. Angles are in radians."""
    count = max(len(each) if isinstance(each, Tensor | list) else 1 for each in (x, y, text))
    x, y, text, angle = (
        each if isinstance(each, Tensor | list) else [each] * count for each in (x, y, text, angle)
    )
    xs, ys, angles = as_vectors(x=x, y=y, angle=angle)
    if len(text) != count:
        raise ArgError(f"expected a text for each of {count} places: got {len(text)}")
    labels = [each if isinstance(each, str) else described(each) for each in text]
    style = {
        "color": checked_colour(text_color),
        "fontsize": float(text_font_size.removesuffix("pt").removesuffix("px")),
        "ha": text_align,
        "va": _ALIGNMENTS.get(text_baseline, text_baseline),
    }

    def draw(axes: Any) -> None:
        axes.scatter(xs, ys, alpha=0)  # Text alone would not widen the axes.
        for *place, label, turn in zip(xs, ys, labels, np.degrees(angles), strict=True):
            axes.text(*place, label, rotation=turn, **style)

    plot.layers.append(draw)


def _setter(setting: str) -> Function:
    def set_text(plot: Plot, text: Any = "") -> None:
        plot.settings[setting] = text if isinstance(text, str) else described(text)

    return set_text


def _legend(plot: Plot, shown: bool = False) -> None:
    plot.legend_place = "best" if shown else None


def _hover_tool(plot: Plot) -> None:
    warnings.warn("hover_tool has no effect: a chart is a picture", stacklevel=1)


def _draw(plot: Plot, window_id: str | None = None) -> None:
    plot.display_id = plot.publish(window_id)


def _redraw(plot: Plot) -> None:
    _draw(plot, plot.display_id)


def to_html(plot: Plot) -> str:
    title = html.escape(plot.settings.get("title", "Plot"))
    source = f"data:image/svg+xml;base64,{notebook.as_base64(plot.encode('svg'))}"
    head = f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>{title}</title>'
    return f'{head}\n<img alt="{title}" src="{source}">\n'


def _save(plot: Plot, filename: str) -> None:
    """A picture if the name ends in .png, .svg or .pdf, and otherwise a page of HTML."""
    suffix = filename.rpartition(".")[2].lower()
    if suffix in ("png", "svg", "pdf"):
        plot.save(filename, suffix)
    else:
        page = to_html(plot)
        with replacing(filename) as draft:
            draft.write_text(page, "utf-8", "surrogateescape")


_METHODS: dict[str, Function] = {
    "circle": _marks("o"),
    "triangle": _marks("^"),
    "line": _line,
    "segment": _segment,
    "quad": _quad,
    "histogram": _histogram,
    "hist": _histogram,
    "quiver": _quiver,
    "gscatter": _gscatter,
    "text": _text,
    "title": _setter("title"),
    "xaxis": _setter("xlabel"),
    "yaxis": _setter("ylabel"),
    "legend": _legend,
    "hover_tool": _hover_tool,
    "draw": _draw,
    "redraw": _redraw,
    "save": _save,
}
METHODS = {name: checked(method) for name, method in _METHODS.items()}
