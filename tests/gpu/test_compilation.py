"""Every template compiles for real GPUs, to code of the kind that was meant."""

import re
import subprocess
from importlib.resources import files

import pytest
from trepl.nn.functional.normalization import _INPUT_GRADIENT

from tests.gpu.test_pointwise import ARITHMETIC, LESS
from trepl.core import dtypes
from trepl.core.codegen.formula import COPY, MAXIMUM, SUM
from trepl.engine.ops.reductions.softmax import _SOFTMAX
from trepl.gpu.backend import GpuBackend
from trepl.gpu.card.compilers import OPTIONS, cached_cubin
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.layout import PACKED_FROM
from trepl.gpu.nvrtc import find
from trepl.gpu.toolkit import find_nvcc

TEMPLATES = {
    file.name.removesuffix(".cu")
    for file in files("trepl.gpu").joinpath("kernels").iterdir()
    if file.name.endswith(".cu")
}
both_architectures = pytest.mark.parametrize("architecture", [75, 90])


class Recorder(GpuBackend):
    """Notes the kernels that primitives ask for, and runs none."""

    def __init__(self):
        super().__init__(Emulator(Settings()), 0)
        self.kernels = {}

    def prepare(self, kernel, *plan):
        self.kernels[kernel] = None
        return lambda *operands: None


def kernels_for(dtype):
    gpu = Recorder()
    run_every_primitive(gpu, dtype)
    return list(gpu.kernels)


def run_every_primitive(gpu, dtype):
    compute = dtypes.arithmetic_type(dtype)
    x, one = gpu.allocate((PACKED_FROM,), dtype), gpu.allocate((1,), dtype)
    index = gpu.allocate(x.shape, dtypes.int64)
    gpu.map(ARITHMETIC, compute, x, [x, x, 1])
    gpu.map(COPY, compute, x.narrow(0, 0, 3), [index.narrow(0, 0, 3)])
    square = x.restride((128, 128), (128, 1))
    gpu.map(COPY, compute, square, [square.permute((1, 0))])
    gpu.any(LESS, compute, [x, 1])
    gpu.iota(index)
    gpu.reduce(SUM, one, x)
    gpu.arg_reduce(MAXIMUM, one, index.narrow(0, 0, 1), x.narrow(0, 0, 3), 0)
    gpu.scan(SUM, x, x, 0)
    gpu.nonzero(index, gpu.allocate((3,), dtypes.bool))
    gpu.sort(x, index, x, 0, False)
    gpu.scatter(None, x, 0, index, x)
    gpu.random("integer", x, 0, 2, gpu.random_stream(0))
    if dtype is not dtypes.bool:
        gpu.matmul(*[one.broadcast_to((1, 1, 1))] * 3)
    if dtype.itemsize >= 4:
        gpu.scatter(SUM, x, 0, index, x)
        gpu.scatter(MAXIMUM, x, 0, index, x)
    if dtype.is_floating_point:
        total = gpu.allocate((128, 1), compute)
        gpu.reduce_map(_SOFTMAX, compute, square, [total] * 2, [square])
        gpu.reduce_map(
            _INPUT_GRADIENT, compute, square, [total] * 2, [square] * 3 + [total, total, 1]
        )
        gpu.random("uniform", x, 0, 1, gpu.random_stream(0))
        gpu.random("normal", x, 0, 1, gpu.random_stream(0))


@pytest.fixture(scope="module")
def nvrtc():
    return find() or pytest.skip("NVRTC is not installed")


def nvcc(folder, kernels, *options):
    """Compile kernels together, since nvcc is slow to start. Gives its output and its report."""
    if find_nvcc() is None:
        pytest.skip("nvcc was not found")
    parts = []
    for number, kernel in enumerate(kernels):
        source = kernel.source.replace(f"KERNEL {kernel.name}(", f"KERNEL {kernel.name}_{number}(")
        macros = sorted(set(re.findall(r"^#define (\w+)", source, re.MULTILINE)))
        parts += [f"namespace kernel{number} {{", source, "}", *(f"#undef {m}" for m in macros)]
    (folder / "all.cu").write_text("\n".join(parts))
    command = [find_nvcc(), *OPTIONS, *options, "-o", "output", "all.cu"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return (folder / "output").read_text("latin-1"), run.stderr


@both_architectures
def test_nvcc_compiles_every_template_without_spills(tmp_path, architecture):
    kernels = kernels_for(dtypes.float32)
    assert {kernel.name for kernel in kernels} == TEMPLATES
    _, report = nvcc(tmp_path, kernels, "--cubin", f"-arch=sm_{architecture}", "-Xptxas=-v")
    frames = dict(re.findall(r"Function properties for (\w+_\d+)\n\s*(\d+) bytes stack", report))
    assert len(frames) >= len(kernels)
    assert {name: size for name, size in frames.items() if size != "0"} == {}


def test_large_operations_move_16_bytes_at_a_time_and_fuse_nothing(tmp_path):
    kernels = [kernel for kernel in kernels_for(dtypes.float32) if "WIDTH 4" in kernel.source]
    ptx, _ = nvcc(tmp_path, kernels, "--ptx", "-arch=sm_90")
    code = dict(re.findall(r"\.entry (\w+?)_\d+\((.*?)\n}", ptx, re.DOTALL))
    for name in ("map", "any_true", "reduce", "reduce_map"):
        assert re.search(r"ld\.global(\.nc)?\.v4\.[fub]32", code[name]), name
    for name in ("map", "reduce_map"):
        assert re.search(r"st\.global\.v4\.[fub]32", code[name]), name
    # ptxas may fuse a plain `mul`, but not one that names its rounding.
    assert "mul.rn.f32" in code["map"] and "fma." not in code["map"]


@pytest.mark.slow
@both_architectures
@pytest.mark.parametrize(
    "dtype",
    [
        pytest.param(
            each,
            id=each._name,
            marks=[] if each in (dtypes.float16, dtypes.int64) else pytest.mark.exhaustive,
        )
        for each in dtypes.ALL
    ],
)
def test_nvrtc_compiles_every_template(nvrtc, dtype, architecture):
    for kernel in kernels_for(dtype):
        assert f".text.{kernel.name}\0".encode() in cached_cubin(nvrtc, kernel.source, architecture)
