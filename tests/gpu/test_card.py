"""The real PyCUDA and a real compiler, on a fake card."""

import contextlib
import gc
import io
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import trepl
from tests.gpu import fake_card
from tests.gpu.harness import assert_same, filled, put, small_integers
from tests.gpu.test_products import LAYOUTS, check_matmul
from trepl import cli
from trepl import gpu as gpus
from trepl.core import dtypes
from trepl.core.codegen.formula import SUM
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError, OutOfMemoryError
from trepl.engine.tensor.backends import synchronize_all
from trepl.gpu import card, nvrtc
from trepl.gpu.card import compilers

CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_UNKNOWN = 1, 2, 999
ROOT = Path(__file__).parents[2]
MIB = 2**20
EACH_TEMPLATE = "float32 or products or any_finds or iota or nonzero or subnormals or math_library"

STRAY = "__global__ void stray(float* x, int i) { x[i] = 1; }"
SPOILING = f"""
kept, x = torch.ones(3), torch.empty(1, device="cuda")
stray = torch.cuda.compile({STRAY!r}).stray
stray[1, 1](x, 100000)
kept.sum().item()
x.cpu()
"""

SCENARIO = """
from tests.gpu import fake_card
libraries = fake_card.install(**{options!r})
from tests.gpu.test_card import {name} as test
test.scenario(*libraries)
"""


def run_python(*arguments, mode="cuda"):
    fake_card.require_toolkit()
    environment = os.environ | {"TREPL_GPU": mode}
    return subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )


def on_fake_card(stderr="", mode="cuda", **options):
    """Run a test in a process of its own, which must end cleanly, having printed just `stderr`."""

    def decorate(scenario):
        def test():
            code = SCENARIO.format(options=options, name=scenario.__name__)
            run = run_python("-c", code, mode=mode)
            assert (run.returncode, run.stderr) == (0, stderr), run.stderr

        test.scenario = scenario
        return test

    return decorate


def check_addition(gpu, value=2):
    view = put(gpu, np.arange(5))
    gpu.map(SUM, dtypes.int64, view, [view, value])
    assert_same(gpu, view, np.arange(5) + value)
    return view


@pytest.mark.parametrize(
    "selection",
    [
        pytest.param(EACH_TEMPLATE, id="each_template", marks=pytest.mark.slow),
        pytest.param("", id="all", marks=pytest.mark.exhaustive),
    ],
)
def test_the_primitives(selection):
    names = ["pointwise", "reductions", "sorting", "indexing", "products", "sampling"]
    files = [f"tests/gpu/test_{name}.py" for name in names]
    run = run_python("-m", "pytest", "-qx", "-p", "tests.gpu.fake_card", "-k", selection, *files)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.slow
def test_users_kernels():
    run = run_python(
        "-m", "pytest", "-qx", "-p", "tests.gpu.fake_card", "tests/torch/cuda/test_kernels.py"
    )
    assert run.returncode == 0, run.stdout + run.stderr


@on_fake_card(mode="auto")
def test_auto_takes_the_cards_and_keeps_them_apart(libcuda, _):
    assert (gpus.is_available(), gpus.device_count()) == (True, 2)
    first, second = gpus.open_backend(0), gpus.open_backend(1)
    assert (second.driver.name, second.driver.capability) == ("Fake 1", (9, 0))
    assert not second.emulated
    for gpu in (first, second, first):
        check_addition(gpu)
    assert libcuda.context_depth == 0
    with pytest.raises(DeviceError, match="no GPU is cuda:2, as there are 2: use 0 to 1"):
        gpus.open_backend(2)


@on_fake_card(
    mode="auto",
    devices=0,
    stderr="trepl: emulating the GPU on the CPU, because the CUDA driver does not start"
    " (cuInit failed: no CUDA-capable device is detected)\n",
)
def test_auto_falls_back_where_the_driver_finds_no_card(*_):
    assert not gpus.is_available()
    assert gpus.open_backend(0).emulated


@on_fake_card(architecture=75)
def test_nvcc_serves_without_nvrtc(*_):
    nvrtc.installed = list
    gpu = gpus.open_backend(0)
    assert isinstance(gpu.driver._compiler, compilers.Nvcc)
    check_addition(gpu)
    with pytest.raises(CompileError, match='identifier "nonsense" is undefined'):
        gpu.driver.load("__global__ void broken() { nonsense; }", "broken")
    x = trepl.empty(1, device="cuda")
    with trepl.debug.profile(quiet=True) as found:
        trepl.cuda.compile(STRAY).stray[1, 1](x, 0)
    assert x.item() == 1
    assert "50% on sm_75, 16 blocks at once, limited by block slots" in repr(found)


@on_fake_card(architecture=86)
def test_a_kernels_profile_has_the_cards_occupancy_and_no_counts(*_):
    x, stray = trepl.empty(1, device="cuda"), trepl.cuda.compile(STRAY).stray
    with trepl.debug.profile(quiet=True) as found:
        stray[1, 1024](x, 0)
    [row] = found.operations
    assert (row.occupancy, row.sectors, row.emulated) == (1024 / 1536, None, False)
    assert f"{row.registers} a thread, no spills" in repr(found)


@on_fake_card(version=10020)
def test_a_card_without_a_suitable_compiler_is_not_usable(*_):
    assert not gpus.is_available()
    with pytest.raises(DeviceError, match=r"CUDA 10 driver \(.*nvcc, of CUDA \d+, is newer than"):
        gpus.open_backend(0)
    with pytest.raises(DeviceError, match=r"sm_20 .* does not know this card"):
        compilers.choose_compiler(99, 20)
    compilers.find_nvcc = lambda: None
    with pytest.raises(DeviceError, match=r"no CUDA compiler for sm_90 .* \(run trepl install-gpu"):
        compilers.choose_compiler(10, 90)


@on_fake_card()
def test_a_fork_after_a_mere_look_for_cards_is_told_to_spawn(*_):
    assert gpus.is_available()
    pool = multiprocessing.get_context("fork").Pool(1)
    with pool, pytest.raises(DeviceError, match="forked process"):
        pool.apply(gpus.open_backend, (0,))


@on_fake_card()
def test_a_refused_launch_says_why(libcuda, _):
    stray, x = trepl.cuda.compile(STRAY).stray, trepl.empty(1, device="cuda")
    with pytest.raises(DeviceError, match=r"^stray: the card has no room for 300000 more bytes"):
        stray[1, 1, 300_000](x, 0)
    libcuda.fail_next("cuLaunchKernel", CUDA_ERROR_INVALID_VALUE)
    with pytest.raises(DeviceError, match=r"^stray: 1024 threads are too many for the kernel's"):
        stray[1, (32, 32)](x, 0)
    stray[1, 1](x, 0)
    assert x.item() == 1


@on_fake_card()
def test_threads_share_a_card_that_one_of_them_opened(libcuda, _):
    with ThreadPoolExecutor(1) as opener:
        gpu = opener.submit(gpus.open_backend, 0).result()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        views = list(pool.map(lambda value: check_addition(gpu, value), range(400)))
        views.append(gpu.driver.record_event())
        pool.submit(lambda: (views.clear(), gc.collect())).result()
        assert (gpu.memory.allocated, libcuda.calls["cuMemFree"]) == (0, 0)
        pool.submit(gpu.memory.empty_cache).result()
    assert gpu.driver.memory_info() == (1024 * MIB, 1024 * MIB)


@on_fake_card()
def test_exits_cleanly_with_tensors_alive_and_a_daemon_at_work(*_):
    gpu, working = gpus.open_backend(0), threading.Event()
    sys.kept = (
        check_addition(gpu),
        gpu.driver.record_event(),
        gpu.allocate((16 * MIB,), dtypes.uint8),
    )

    def work():
        while True:
            gpu.download(sys.kept[2])
            working.set()

    threading.Thread(target=work, daemon=True).start()
    working.wait()


@on_fake_card()
def test_ctrl_c_stops_a_wait_at_any_moment(libcuda, _):
    gpu = gpus.open_backend(0)
    libcuda.is_stalled = True
    view = filled(gpu, (3,), dtypes.int64, 7)
    signal.signal(signal.SIGALRM, fake_card.interrupt)
    for attempt in range(300):
        with contextlib.suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, (1 + attempt) * 1e-5)
            gpu.download(view)
            pytest.fail("the download did not wait")
        assert libcuda.context_depth == 0
    libcuda.is_stalled = False
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(assert_same, gpu, view, np.full(3, 7)).result(timeout=60)


@on_fake_card()
def test_a_repeated_operation_neither_allocates_nor_waits(libcuda, _):
    gpu = gpus.open_backend(0)
    view = check_addition(gpu)
    watched = ["cuMemAlloc", "cuStreamQuery", "cuModuleLoad", "cuLaunchKernel"]
    gpu.allocate((5,), dtypes.int64)
    before = np.array([libcuda.calls[name] for name in watched])
    for value in range(10):
        gpu.map(SUM, dtypes.int64, gpu.allocate((5,), dtypes.int64), [view, value])
    assert ([libcuda.calls[name] for name in watched] - before).tolist() == [0, 0, 0, 10]


@on_fake_card()
def test_events_time_the_queue_and_are_reused(libcuda, _):
    gpu = gpus.open_backend(0)
    for launches in (2, 3):
        start = gpu.driver.record_event()
        for _ in range(launches):
            filled(gpu, (3,), dtypes.int64, 7)
        end = gpu.driver.record_event()
        libcuda.is_stalled = True
        assert not end.is_done()
        libcuda.is_stalled = False
        assert start.milliseconds_until(end) == launches
        assert end.is_done()
        del start, end
    assert libcuda.calls["cuEventCreate"] == 2


@on_fake_card()
def test_runs_out_of_memory_only_after_emptying_the_cache(libcuda, _):
    gpu = gpus.open_backend(0)
    gpu.allocate((128 * MIB,), dtypes.uint8)
    filled(gpu, (3,), dtypes.int64, 7)  # Still queued when its memory is freed.
    kept = gpu.allocate((960 * MIB,), dtypes.uint8)
    gpu.synchronize()
    for size in (128 * MIB, 2**70):
        with pytest.raises(OutOfMemoryError, match=r"cuda:0: .* 64\.0 MiB free of 1\.0 GiB"):
            gpu.allocate((size,), kept.dtype)
    del kept
    libcuda.fail_next("cuModuleLoad", CUDA_ERROR_OUT_OF_MEMORY)
    gpu.iota(gpu.allocate((1,), dtypes.int64))
    assert gpu.memory.reserved < MIB


@on_fake_card()
def test_each_failure_of_the_driver_is_a_device_error(libcuda, _):
    gpu = gpus.open_backend(0)
    for name in (
        *("cuCtxPushCurrent", "cuMemAlloc", "cuMemcpyHtoDAsync", "cuModuleLoad"),
        *("cuModuleGetFunction", "cuLaunchKernel", "cuStreamQuery", "cuMemcpyDtoH"),
    ):
        libcuda.fail_next(name, CUDA_ERROR_UNKNOWN)
        with pytest.raises(DeviceError, match=f"reports that {name} failed"):
            check_addition(gpu)
    check_addition(gpu)


@on_fake_card()
def test_a_failed_launch_leaves_the_context_and_its_lock(libcuda, _):
    gpu = gpus.open_backend(0)
    view = check_addition(gpu)
    for name in ("cuCtxPushCurrent", "cuLaunchKernel"):
        libcuda.fail_next(name, CUDA_ERROR_UNKNOWN)
        with pytest.raises(DeviceError, match=f"{name} failed: unknown error"):
            gpu.map(SUM, dtypes.int64, view, [view, 1])
        assert libcuda.context_depth == 0
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(assert_same, gpu, view, np.arange(5) + 2).result(timeout=60)


@on_fake_card()
def test_a_launch_keeps_the_context_of_another_library_current(libcuda, _):
    import pycuda.driver as cuda

    from trepl.gpu.card.context import keep_forever

    gpu = gpus.open_backend(0)
    other = cuda.Device(1).retain_primary_context()
    other.push()
    check_addition(gpu)
    assert libcuda.context_depth == 1
    assert cuda.mem_get_info()[0] == 1024 * MIB > gpu.driver.memory_info()[0]
    other.pop()
    keep_forever(other)


@on_fake_card()
def test_a_fork_cannot_repeat_its_parents_launch(*_):
    gpu = gpus.open_backend(0)
    view = check_addition(gpu)

    def repeat():
        with pytest.raises(DeviceError, match="forked process"):
            gpu.map(SUM, dtypes.int64, view, [view, 2])

    child = multiprocessing.get_context("fork").Process(target=repeat)
    child.start()
    child.join()
    assert child.exitcode == 0


@on_fake_card()
def test_a_fault_spoils_the_context_but_not_the_exit(*_):
    gpu = gpus.open_backend(0)
    view = gpu.allocate((1,), dtypes.int64)
    gpu.iota(view.restride((1000,), (1,)))
    for use in (gpu.synchronize, gpu.driver.synchronize, lambda: gpu.download(view)):
        with pytest.raises(DeviceError, match="illegal memory access"):
            use()


@on_fake_card()
def test_a_session_outlives_a_spoilt_context(*_):
    sys.argv, sys.stdin = ["trepl"], io.TextIOWrapper(io.BytesIO(SPOILING.encode()))
    with tempfile.TemporaryFile("w+") as output:
        os.dup2(output.fileno(), 1)
        cli.main()
        output.seek(0)
        transcript = output.read()
    _, _, fault, on_the_cpu, on_the_gpu = transcript.split("\n> ")[-5:]
    assert "The last of your kernels to be launched was stray" in fault
    assert "CPU variables are unharmed" in fault
    assert "\n3.0\n" in on_the_cpu and "Error" not in on_the_cpu
    assert "spoilt the CUDA context" in on_the_gpu


@on_fake_card()
def test_statements_stop_waiting_for_a_kernel_that_was_given_up(libcuda, _):
    x = trepl.empty(1, device="cuda")
    trepl.cuda.compile(STRAY).stray[1, 1](x, 0)
    libcuda.is_stalled = True
    signal.signal(signal.SIGALRM, fake_card.interrupt)
    with pytest.raises(KeyboardInterrupt, match="If stray never ends"):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        synchronize_all()
    synchronize_all()
    libcuda.is_stalled = False
    assert x.item() == 1
    assert card.ordinal_of(x.data_ptr()) == 0
    with pytest.raises(DeviceError, match="in no GPU's memory"):
        card.ordinal_of(64)


@on_fake_card()
def test_cublas_takes_common_layouts_without_a_copy(libcuda, libcublas):
    gpu = gpus.open_backend(0)
    left, right = small_integers((2, 3, 4)), small_integers((2, 4, 5), seed=1)
    for name in ("dense", "transposed", "padded", "shared"):
        check_matmul(gpu, LAYOUTS[name](left), LAYOUTS[name](right))
    assert libcublas.products == 4
    assert libcuda.calls["cuLaunchKernel"] == 0


@on_fake_card(architecture=75)
def test_bfloat16_avoids_cublas_on_a_card_without_it(libcuda, _):
    square = small_integers((1, 3, 3), dtypes.bfloat16)
    check_matmul(gpus.open_backend(0), square, square)
    assert libcuda.calls["cuLaunchKernel"] == 1


@on_fake_card(
    stderr="trepl: cuBLAS was not found, so matrix products use a slower kernel"
    " (trepl install-gpu)\n"
)
def test_says_once_that_cublas_is_missing(*_):
    from trepl.gpu.card import driver

    driver.find_library = lambda major: None
    gpu, square = gpus.open_backend(0), small_integers((1, 3, 3))
    check_matmul(gpu, square, square)
    check_matmul(gpu, square, square)
