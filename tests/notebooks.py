"""Running the notebooks on trepl's kernels.

`python -m tests.notebooks NAME...` runs them and saves their outputs in notebooks/.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from filelock import FileLock
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from tests.fronts import (
    TIMEOUT,
    environment,
    kernel_manager,
    run_trepl,
    traceback_text,
    without_colour,
    without_timings,
)

FOLDER = Path(__file__).parents[1] / "notebooks"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))


def saved(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def require_downloads(name):
    """Skip the test if the model that the notebook takes from Hugging Face cannot be had."""
    code = "\n".join(cell.source for cell in saved(name).cells)
    for model in re.findall(r'^MODEL = "(.+)"', code, re.MULTILINE):
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(model, "model.safetensors")
        except Exception as error:  # Each HTTP library and each kind of proxy has its own.
            pytest.skip(f"{model} could not be downloaded from Hugging Face: {error!r:.200}")


def executed(name, tmp_path_factory):
    """The notebook with fresh outputs. It runs once, however many tests and workers ask."""
    require_downloads(name)
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    result = shared / f"{name}.ipynb"
    with FileLock(result.with_suffix(".lock")):
        if not result.exists():
            nbformat.write(_run(name, tmp_path_factory.mktemp("home")), result)
    return nbformat.read(result, as_version=4)


def text_of(*cells):
    """What the cells showed, as plain text without colours or timings."""
    pieces = []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        if output.output_type == "stream":
            pieces.append(output.text)
        elif output.output_type == "error":
            pieces.append(traceback_text(output.traceback))
        else:
            pieces.append(output.data["text/plain"] + "\n")
    return without_timings(without_colour("".join(pieces)))


def results(notebook):
    """The values and the errors, except of cells tagged `varies`, which depend on the machine."""
    return [
        (output.ename, output.evalue)
        if output.output_type == "error"
        else output.data["text/plain"]
        for cell in notebook.cells
        if "varies" not in cell.metadata.get("tags", [])
        for output in cell.get("outputs", [])
        if output.output_type in ("error", "execute_result")
    ]


def cell_with(notebook, source):
    """The one code cell that has this in its source."""
    [cell] = [cell for cell in notebook.cells if cell.cell_type == "code" and source in cell.source]
    return cell


def _run(name, home):
    notebook = saved(name)
    run_trepl(home, "install-kernel", "--prefix", home).check_returncode()
    client = NotebookClient(
        notebook,
        kernel_manager(home, home, AsyncKernelManager, notebook.metadata.kernelspec.name),
        timeout=TIMEOUT,
        startup_timeout=TIMEOUT,
        record_timing=False,
        coalesce_streams=True,
    )
    return client.execute(cwd=home, env=environment(home), cleanup_kc=True)


def _refresh(name):
    with tempfile.TemporaryDirectory() as home:
        notebook = _run(name, Path(home))
    # A reader's tracebacks would name their own folders, not those of whoever saved the outputs.
    text = nbformat.writes(notebook).replace(f"{FOLDER.parent}/", "").replace(f"{home}/", "")
    (FOLDER / f"{name}.ipynb").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:] or NAMES:
        _refresh(Path(argument).stem)
