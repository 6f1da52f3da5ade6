"""`%load_ext trepl` in an ordinary kernel: today's, and one as old as Colab's."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.fronts import OrdinaryKernel, without_timings
from trepl.display.timing import is_timing_line

pytestmark = pytest.mark.slow

COLAB = {"ipykernel": "6.17.1", "ipython": "7.34.0", "jupyter_client": "7.4.9", "numpy": "2.0.2"}


def colab_python(prefix):
    """trepl installed after Colab's packages, which must stay as they are. It needs an index."""
    python = prefix / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    pins = [f"{name}=={version}" for name, version in COLAB.items()]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    subprocess.run([*pip, "install", *pins], check=True)
    subprocess.run([*pip, "install", Path(__file__).parents[2]], check=True)
    assert set(pins) <= set(subprocess.check_output([*pip, "freeze"], text=True).split())
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "pytorch.pth").write_text(sysconfig.get_path("purelib"))  # It is searched last.
    return python


@pytest.fixture(
    scope="module", params=["today", pytest.param("colab", marks=pytest.mark.exhaustive)]
)
def kernel(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    python = colab_python(home / "env") if request.param == "colab" else sys.executable
    with OrdinaryKernel(home, python) as kernel:
        assert kernel.run("%load_ext trepl").outputs == []
        kernel.run("import numpy as np, torch")
        yield kernel


def shown(kernel, code):
    return without_timings(kernel.run(code).text)


def test_pytorch_stays_pytorch_and_gets_the_typed_display(kernel):
    assert shown(kernel, "import torch\ntorch.__name__") == "'torch'\n"
    response = kernel.run("torch.tensor([1.0, torch.nan], requires_grad=True)")
    assert response.kinds == ["execute_result", "display_data"]
    data = response.outputs[0]["content"]["data"]
    assert data["text/plain"] == "   1\n nan\n[torch.FloatTensor of size 2, requires grad]"
    assert "1 NaN at [1]" in data["text/html"]
    assert shown(kernel, "np.arange(2)") == " 0\n 1\n[numpy.int64 array of size 2]\n"
    assert "'bias': torch.FloatTensor of size 9" in shown(
        kernel, "torch.nn.Linear(3, 9).state_dict()"
    )
    assert shown(kernel, "np.array(['a']), 1j * torch.ones(1)").count("of size 1") == 2
    assert shown(kernel, "print(torch.ones(1))") == "tensor([1.])\n"
    assert (
        "image/png"
        in kernel.run("import trepl; trepl.show(torch.eye(3))").outputs[0]["content"]["data"]
    )


@pytest.mark.parametrize(
    "code",
    ["x = 1", "1 / 0", "1 +* 2", "display(1)", "%%capture\nprint(1)", "await asyncio.sleep(0)"],
)
def test_each_cell_ends_with_one_timing(kernel, code):
    kernel.run("import asyncio")
    lines = kernel.run(code).text.splitlines()
    assert list(filter(is_timing_line, lines)) == lines[-1:] != []


def test_tracebacks_name_the_cell_and_give_the_sizes(kernel):
    defined = kernel.run("def product(a, b):\n    return a @ torch.from_numpy(b)")
    text = shown(kernel, "product(torch.ones(2, 3), np.ones((4, 5), 'float32'))")
    assert f'File "In[{defined.reply["content"]["execution_count"]}]", line 2, in product' in text
    assert "a: torch.FloatTensor of size 2x3\n" in text
    assert "b: numpy.float32 array of size 4x5\n" in text
    assert not re.search(r"IPython/|ipykernel|trepl/", text)


QUEUE = """
import time
from unittest import mock
queue = []
def finish(device=None):
    while queue:
        time.sleep(queue.pop())
card = mock.patch.multiple(torch.cuda, is_initialized=lambda: True, synchronize=finish)
card.start()
"""


def test_timings_wait_for_pytorchs_gpu(kernel):
    kernel.run(QUEUE)
    try:
        assert float(kernel.run("queue.append(0.2)").text.strip("[s] \n")) >= 0.2
        assert shown(kernel, "%time queue.append(0.01)\nqueue").endswith("[]\n")
        assert (
            shown(kernel, "t = %timeit -q -o -n2 -r1 queue.append(0.05)\nt.best >= 0.05")
            == "True\n"
        )
    finally:
        kernel.run("card.stop(); del card")


@pytest.mark.emulator
def test_cuda_cells_take_pytorchs_tensors(kernel):
    kernel.run("%%cuda\n__global__ void twice(float *x) { x[threadIdx.x] *= 2; }")
    text = shown(kernel, "x = torch.arange(3.0)\ntwice[1, 3](x)\nprint(x)")
    assert text.endswith("tensor([0., 2., 4.])\n")
    kernel.run("del x")


def test_engine_on_and_off(kernel):
    try:
        assert "PyTorch's objects are in x" in shown(kernel, "x = torch.ones(1)\n%engine on")
        assert shown(kernel, "del x\n%engine on") == "`torch` is now trepl.\n"
        assert shown(kernel, "import torch.nn as nn\nnn.__name__") == "'trepl.nn'\n"
        assert "CudaTensor of size 2" in shown(kernel, "import torch\ntorch.ones(2).cuda()")
        assert "NaN" in shown(kernel, "%nan on\ntorch.zeros(1) / 0").splitlines()[-1]
        assert shown(kernel, "%engine of") == "UsageError: %engine: takes on or off: got 'of'\n"
    finally:
        kernel.run("%nan off\n%engine off\ndel nn")
    assert shown(kernel, "torch.__name__") == "'torch'\n"


def test_ipython_keeps_its_history_and_its_save(kernel):
    first = kernel.run("'first'").reply["content"]["execution_count"]
    for number in range(4):
        kernel.run(str(number))
    assert shown(kernel, f"Out[{first}]") == "'first'\n"
    assert "written to file `kept.py`" in shown(kernel, f"%save kept {first}")


def test_unloading_leaves_the_kernel_as_it_was(kernel):
    kernel.run("%engine on\n%unload_ext trepl")
    try:
        assert kernel.run("import torch\ntorch.ones(1)").text == "tensor([1.])\n"
        assert "CPU times" in kernel.run("%time 1").text
        assert "not found" in kernel.run("%engine on").text
    finally:
        kernel.run("%load_ext trepl")
    kernel.run("%reload_ext trepl")
    assert kernel.run("torch.ones(1)").kinds == ["execute_result", "display_data"]
