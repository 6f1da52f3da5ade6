import ctypes
import random
from pathlib import Path

import pytest

from trepl.core.codegen.toolchain import find_compiler
from trepl.gpu import nvrtc
from trepl.gpu.profiling.occupancy import MULTIPROCESSORS

FACTORS = {"warp slots": 1, "registers": 2, "shared memory": 4, "block slots": 8}


@pytest.fixture(scope="module")
def calculator():
    folders = nvrtc.require().include_folders if nvrtc.find() else []
    folder = next((each for each in folders if (each / "cuda_occupancy.h").exists()), None)
    if not folder or not (compiler := find_compiler("c++")):
        pytest.skip("this test needs NVIDIA's cuda_occupancy.h and a C++ compiler")
    source = Path(__file__).with_name("occupancy.cpp").read_text()
    return ctypes.CDLL(str(compiler.shared_library(source, [f"-I{folder}"]))).occupancy


@pytest.mark.parametrize("capability", MULTIPROCESSORS, ids=str)
def test_it_agrees_with_nvidias_calculator(calculator, capability):
    processor, rng = MULTIPROCESSORS[capability], random.Random(0)
    device = (*capability, processor.max_warps, processor.shared_kib)
    if calculator(*device, 32, 8, 0) < 0:
        pytest.skip("this cuda_occupancy.h is older than the card")
    most_shared = 48 * 1024 if capability < (7, 0) else (processor.shared_kib - 1) * 1024
    for _ in range(2000):
        threads = rng.randint(1, rng.choice([64, 1024]))
        registers = rng.randint(0, rng.choice([40, 255]))
        shared = rng.randint(0, rng.choice([0, 8192, most_shared]))
        found = processor.occupancy(threads, registers, shared)
        expected = calculator(*device, threads, registers, shared)
        assert (found.blocks, sum(map(FACTORS.get, found.limits))) == divmod(expected, 256)[::-1]


@pytest.mark.parametrize(
    ("threads", "registers", "shared", "fraction", "limits"),
    [
        (256, 16, 0, 1, ("warp slots",)),
        (32, 16, 0, 1 / 2, ("block slots",)),
        (768, 16, 0, 3 / 4, ("warp slots",)),
        (256, 33, 0, 3 / 4, ("registers",)),  # They come in eights: 12 warps a partition.
        (256, 16, 40 * 1024, 1 / 2, ("shared memory",)),
        (256, 16, 40 * 1024 + 1, 3 / 8, ("shared memory",)),
        (1024, 65, 0, 0, ("registers",)),
    ],
)
def test_an_a100(threads, registers, shared, fraction, limits):
    found = MULTIPROCESSORS[8, 0].occupancy(threads, registers, shared)
    assert (found.fraction, found.limits) == (fraction, limits)
