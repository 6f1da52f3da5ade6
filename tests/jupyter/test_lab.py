"""The tour, as a user sees it in JupyterLab."""

import io
import re

import nbformat
import numpy as np
import pytest
from PIL import Image

from tests import notebooks
from tests.jupyter.lab import jupyter_lab

TOUR = "debugging"
TIMING = re.compile(r"^ *\[\d+\.\d+s.*\]$")
LOOK = """span => {
    const {color, font} = getComputedStyle(span)
    return `${Math.round(span.getBoundingClientRect().right)} ${color} ${font}`
}"""


def contrast(element):
    """WCAG's ratio between the darkest and the lightest pixel of an element."""
    levels = np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB")) / 255
    luminance = levels**2.2 @ (0.2126, 0.7152, 0.0722) + 0.05
    return luminance.max() / luminance.min()


@pytest.mark.slow
def test_the_tour_runs_and_is_legible_in_both_themes_and_untrusted(tmp_path):
    tour = notebooks.saved(TOUR)
    tour.cells += [
        nbformat.v4.new_code_cell("from tqdm.auto import trange\nfor _ in trange(3): pass"),
        nbformat.v4.new_code_cell("last = torch.eye(99)\nlast[0, 1] = torch.nan\nlast"),
    ]
    nbformat.write(tour, tmp_path / "tour.ipynb")
    with jupyter_lab(tmp_path) as lab:
        lab.open("tour.ipynb")
        kernel_name, text = lab.run_all()
        ran = nbformat.reads(text, as_version=4)
        assert kernel_name == "trepl"
        assert [cell for cell in ran.cells if cell.get("execution_count", 1) is None] == []
        assert notebooks.results(ran)[:-1] == notebooks.results(tour)

        tensor = lab.notebook.locator(".trepl").last
        error = lab.notebook.locator('[data-mime-type$="stderr"]', has_text="Error").last
        timings = lab.notebook.locator(".jp-OutputArea-output span", has_text=TIMING)
        for theme in ("Light", "Dark"):
            lab.set_theme(theme)
            assert contrast(tensor.locator("td[style*=background]", has_text="1").first) > 4.5
            assert contrast(tensor.locator("b", has_text="98").first) > 3
            assert contrast(error.locator("span", has_text="s]").last) > 2.5
            assert contrast(lab.notebook.locator(".ansi-bold", has_text="of size").first) > 4.5
        assert len(set(timings.evaluate_all(f"spans => spans.map({LOOK})"))) == 1
        assert timings.count() == sum(cell.cell_type == "code" for cell in ran.cells)
        lab.notebook.locator(".widget-hprogress").wait_for()

        lab.command("docmanager:save")
        lab.command("application:close-all")
        ran.cells = ran.cells[-1:]
        ran.cells[0].metadata = {}
        nbformat.write(ran, tmp_path / "untrusted.ipynb")
        lab.open("untrusted.ipynb")
        assert "torch.FloatTensor of size 99x99, 1 NaN at [0, 1]" in tensor.inner_text()
        assert not lab.page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(0).trusted")
        nan = tensor.locator("td", has_text="nan")
        assert nan.evaluate("cell => getComputedStyle(cell).backgroundColor") == "rgb(224, 16, 128)"
        assert contrast(tensor.locator("[title^=Heat]")) > 3
        assert tensor.locator("[title^=Histogram]").bounding_box()["height"] >= 26
