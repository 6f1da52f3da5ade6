"""Every notebook runs, and gives the results and the errors that are saved in it."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from tests.fronts import PATIENCE, environment, kernel_manager, run_trepl

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def results(notebook):
    return [
        (output.ename, output.evalue)
        if output.output_type == "error"
        else output.data["text/plain"]
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type in ("error", "execute_result")
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_gives_its_saved_results(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    saved = results(notebook)
    assert saved and notebook.metadata.kernelspec.name == "trepl"

    run_trepl(tmp_path, "install-kernel", "--prefix", tmp_path).check_returncode()
    manager = kernel_manager(tmp_path, tmp_path, AsyncKernelManager)
    client = NotebookClient(notebook, manager, timeout=PATIENCE, startup_timeout=PATIENCE)
    client.execute(cwd=tmp_path, env=environment(tmp_path), cleanup_kc=True)
    assert results(notebook) == saved
