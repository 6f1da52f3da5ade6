"""The emulator runs CUDA C as the hardware would, and catches the faults planted here."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.gpu.harness import assert_same, put, sample
from trepl.core import dtypes
from trepl.core.activity import activity
from trepl.core.codegen.csource import types_header
from trepl.core.codegen.formula import SUM
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import DeviceError
from trepl.gpu.backend import GpuBackend
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.emulator.library import UNSET_WORD
from trepl.gpu.sources import read_with_includes

# One kernel, so one compilation: its second argument picks the case.
CASES = {
    "store": "out[n] = 1;",
    "load": "out[0] = out[n];",
    "store_in_one_thread": "out[blockIdx.x == 2 && t == 37 ? n : 0] = 1;",
    "wild_store": "*(int*)(long)n = 1;",
    "vector_load": "auto pack = load_pack(out + n, 4); *out = pack.elements[0] + pack.elements[3];",
    "vector_store": "store_pack(out + n, {1, 2, 3, 4}, 4);",
    "shared_store": "shared[n] = 1; out[0] = shared[t];",
    "far_shared_store": "*(&shared[0] + n) = 1;",
    "unwritten_shared": "out[blockIdx.x] = shared[n]; shared[n] = 5;",
    "mirror": "shared[t] = t; if (n) __syncthreads(); out[t] = shared[63 - t];",
    "neighbour": "shared[t] = t; out[t] = shared[t ? t - 1 : 0];",
    "early_exit": "if (t == n) return; __syncthreads();",
    "two_barriers": "if (t < n) __syncthreads();\n else __syncthreads();",
    "lone_shuffle": "if (t == n) __shfl_sync(~0u, t, 0); else __syncthreads();",
    "foreign_mask": "__shfl_sync(1u, t, 0);",
    "shuffles": """
        out[t] = __shfl_down_sync(~0u, t, n); out[64 + t] = __shfl_up_sync(~0u, t, n);
        out[128 + t] = __shfl_xor_sync(~0u, t, n);
        out[192 + t] = __ballot_sync(~0u, t % 32 < n);""",
    "half_warps": "out[t] = __shfl_sync(t & 16 ? 0xffff0000u : 0xffffu, t, n);",
    "order": "out[1 + atomicAdd(out, 1)] = blockIdx.x * 100 + t;",
    "coordinates": """
        out[(blockIdx.z * gridDim.y + blockIdx.y) * 6 + threadIdx.z * blockDim.y + threadIdx.y] =
            blockIdx.z * 1000 + blockIdx.y * 100 + threadIdx.z * 10 + threadIdx.y;""",
}
PACKS = "\n".join([types_header(), "#define WIDTH 4", read_with_includes("kernels/pack.cuh")])
PLANTED = """
extern "C" __global__ void planted(int* out, int which, int n) {
  __shared__ int shared[64];
  int t = threadIdx.x;
  switch (which) { %s }
}
""" % "".join(f"case {i}: {{ {body} }} break;\n" for i, body in enumerate(CASES.values()))  # noqa: UP031
SOURCE = PACKS + PLANTED


def emulated(**settings):
    return GpuBackend(Emulator(Settings(**settings)), 0)


def launch(gpu, address, case, n, grid=(1, 1, 1), block=(1, 1, 1)):
    arguments = struct.pack("Pii", address, list(CASES).index(case), n)
    gpu.driver.load(SOURCE, "planted")(grid, block, arguments)


def run(case, n=0, length=64, blocks=1, threads=1, **settings):
    gpu = emulated(**settings)
    out = put(gpu, np.zeros(length, np.int32))
    launch(gpu, out.address, case, n, (blocks, 1, 1), (threads, 1, 1))
    return gpu.download(out).tolist()


@pytest.mark.parametrize(
    ("case", "fine", "faulty", "message"),
    [
        ("store", 9, 10, "out-of-bounds store of 4 bytes at byte 40 of the 40 in argument 1"),
        ("load", 0, -1, "out-of-bounds load of 4 bytes at byte -4 of the 40 in argument 1"),
        ("store_in_one_thread", 9, 10, r"planted: .* in block \(2, 0, 0\), thread \(37, 0, 0\)"),
        ("vector_load", 4, 1, "misaligned address"),
        ("vector_store", 4, 2, "misaligned address"),
        ("vector_load", 4, 8, "out-of-bounds load"),
        ("shared_store", 63, 64, "store of 4 bytes at byte 256 of the 256 in a shared array"),
        ("far_shared_store", 63, 5000, "out-of-bounds store"),
        ("lone_shuffle", 64, 3, r"deadlock, .* thread \(3, 0, 0\)"),
    ],
)
@pytest.mark.parametrize("reverse", [False, True])
def test_catches_a_fault_and_goes_on(case, fine, faulty, message, reverse):
    with pytest.raises(DeviceError, match=message):
        run(case, faulty, length=10, blocks=3, threads=64, reverse=reverse)
    run(case, fine, length=10, blocks=3, threads=64, reverse=reverse)


def test_catches_a_wild_pointer():
    with pytest.raises(DeviceError, match="out-of-bounds store"):
        run("wild_store", 64)


def test_catches_a_use_after_free_through_the_cache():
    gpu = emulated()
    address = gpu.allocate((4,), dtypes.int32).address
    assert gpu.memory.allocated == 0
    with pytest.raises(DeviceError, match="at byte 0 of the 0 in argument 1"):
        launch(gpu, address, "store", 0)


def test_refuses_memory_of_the_host_or_of_another_device():
    gpu, other, array = emulated(), emulated(), np.zeros(4, np.int32)
    elsewhere = put(other, array)
    for address in (array.ctypes.data, elsewhere.address):
        with pytest.raises(DeviceError, match=r"store of 4 bytes at .*, outside every argument"):
            launch(gpu, address, "store", 0)
        with pytest.raises(DeviceError, match="not in the device's memory"):
            gpu.driver.clear(address, 4)


def test_refuses_a_copy_past_the_end():
    gpu = emulated()
    with pytest.raises(DeviceError, match="not in the device's memory"):
        gpu.download(gpu.allocate((4,), dtypes.int32).restride((5,), (1,)))


@pytest.mark.parametrize(
    ("grid", "block"),
    [
        *(((0, 1, 1), (1, 1, 1)), ((2**31, 1, 1), (1, 1, 1)), ((1, 65536, 1), (1, 1, 1))),
        *(((1, 1, 1), (1025, 1, 1)), ((1, 1, 1), (32, 33, 1)), ((1, 1, 1), (1, 1, 65))),
    ],
)
def test_has_the_limits_of_a_launch(grid, block):
    with pytest.raises(DeviceError, match=r"a (grid|block) has from 1 to"):
        launch(emulated(), 0, "early_exit", 0, grid, block)


def test_has_the_limits_of_arguments_and_shared_memory():
    load, one = emulated().driver.load, (1, 1, 1)
    with pytest.raises(DeviceError, match="the arguments take 16 bytes: got 12"):
        load(SOURCE, "planted")(one, one, bytes(12))
    greedy = """extern "C" __global__ void greedy(int n) {
        __shared__ volatile char s[50 << 10]; s[n] = 1; }"""
    with pytest.raises(DeviceError, match="at most 49152 bytes of static shared memory"):
        load(greedy, "greedy")(one, one, bytes(4))


def test_poisons_fresh_reused_and_shared_memory():
    assert np.isnan((gpu := emulated()).download(gpu.allocate((3,), dtypes.float32))).all()
    gpu = emulated()
    address = put(gpu, np.zeros(3)).address
    reused = gpu.allocate((3,), dtypes.float64)
    assert reused.address == address
    assert np.isnan(gpu.download(reused)).all()
    assert run("unwritten_shared", 7, length=3, blocks=3) == [UNSET_WORD] * 3


def test_a_missing_barrier_shows_in_one_order_or_the_other():
    mirrored, shifted = list(range(63, -1, -1)), [0, *range(63)]
    assert run("mirror", 1, threads=64) == run("mirror", 1, threads=64, reverse=True) == mirrored
    assert run("mirror", 0, threads=64) != mirrored
    assert run("neighbour", threads=64) == shifted != run("neighbour", threads=64, reverse=True)


def test_reverses_blocks_and_threads():
    assert run("order", length=5, blocks=2, threads=2) == [4, 0, 1, 100, 101]
    assert run("order", length=5, blocks=2, threads=2, reverse=True) == [4, 101, 100, 1, 0]


def test_warps_exchange_values():
    t = np.arange(64)
    down, up = np.where(t % 32 < 29, t + 3, t), np.where(t % 32 >= 3, t - 3, t)
    assert run("shuffles", 3, length=256, threads=64) == [*down, *up, *t ^ 3, *[0b111] * 64]
    assert run("half_warps", 2, length=32, threads=32) == [2] * 16 + [2] * 16


def test_grids_and_blocks_have_three_dimensions():
    gpu = emulated()
    out = gpu.allocate((2, 4, 3, 2), dtypes.int32)
    launch(gpu, out.address, "coordinates", 0, (1, 4, 2), (1, 2, 3))
    assert_same(gpu, out, np.tensordot([1000, 100, 10, 1], np.indices(out.shape), 1).astype("i4"))


def test_a_compile_error_names_the_line():
    with pytest.raises(CompileError, match=r"kernel.cu\(2\): error"):
        emulated().driver.load("__global__ void broken() {\n nonsense; }", "broken")


def check_sum(gpu):
    array, out = sample(50_000, dtypes.int32), gpu.allocate((1,), dtypes.int32)
    gpu.reduce(SUM, out, put(gpu, array))
    assert_same(gpu, out, array.sum(dtype=np.int32, keepdims=True))


def test_runs_unchecked_and_counts_its_work():
    before = activity.emulated_calls
    check_sum(emulated())
    assert activity.emulated_calls - before == 4  # Two copies and two launches.


def test_finds_races_in_the_librarys_kernels_if_asked():
    check_sum(emulated(checked=True))
    with pytest.raises(DeviceError, match="planted: shared-memory race"):
        run("mirror", 0, threads=64, checked=True)


@pytest.mark.exhaustive
def test_the_librarys_kernels_do_not_race():
    families = ("pointwise", "reductions", "sorting", "indexing", "products", "reduce_map")
    files = [str(Path(__file__).with_name(f"test_{name}.py")) for name in (*families, "sampling")]
    command = [sys.executable, "-m", "pytest", "-qx", "-m", "not exhaustive", "-k", "forward"]
    environment = os.environ | {"TREPL_EMULATOR_CHECKS": "1"}
    run = subprocess.run([*command, *files], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
