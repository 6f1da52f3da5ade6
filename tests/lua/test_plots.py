"""`gnuplot` and iTorch's `Plot`, judged by what matplotlib is given to draw."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from trepl.lua.libraries.plots import gnuplot


def axes_of(chart):
    chart.draw_on(figure := Figure())
    return figure.axes[0]


@pytest.fixture
def plotted(lua, monkeypatch):
    """Runs Lua, and gives the axes of gnuplot's current figure, which is not drawn before."""
    monkeypatch.setattr(gnuplot._Figure, "refresh", lambda _: None)
    lua(
        "require 'gnuplot'; gnuplot.closeall(); x, y = torch.Tensor{2, 4, 8}, torch.Tensor{3, 1, 2}"
    )

    def run(code):
        lua(code)
        return axes_of(gnuplot._figures.current)

    return run


@pytest.mark.parametrize(
    ("arguments", "curves"),
    [
        ("y", [("", [1, 2, 3], [3, 1, 2], "-", "+")]),
        ("'a', x, y:int(), '-'", [("a", [2, 4, 8], [3, 1, 2], "-", "None")]),
        ("torch.cat(x, y, 2), '+'", [("", [2, 4, 8], [3, 1, 2], "None", "+")]),
        ("{{y, 'with lines ls 1'}}", [("", [1, 2, 3], [3, 1, 2], "-", "None")]),
        (
            "{'a', x, '.'}, {'b', y, x, '~'}",
            [("a", [1, 2, 3], [2, 4, 8], "None", "."), ("b", [3, 1, 2], [2, 4, 8], "-", "None")],
        ),
    ],
)
def test_the_forms_of_plot(plotted, arguments, curves):
    lines = plotted(f"gnuplot.plot({arguments}); x:zero(); y:zero()").lines
    assert [
        (
            "" if line.get_label().startswith("_") else line.get_label(),
            *line.get_xydata().T.tolist(),
            line.get_linestyle(),
            line.get_marker(),
        )
        for line in lines
    ] == curves


def test_settings_outlast_a_new_plot_and_belong_to_one_figure(plotted):
    axes = plotted("""
        gnuplot.title('$5 or $\\\\nope'); gnuplot.xlabel(3); gnuplot.axis{0, '', 1, 9}
        gnuplot.raw('set logscale y\\nset ylabel "loss"'); gnuplot.movelegend('left', 'middle')
        gnuplot.plot(x); gnuplot.plot('$\\\\nope$', y, 'with lines lw 3 lc rgb "green"')""")
    axes.figure.draw_without_rendering()  # As formulas, these texts would be errors.
    assert (axes.get_title(), axes.get_xlabel(), axes.get_ylabel()) == (
        "$5 or $\\nope",
        "3",
        "loss",
    )
    assert (axes.get_xlim()[0], axes.get_ylim(), axes.get_yscale()) == (0, (1, 9), "log")
    assert [(each.get_color(), each.get_linewidth()) for each in axes.lines] == [("green", 3)]
    assert plotted("assert(gnuplot.figure() == 2); gnuplot.plot(x)").get_title() == ""
    assert plotted("gnuplot.figure(1)").get_ylabel() == "loss"


def test_bars_images_arrows_and_surfaces(plotted):
    bars = plotted("h = gnuplot.hist(torch.Tensor{0, 1, 1, 4}, 2); assert(h[1].nb == 3)").patches
    assert [(each.get_center()[0], each.get_height()) for each in bars] == [(1, 3), (3, 1)]
    assert plotted("gnuplot.imagesc(torch.ger(x, y))").images[0].get_array()[2, 0] == 24
    for arguments in ("torch.Tensor{{1, 2, 3, 4}}", "torch.Tensor{{1, 3}}, torch.Tensor{{2, 4}}"):
        (arrows,) = plotted(f"gnuplot.plot({arguments}, 'v')").collections
        assert np.concatenate([arrows.X, arrows.Y, arrows.U, arrows.V]).tolist() == [1, 2, 3, 4]
    for call in ("splot(torch.ger(x, y))", "scatter3('a', x, y, x * 3)"):
        assert plotted(f"gnuplot.{call}").zz_dataLim.x1 == 24


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("gnuplot.plot(x, torch.ones(2))", "plot: expected a y for each x: got torch.DoubleTensor"),
        ("gnuplot.plot(x, 'zigzag')", "plot: expected a format such as + . -"),
        ("gnuplot.plot{1, 2}", "plot: expected ([name], 1 or 2 tensors, [format]): got (1, 2)"),
        ("gnuplot.plot(torch.ones(3, 3))", "plot: a plot with linespoints takes 2 columns: got 3"),
        ("gnuplot.splot(x)", "splot: expected a 2-D tensor as z: got torch.DoubleTensor of size 3"),
        ("gnuplot.pngfigure('no/a.png')", "pngfigure: cannot save to no/a.png"),
        ("Plot():line(x, {1, 2})", "line: expected as many elements in each: x has 3, y has 2"),
        ("Plot():circle(x, y, 'rde')", "circle: expected a colour such as 'red' or '#ff8932'"),
        ("Plot():histogram(x / 0)", "histogram: expected a finite range"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(lua, plotted, call, message):
    assert lua.fails(f"Plot = require 'itorch.Plot'; {call}").startswith(message)


def test_figures_and_a_loggers_curves_go_to_files(lua, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lua("""
        require 'gnuplot'; require 'optim'
        gnuplot.pngfigure('a b.png')
        gnuplot.plot(torch.ones(2), 'with lines lw 9 lc rgb "#ff0000"')
        gnuplot.figprint('c.SVG'); gnuplot.closeall()
        log = optim.Logger('train.log'):setNames{'loss', 'unplotted'}:style{'-'}:display(false)
        log:add{2, 1}; log:add{1, 1}; log:plot()""")
    assert (np.array(Image.open("a b.png").convert("RGB")) == [255, 0, 0]).all(-1).sum() > 1000
    assert "stroke: #ff0000" in (tmp_path / "c.SVG").read_text()
    picture = (tmp_path / "train.log.eps").read_text()
    assert "/s glyphshow" in picture and "/u glyphshow" not in picture


def test_itorchs_charts(lua, tmp_path):
    chart = lua("""
        local x, y = torch.Tensor{1, 2, 3}, {4, 6, 5}
        plot = require 'itorch.Plot'():line(x, y, 'blue', 'a'):segment({0}, {1}, {2}, {3})
           :gscatter(x, y, {7, 9, 7}):quad({1}, {2}, {3}, {5}):text(x, 2, {'p', 'q', 3})
           :histogram(torch.Tensor{0, 1, 1, 4}, 2):title('<b>'):xaxis('t')
        return plot._plot""")
    axes = axes_of(chart)
    assert axes.lines[0].get_xydata().tolist() == [[1, 4], [2, 6], [3, 5]]
    assert axes.lines[1].get_xydata()[:2].tolist() == [[0, 1], [2, 3]]
    assert axes.collections[0].get_offsets().tolist() == [[1, 4], [3, 5]]
    assert [each.get_text() for each in axes.get_legend().texts] == ["a", "Class 7", "Class 9"]
    assert axes.patches[0].get_bbox().extents.tolist() == [1, 2, 3, 5]
    assert axes.patches[1].get_data().values.tolist() == [3, 1]
    assert [(each.get_text(), each.get_position()) for each in axes.texts][2] == ("3", (3, 2))
    lua("plot:save(name)", name=str(tmp_path / "page.html"))
    assert "<title>&lt;b&gt;</title>" in (tmp_path / "page.html").read_text()
