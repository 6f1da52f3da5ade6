import re

import pytest

from tests import notebooks


@pytest.mark.slow
def test_the_convnet_learns_the_digits(tmp_path_factory):
    notebook = notebooks.executed("digits", tmp_path_factory)
    bar = notebooks.text_of(notebooks.cell_with(notebook, "with tqdm"))
    assert re.search(r"100%.*184/184.*loss=0\.", bar)
    plot = notebooks.cell_with(notebook, "semilogy")
    assert any("image/png" in output.get("data", {}) for output in plot.outputs)
    [accuracy] = re.findall(r"test accuracy ([\d.]+)%", notebooks.text_of(*notebook.cells))
    assert float(accuracy) > 97
