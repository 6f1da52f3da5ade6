"""Every notebook runs, and gives the results and the errors that are saved in it."""

import pytest

from tests import notebooks


@pytest.mark.slow
@pytest.mark.parametrize("name", notebooks.NAMES)
def test_notebook_gives_its_saved_results(name, tmp_path_factory):
    saved = notebooks.saved(name)
    kernel = {"python": "trepl", "lua": "itorch"}[saved.metadata.language_info.name]
    assert notebooks.text_of(*saved.cells) and saved.metadata.kernelspec.name == kernel
    assert notebooks.results(notebooks.executed(name, tmp_path_factory)) == notebooks.results(saved)
