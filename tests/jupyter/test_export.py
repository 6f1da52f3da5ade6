"""Outputs after nbconvert's sanitiser, which JupyterLab's export and nbviewer use."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

from tests.fronts import Kernel

CELLS = [
    "torch.arange(170, 182) / 2",
    "torch.tensor([[1, torch.nan], [3, 4]])",
    "torch.eye(99)",
    "torch.ones(9, 20, 20)",
    "nn.Sequential(*(nn.Linear(9, 3) for _ in range(3))).state_dict()",
    "torch.tensor([10001.0, 10004.0])",
    "torch.eye(2), {'<key>': torch.tensor(7)}",
]


@pytest.mark.slow
def test_tensors_are_legible_without_styles_and_with_few_tags(tmp_path):
    notebook = nbformat.v4.new_notebook()
    with Kernel(tmp_path) as kernel:
        for code in CELLS:
            outputs = list(map(nbformat.v4.output_from_msg, kernel.run(code).outputs))
            notebook.cells.append(nbformat.v4.new_code_cell(code, outputs=outputs))
    page, _ = HTMLExporter(sanitize_html=True).from_notebook_node(notebook)
    shown = BeautifulSoup(page, "html.parser").select(".trepl")
    assert len(shown) == len(CELLS)
    for output in shown:
        assert not output.select("[style]")
        assert not {*"<>{};"} & {*output.text.replace("<key>", "")}

    assert "min 10001, max 10004, mean 10002.5," in " ".join(shown[-2].text.split())

    def grid(output):
        return [[cell.text for cell in row.select("td")] for row in output.select("tr")]

    vector, matrix, *_ = map(grid, shown)
    assert (vector[0][:2], vector[1][:2]) == (["0", "1"], ["85.0000", "85.5000"])
    assert vector[2:] == [["10", "11"], ["90.0000", "90.5000"]]
    assert matrix == [["", "0", "1"], ["0", "1", "nan"], ["1", "3", "4"]]
