"""gnuplot's numbered figures. Each is drawn again at every change, so none needs a flush."""

import atexit
import functools
import re
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import number
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.libraries import notebook
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.plots import series
from trepl.lua.libraries.plots.chart import Chart, Layer, as_array

_FORMATS = ("png", "svg", "pdf", "eps")
_PLACES = {"top": "upper", "bottom": "lower", "middle": "center"}


@dataclass
class _Figure(Chart):
    legend_place: str | None = "best"
    file: tuple[str, str] | None = None  # Its name and its format.
    display: tuple[int, str] | None = None  # The cell that shows it, and its id there.
    window: Any = None

    def refresh(self) -> None:
        if not self.layers:
            return
        if self.file:
            self.save(*self.file)
        elif (cell := notebook.running_cell()) is not None:
            earlier = self.display[1] if self.display and self.display[0] == cell else None
            self.display = cell, self.publish(earlier)
        elif pyplot := _pyplot_with_windows():
            if not (self.window and pyplot.fignum_exists(self.window.number)):
                self.window = pyplot.figure()
                self.window.show()
            self.draw_on(self.window)
            self.window.canvas.draw()
            self.window.canvas.flush_events()

    def close(self) -> None:
        if self.window:
            _pyplot_with_windows().close(self.window)


@functools.cache
def _pyplot_with_windows() -> Any:
    from matplotlib import pyplot

    pyplot.close(probe := pyplot.figure())
    if probe.canvas.required_interactive_framework:
        return pyplot
    advice = "call gnuplot.pngfigure(FILE) before plotting, or gnuplot.figprint(FILE) after"
    warnings.warn(f"matplotlib can open no window here; {advice}", stacklevel=1)
    return None


class _Figures:
    def __init__(self) -> None:
        self.open: dict[int, _Figure] = {}
        self.number: int | None = None

    def choose(self, number: int | None = None) -> int:
        """Makes the figure with that number current, or a new one. Returns its number."""
        self.number = max(self.open, default=0) + 1 if number is None else number
        self.open.setdefault(self.number, _Figure())
        return self.number

    @property
    def current(self) -> _Figure:
        return self.open[self.choose(self.number)]

    def close(self, number: int | None = None) -> None:
        """Closes a figure, by default the current one."""
        if figure := self.open.pop(number or self.number or 0, None):
            figure.close()
            self.number = None

    def close_all(self) -> None:
        """Closes every figure."""
        for each in list(self.open):
            self.close(each)


_figures = _Figures()


def _wait_for_windows() -> None:
    if any(each.window for each in _figures.open.values()):
        print("trepl: close the plots' windows to end the program", file=sys.stderr)
        _pyplot_with_windows().show()


@functools.cache
def keep_windows_at_exit() -> None:
    """For a script, whose windows would vanish with it."""
    atexit.register(_wait_for_windows)


def _file_figure(format_name: str) -> Function:
    def open_figure(filename: str, number: int | None = None) -> int:
        """Starts a figure that is drawn into a file."""
        if not Path(filename).parent.is_dir():
            raise ArgError(f"cannot save to {filename}: the folder does not exist")
        chosen = _figures.choose(number)
        _figures.current.file = filename, format_name
        return chosen

    return open_figure


def _figprint(filename: str) -> None:
    """Saves the current figure, in the format that the name ends in."""
    if (suffix := filename.rpartition(".")[2].lower()) not in _FORMATS:
        raise ArgError(f"expected a name that ends in {', '.join(_FORMATS)}: got {filename!r}")
    _figures.current.save(filename, suffix)


def _plotflush(number: int | None = None) -> None:
    """Draws a figure again."""
    if figure := _figures.open.get(number or _figures.number or 0):
        figure.refresh()


def _show(layers: list[Layer], is_3d: bool = False) -> None:
    figure = _figures.current
    figure.layers, figure.is_3d = layers, is_3d
    figure.refresh()


def _plot(*arguments: Any) -> None:
    """Plots ([name], [x], y, [format]), or a table of those for each curve.

    A format is '-' for lines, '+' for points, '.' for dots, '+-' for both, '|' for bars or 'v'
    for vectors; or gnuplot's words, such as 'with lines lw 2 lc rgb "red"'.
    """
    _show([*map(series.curve, series.series_of(arguments, (1, 2)))])


def _bar(*arguments: Any) -> None:
    """Plots ([name], [x], y) as bars."""
    _show([series.curve(each._replace(format="|")) for each in series.series_of(arguments, (1, 2))])


def _splot(*arguments: Any) -> None:
    """Plots the matrices ([name], [x, y], z) as a surface, or a table of those for each."""
    _show([*map(series.surface, series.series_of(arguments, (1, 3)))], is_3d=True)


def _scatter3(*arguments: Any) -> None:
    """Plots the vectors ([name], x, y, z) as points, or a table of those for each group."""
    _show([*map(series.cloud, series.series_of(arguments, (3,)))], is_3d=True)


def _imagesc(matrix: Tensor, palette: str = "gray") -> None:
    """Shows a matrix as an image, in 'gray' or in 'color'."""
    values, colours = as_array(matrix, "the matrix", 2), "gray" if palette == "gray" else "gnuplot"
    _show([lambda axes: axes.figure.colorbar(axes.imshow(values, colours, aspect="auto"))])


def _set(**settings: Any) -> None:
    _figures.current.settings.update(settings)
    _figures.current.refresh()


def _labeller(setting: str) -> Function:
    def label(text: Any) -> None:
        """Sets that text of the current figure."""
        _set(**{setting: text if isinstance(text, str) else described(text)})

    return label


def _grid(shown: bool = False) -> None:
    """Shows or hides the grid."""
    _figures.current.has_grid = shown
    _figures.current.refresh()


def _logscale(wanted: bool = False) -> None:
    """Makes the y axis logarithmic, or linear."""
    _set(yscale="log" if wanted else "linear")


def _movelegend(
    across: Literal["left", "right", "center"], up: Literal["top", "bottom", "middle"]
) -> None:
    """Moves the legend: left, right or center, and top, bottom or middle."""
    _figures.current.legend_place = " ".join(dict.fromkeys([_PLACES[up], across]))
    _figures.current.refresh()


def _limits(low: Any, high: Any) -> tuple[float | None, ...]:
    return tuple(None if each in ("", "*") else number(each) for each in (low, high))


def _axis(choice: Any) -> None:
    """Takes {xmin, xmax, ymin, ymax}, where '' is automatic; or auto, equal, image or fill."""
    match choice:
        case [xmin, xmax, ymin, ymax]:
            _set(xlim=_limits(xmin, xmax), ylim=_limits(ymin, ymax))
        case "auto":
            _set(xlim=(None, None), ylim=(None, None), aspect="auto", box_aspect=None)
        case "equal" | "image":
            _set(aspect="equal")
        case "fill":
            _set(box_aspect=1)
        case _:
            wanted = "{xmin, xmax, ymin, ymax}, 'auto', 'equal', 'image' or 'fill'"
            raise ArgError(f"expected {wanted}: got {described(choice)}")


def _raw(commands: str) -> None:
    """Follows gnuplot's `set` and `unset` of labels, ranges, the grid, the key and logscale."""
    for command in filter(str.strip, commands.split("\n")):
        if text := re.fullmatch(r"""\s*set (title|[xyz]label) +(["'])(.*)\2\s*""", command):
            _set(**{text[1]: text[3]})
        elif span := re.fullmatch(r"\s*set ([xyz])range *\[ *(\S*?) *: *(\S*?) *\]\s*", command):
            _set(**{f"{span[1]}lim": _limits(span[2], span[3])})
        elif scale := re.fullmatch(r"\s*(un)?set logscale *([xyz]*)\s*", command):
            _set(**{f"{axis}scale": "linear" if scale[1] else "log" for axis in scale[2] or "xy"})
        elif command.split() in (["set", "grid"], ["unset", "grid"]):
            _grid("unset" not in command)
        elif command.split() in (["unset", "key"], ["set", "key", "off"]):
            _figures.current.legend_place = None
            _figures.current.refresh()
        else:
            reason = "trepl plots with matplotlib, not gnuplot"
            warnings.warn(f"gnuplot.raw ignores {command.strip()!r}: {reason}", stacklevel=1)


def _without_nil(function: Function) -> Function:
    """Python's None would be a nil, which the prompt shows."""
    return functools.wraps(function)(lambda *arguments: function(*arguments) or ())


_WITH_NAMED_PARAMETERS: dict[str, Function] = {
    **{f"{name}figure": _file_figure(name) for name in _FORMATS},
    **{name: _labeller(name) for name in ("title", "xlabel", "ylabel", "zlabel")},
    "figure": _figures.choose,
    "close": _figures.close,
    "closeall": _figures.close_all,
    "figprint": _figprint,
    "plotflush": _plotflush,
    "imagesc": _imagesc,
    "grid": _grid,
    "logscale": _logscale,
    "movelegend": _movelegend,
    "axis": _axis,
    "raw": _raw,
}
_FUNCTIONS: dict[str, Function] = {
    **{name: checked(function) for name, function in _WITH_NAMED_PARAMETERS.items()},
    "plot": _plot,
    "bar": _bar,
    "splot": _splot,
    "scatter3": _scatter3,
}
FUNCTIONS = {name: _without_nil(function) for name, function in _FUNCTIONS.items()}
