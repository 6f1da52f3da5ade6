"""Every notebook runs, and gives the results and the errors that are saved in it."""

import pytest

from tests import notebooks


def results(notebook):
    """A cell whose result depends on the machine is tagged `varies`."""
    return [
        (output.ename, output.evalue)
        if output.output_type == "error"
        else output.data["text/plain"]
        for cell in notebook.cells
        if "varies" not in cell.metadata.get("tags", [])
        for output in cell.get("outputs", [])
        if output.output_type in ("error", "execute_result")
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", notebooks.NAMES)
def test_notebook_gives_its_saved_results(name, tmp_path_factory):
    saved = notebooks.saved(name)
    assert notebooks.text_of(*saved.cells) and saved.metadata.kernelspec.name == "trepl"
    assert results(notebooks.executed(name, tmp_path_factory)) == results(saved)
