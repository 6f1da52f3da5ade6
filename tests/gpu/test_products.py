import numpy as np
import pytest

from tests.gpu.harness import assert_same, dtype_of, filled, put, sample, small_integers
from trepl.core import dtypes

LAYOUTS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.swapaxes(1, 2).copy().swapaxes(1, 2),
    "padded": lambda x: np.pad(x, [(0, 0), (1, 0), (1, 2)])[:, 1:, 1:-2],
    "shared": lambda x: np.broadcast_to(x[:1], x.shape),
    "sparse": lambda x: x.repeat(2, axis=2)[:, :, ::2],
    "repeated": lambda x: np.broadcast_to(x[:1, :1], x.shape),
}


def check_matmul(gpu, left, right):
    out = gpu.allocate((*left.shape[:2], right.shape[2]), dtype_of(left))
    gpu.matmul(out, put(gpu, left), put(gpu, right))
    wide = np.float64 if out.dtype.is_floating_point else np.int64
    assert_same(gpu, out, (left.astype(wide) @ right.astype(wide)).astype(left.dtype))


@pytest.mark.parametrize("dtype", dtypes.ALL[1:], ids=lambda each: each._name)
def test_every_dtype_sums_in_its_arithmetic_type(gpu, dtype):
    values = small_integers if dtype.is_floating_point else sample
    check_matmul(gpu, values((2, 5, 3001), dtype), values((2, 3001, 6), dtype, seed=1))


@pytest.mark.parametrize(
    "sizes", [(1, 1, 1), (1, 17, 5), (5, 1, 3), (5, 16, 1), (64, 32, 64), (65, 33, 130)], ids=str
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_size_and_layout(gpu, sizes, layout):
    rows, inner, columns = sizes
    left, right = small_integers((2, rows, inner)), small_integers((2, inner, columns), seed=1)
    check_matmul(gpu, LAYOUTS[layout](left), right)
    check_matmul(gpu, left, LAYOUTS[layout](right))


def test_float32_keeps_all_its_bits(gpu):
    check_matmul(gpu, sample((1, 128, 128)), np.eye(128, dtype=np.float32)[None])


def test_an_infinity_stays_in_its_own_row(gpu):
    left = small_integers((1, 3, 20)) + 1
    left[0, 1, 7] = np.inf
    check_matmul(gpu, left, small_integers((1, 20, 3)) + 1)


def test_a_long_inner_dimension_stays_accurate(gpu):
    inner, out = 100_000, gpu.allocate((1, 1, 1), dtypes.float32)
    left = filled(gpu, (1, 1, inner), dtypes.float32, 0.1)
    gpu.matmul(out, left, filled(gpu, (1, inner, 1), dtypes.float32, 1))
    np.testing.assert_allclose(gpu.download(out), inner / 10, rtol=1e-5)
