"""From the arguments of gnuplot's `plot`, `splot` and `scatter3` to a chart's layers."""

import re
from typing import Any, NamedTuple

import numpy as np

from trepl.engine.tensor import Tensor
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.libraries.plots.chart import (
    Array,
    Layer,
    as_array,
    checked_colour,
    require_one_shape,
)

_SHORT_STYLES = {
    "": "linespoints",
    "+": "points",
    ".": "dots",
    "-": "lines",
    "~": "lines",
    "+-": "linespoints",
    ".-": "linespoints",
    "|": "boxes",
    "v": "vectors",
    "V": "vectors",
}
_LINES: dict[str, dict[str, Any]] = {
    "lines": {},
    "csplines": {},
    "acsplines": {},
    "linespoints": {"marker": "+"},
    "points": {"marker": "+", "linestyle": ""},
    "dots": {"marker": ".", "markersize": 2, "linestyle": ""},
    "steps": {"drawstyle": "steps-post"},
}
# The numbers of columns beside x that the other styles take.
_COLUMNS = {"boxes": (1,), "vectors": (3,), "filledcurves": (2,), "yerrorbars": (2,)}
_COLOUR = re.compile(r"""\b(?:lc|linecolor|lt|fc) +rgb *["'](.*?)["']""")
_WIDTH = re.compile(r"\b(?:lw|linewidth) +(\d+\.?\d*)")
_BAR_SHARE = 0.9


class Series(NamedTuple):
    name: str
    tensors: list[Tensor]
    format: str


def series_of(arguments: tuple[Any, ...], counts: tuple[int, ...]) -> list[Series]:
    """`[name,] tensors [,format]`, or a table of those for each series, or a table of tables."""
    match arguments:
        case [[list(), *_] as tables]:
            pass
        case [list(), *_]:
            tables = list(arguments)
        case _:
            tables = [list(arguments)]
    return [_series(each if isinstance(each, list) else [each], counts) for each in tables]


def _series(given: list[Any], counts: tuple[int, ...]) -> Series:
    rest = [each for each in given if each is not None]
    name = rest.pop(0) if rest and isinstance(rest[0], str) else ""
    style = rest.pop() if rest and isinstance(rest[-1], str) else ""
    if len(rest) not in counts or not all(isinstance(each, Tensor) for each in rest):
        wanted = f"([name], {' or '.join(map(str, counts))} tensors, [format])"
        raise ArgError(f"expected {wanted}: got ({', '.join(map(described, given))})")
    return Series(name, rest, style)


def _style_of(format_text: str) -> str:
    known = [*_LINES, *_COLUMNS]
    short = _SHORT_STYLES.get("~" if format_text.startswith("~") else format_text)
    style = short or next((word for word in format_text.split() if word in known), None)
    if style is None:
        choices = f"{' '.join(filter(None, _SHORT_STYLES))} or with {', '.join(known)}"
        raise ArgError(f"expected a format such as {choices}: got {format_text!r}")
    return style


def _table_of(tensors: list[Tensor]) -> Array:
    """A row for each point, which starts with x."""
    arrays = [as_array(each, name, 1, 2) for each, name in zip(tensors, "xy", strict=False)]
    if len({*map(len, arrays)}) > 1:
        raise ArgError(f"expected a y for each x: got {', '.join(map(described, tensors))}")
    table = np.column_stack(arrays)
    return table if table.shape[1] > 1 else np.column_stack([np.arange(len(table)) + 1, table])


def curve(series: Series) -> Layer:
    style, table = _style_of(series.format), _table_of(series.tensors)
    if style == "vectors" and [each.shape[1:] for each in series.tensors] == [
        (2,),
        (2,),
    ]:  # As {x, dx} and {y, dy}.
        table = table[:, [0, 2, 1, 3]]
    x, *columns = table.T
    if len(columns) not in _COLUMNS.get(style, (1,)):
        count = 1 + _COLUMNS.get(style, (1,))[0]
        raise ArgError(f"a plot with {style} takes {count} columns: got {table.shape[1]}")
    options: dict[str, Any] = {"label": series.name}
    if colour := _COLOUR.search(series.format):
        options["color"] = checked_colour(colour[1])
    if width := _WIDTH.search(series.format):
        options["linewidth"] = float(width[1])
    match style:
        case "boxes":
            gaps = np.diff(np.unique(x))
            bar = _BAR_SHARE * (gaps.min() if len(gaps) else 1)
            return lambda axes: axes.bar(x, *columns, bar, **options)
        case "vectors":
            to_scale = {"angles": "xy", "scale_units": "xy", "scale": 1}
            return lambda axes: axes.quiver(x, *columns, **to_scale, **options)
        case "filledcurves":
            return lambda axes: axes.fill_between(x, *columns, alpha=0.4, **options)
        case "yerrorbars":
            return lambda axes: axes.errorbar(x, *columns, fmt="+", **options)
    return lambda axes: axes.plot(x, *columns, **_LINES[style], **options)


def _coordinates(series: Series, rank: int) -> list[Array]:
    names = "xyz"[-len(series.tensors) :]
    arrays = [as_array(*pair, rank) for pair in zip(series.tensors, names, strict=True)]
    require_one_shape(**dict(zip(names, arrays, strict=True)))
    return arrays if len(arrays) == 3 else [*np.indices(arrays[0].shape) + 1.0, *arrays]


def surface(series: Series) -> Layer:
    coordinates = _coordinates(series, 2)
    return lambda axes: axes.plot_surface(*coordinates, alpha=0.8, label=series.name)


def cloud(series: Series) -> Layer:
    coordinates = _coordinates(series, 1)
    return lambda axes: axes.scatter(*coordinates, label=series.name)
