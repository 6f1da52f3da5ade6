"""What NVIDIA's device libraries compile to runs, and gives what NumPy does."""

import ml_dtypes
import numpy as np
import pytest

from tests.gpu.emulator.harness import compiled, launch
from trepl.gpu.emulator.module import Module

pytestmark = pytest.mark.emulator

VALUES = np.random.default_rng(0).integers(-99, 99, 128).astype(np.float32)


@pytest.fixture(params=["-lineinfo", pytest.param("-G", marks=pytest.mark.exhaustive)])
def module(request):
    return Module(compiled("libraries.cu", request.param))


def test_the_libraries_constants_take_few_addresses(module):
    addresses = [each.address for each in module.variables.values()]
    assert len(addresses) > 1000 and max(addresses) - min(addresses) < 64 << 20


def test_cooperative_groups(module):
    out, tiles = np.zeros((4, 64), np.float32), VALUES[:64].reshape(8, 8)
    launch(module.kernel("groups"), out, VALUES, block=64)
    assert out[0].tolist() == tiles.sum(1).repeat(8).tolist()
    assert out[1].tolist() == tiles.cumsum(1).ravel().tolist()
    assert out[2].tolist() == [tiles.max()] * 64
    ranks = np.arange(11)
    assert out[3, ::3].tolist() == [*1100 + ranks + VALUES[3], *1100 + ranks + VALUES[36]]


def test_a_barrier_for_the_whole_grid(module):
    values = np.arange(6 * 40, dtype=np.int32)
    launch(module.kernel("rotates"), values, 3, grid=6, block=40, is_cooperative=True)
    assert values.tolist() == np.roll(np.arange(240), -150).tolist()


def test_cubs_block_and_warp_primitives(module):
    out, values = np.zeros(256, np.float32), VALUES[:64]
    launch(module.kernel("primitives"), out, VALUES, block=64)
    assert out[:3].tolist() == [values.sum(), values[:32].sum(), values[32:].sum()]
    assert out[64:128].tolist() == (values.cumsum() - values).tolist()
    assert out[128:].tolist() == sorted(VALUES)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_the_16_bit_floats(module, dtype):
    out, values = np.zeros((6, 32), dtype), (VALUES[:64] / 13 + 0.01).astype(dtype)
    launch(module.kernel(dtype.__name__), out, values)
    a, b = values.astype(np.float64).reshape(2, 32)
    expected = np.array([a / b, np.exp(a), np.maximum(a, -b), a + b, b + b]).astype(dtype)
    assert out[:5].tolist() == expected.tolist()
    assert out[5, 0] == 31
