"""Unchanged PyCUDA programs, through the real PyCUDA on the stand-in driver."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.fronts import Kernel, run_trepl
from tests.gpu.harness import ON_CARD
from tests.gpu.test_card import run_python
from trepl.gpu.card import libcuda
from trepl_as_torch import pycuda_finder

pytestmark = [
    pytest.mark.slow,
    pytest.mark.emulator,
    pytest.mark.skipif(not find_spec("pycuda"), reason="this test needs `trepl install-gpu`"),
]

PROGRAM = Path(__file__).with_name("pycuda_program.py")
OUTPUT = """\
[10.0, 12.0, 14.0, 16.0]
[10.0, 12.0, 14.0, 16.0] [30.0, 34.0, 38.0, 42.0] True
999 [997 999 999]
[4.0, 6.0, 8.0, 10.0, 16.0, 18.0, 20.0, 22.0]
True
[0.0, 1.0, 4.0, 9.0]
hello from 0
"""
FAULTY = '''
import numpy as np, pycuda.autoinit, pycuda.driver as cuda
from pycuda.compiler import SourceModule
module = SourceModule("""
__global__ void count(int* x) { x[threadIdx.x] = threadIdx.x; }
__global__ void add(int* x) { *x += threadIdx.x; }
__global__ void endless(volatile int* x) { for (;;) ++*x; }
""")
count, add, endless = map(module.get_function, ("count", "add", "endless"))
x = np.zeros(4, np.int32)
'''
ASKING = """
import ctypes.util, pycuda.autoinit, torch
print(pycuda.autoinit.device.name(), torch.cuda.is_available(), torch.ones(2).cuda().sum().item())
try:
    ctypes.CDLL("libcuda.so.1")
except OSError:
    print("no driver", hasattr(ctypes.CDLL(None), "cuInit"))
"""


def test_a_program_runs_without_nvcc(tmp_path):
    (nvcc := tmp_path / "nvcc").write_text("#!/bin/sh\nexit 1\n")
    nvcc.chmod(0o700)
    settings = (
        {"TREPL_GPU": "cuda"} if ON_CARD else {"TREPL_GPU": "emulator", "PATH": _path(tmp_path)}
    )
    done = run_trepl(tmp_path, PROGRAM, **settings)
    assert (done.returncode, done.stdout, done.stderr) == (0, OUTPUT, "")


def _path(first):
    return f"{first}:{os.environ['PATH']}"


def test_nothing_else_believes_in_a_card(tmp_path):
    done = run_trepl(tmp_path, "-c", ASKING)
    if libcuda.load():  # This machine has a driver.
        assert done.stdout.endswith(" 2.0\n")
    else:
        assert done.stdout == "trepl's emulated GPU False 2.0\nno driver False\n"
        assert done.stderr.count("emulating the GPU on the CPU") == 1


def test_faults_and_ctrl_c_in_the_kernel(tmp_path):
    with Kernel(tmp_path) as kernel:

        def run(code):
            return kernel.run(code).text

        run(FAULTY)
        overrun = run("count(cuda.InOut(x), block=(5, 1, 1))")
        assert "count: out-of-bounds store" in overrun and "line 2: __global__" in overrun
        assert "race" in run("add(cuda.InOut(x), block=(64, 1, 1))")
        assert "LogicError" in run("count(cuda.InOut(x), block=(2000, 1, 1))")
        assert "take 8 bytes" in run("count(np.int32(1), block=(1, 1, 1))")
        assert "32 bytes do not fit" in run("cuda.memcpy_htod(cuda.mem_alloc(8), np.ones(4))")
        assert "does not link device code" in run("cuda.Linker()")
        assert "kernel.cu(2): error" in run("SourceModule('\\noops;')")

        def interrupt(message):
            if "now" in message["content"].get("text", ""):
                kernel.manager.interrupt_kernel()

        start = "import threading; threading.Timer(0.5, print, ['now'], {'flush': True}).start()"
        stopped = kernel.run(f"{start}; endless(cuda.InOut(x), block=(1, 1, 1))", interrupt)
        assert stopped.reply["content"]["ename"] == "KeyboardInterrupt"
        assert "[0, 1, 2, 3]" in run("count(cuda.InOut(x), block=(4, 1, 1)); x.tolist()")


def test_without_pycuda_the_import_names_the_cure(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.delitem(sys.modules, "pycuda", raising=False)
    pycuda_finder.install()
    assert find_spec("pycuda") is None
    with pytest.raises(ModuleNotFoundError, match="trepl install-gpu pycuda"):
        import pycuda  # noqa: F401


def test_on_a_card_nvrtc_serves_if_there_is_no_nvcc():
    code = f"""
from tests.gpu import fake_card
fake_card.install(architecture=86)
import shutil
from trepl_as_torch import pycuda_finder
pycuda_finder.install()
shutil.which = lambda *_, **__: None
exec({FAULTY!r})
count(cuda.InOut(x), block=(4, 1, 1))
print(x.tolist(), pycuda.autoinit.device.name())
"""
    done = run_python("-c", code)
    assert (done.stdout, done.stderr) == ("[0, 1, 2, 3] Fake 0\n", "")


def test_a_kernel_is_profiled(tmp_path):
    profiled = """
import trepl
with trepl.debug.profile(quiet=True) as found:
    count(cuda.Out(np.zeros(64, np.int32)), block=(64, 1, 1))
print([(row.name, row.requests, row.sectors) for row in found.operations])
"""
    done = run_trepl(tmp_path, "-c", FAULTY + profiled, TREPL_GPU="emulator")
    assert (done.stdout, done.stderr) == ("[('count', 2, 8)]\n", "")
