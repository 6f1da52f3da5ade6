"""PyCUDA that is missing or broken, and a driver that fails, as a session meets them."""

import re
from pathlib import Path

import pytest

from tests.gpu import fake_card
from tests.robustness.sessions import last_line, outputs_of

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ADD = "(torch.tensor([1, 2]).cuda() + 1).tolist()"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("ModuleNotFoundError(name='pycuda')", "PyCUDA is not installed"),
        ("ImportError('libcuda.so.1: no such file')", "PyCUDA does not suit NVIDIA's driver"),
        ("AttributeError('_ARRAY_API not found')", "PyCUDA does not start (AttributeError"),
    ],
)
def test_it_falls_back_to_the_emulator_and_says_why(error, reason, tmp_path):
    (tmp_path / "pycuda.py").write_text(f"raise {error}")
    with_a_driver = "from trepl.gpu.card import libcuda; libcuda.load = object"
    shown, errors = outputs_of(tmp_path, [with_a_driver, "torch.cuda.is_available()", ADD])
    assert (shown["torch.cuda.is_available()"], shown[ADD]) == ("False", "[2, 3]")
    assert errors.startswith(f"trepl: emulating the GPU on the CPU, because {reason}")
    assert errors.count("\n") == 1


# Each statement makes the calls beside it. Those of the first find the cards, once a process.
DISCOVERY = ["cuInit", "cuDeviceGetCount", "cuDriverGetVersion"]
CALLS = {
    "torch.empty(0, device='cuda:1').shape": """cuDeviceGet cuDeviceGetName cuDeviceGetAttribute
        cuDeviceComputeCapability cuDeviceTotalMem cuDevicePrimaryCtxRetain cuStreamCreate""",
    "(torch.tensor([1, 2]).cuda() * 3).tolist()": """cuModuleLoad cuModuleGetFunction
        cuCtxPushCurrent cuCtxPopCurrent cuMemcpyHtoDAsync cuLaunchKernel cuStreamQuery
        cuMemcpyDtoH""",
    "torch.empty(1 << 20, device='cuda').shape": "cuMemAlloc",
    "torch.cuda.mem_get_info()[1]": "cuMemGetInfo",
    "kept[torch.tensor([1]).cuda()].tolist()": "cuMemsetD8Async",
    "timed() >= 0": "cuEventCreate cuEventRecord cuEventQuery cuEventElapsedTime",
    "own_kernel()": "cuModuleGetGlobal cuFuncSetAttribute cuCtxSynchronize",
}
# PyCUDA only warns of the first, and the second is called past PyCUDA.
OTHERS = {
    "cuMemFree": "torch.empty(1 << 21, device='cuda').shape, torch.cuda.empty_cache()",
    "cuPointerGetAttribute": "card.ordinal_of(kept.data_ptr())",
}
MADE = "print(*libcuda.calls)"
SOURCE = """__device__ int start = 5;
__global__ void own(long long* x) { extern __shared__ int s[]; printf("%d", start); }"""
ON_FAKE_CARD = [
    "from tests.gpu import fake_card; from trepl.gpu import card",
    "libcuda, _ = fake_card.install()",
    "def fail(call): libcuda.fail_next(call, 999)",
]
HELPERS = f"""\
kept = torch.tensor([7, 8]).cuda()
def timed():
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record(), end.record(), end.synchronize()
    return start.elapsed_time(end)

def own_kernel():
    module = torch.cuda.compile({SOURCE!r})
    module.start.get(), module.own[1, 1, 60000](kept)
"""


def on_fake_card(home, statements, mode="cuda"):
    fake_card.require_toolkit()
    return outputs_of(home, [*ON_FAKE_CARD, *statements], TREPL_GPU=mode, PYTHONPATH=str(ROOT))


def test_a_failing_call_is_an_error_of_its_statement_alone(tmp_path):
    failing = {
        call: f"fail({call!r}); {statement}"
        for statement, calls in CALLS.items()
        for call in calls.split()
    }
    freeing, placing = (f"fail({call!r}); {statement}" for call, statement in OTHERS.items())
    again = [*CALLS, *OTHERS.values(), "kept.tolist()"]
    shown, errors = on_fake_card(
        tmp_path, [HELPERS, *failing.values(), freeing, placing, *again, MADE]
    )
    for call, statement in failing.items():
        assert re.match(rf"DeviceError: .*{call}", last_line(shown[statement]))
    assert "cuMemFree failed" in errors and "DeviceError" in last_line(shown[placing])
    assert not [shown[statement] for statement in again if "Error" in shown[statement]]
    assert shown["kept.tolist()"] == "[7, 8]"
    assert set(shown[MADE].split()) == {*DISCOVERY, *failing, *OTHERS, "cuGetErrorString"}


@pytest.mark.parametrize(
    "call",
    [DISCOVERY[0], *(pytest.param(call, marks=pytest.mark.exhaustive) for call in DISCOVERY[1:])],
)
def test_a_driver_that_does_not_start_leaves_the_emulator(call, tmp_path):
    shown, errors = on_fake_card(tmp_path, [f"fail({call!r})", ADD], mode="auto")
    assert shown[ADD] == "[2, 3]"
    assert f"because the CUDA driver does not start ({call} failed" in errors


def test_a_forked_child_is_told_to_spawn(tmp_path):
    fork = "with multiprocessing.get_context('fork').Pool(1) as pool: pool.apply(read)"
    setup = ["import multiprocessing", "x = torch.tensor(4).cuda()", "def read(): return x.item()"]
    shown, _ = on_fake_card(tmp_path, [*setup, fork, "read()"])
    assert "CUDA cannot be used in a forked process" in last_line(shown[fork])
    assert shown["read()"] == "4"
