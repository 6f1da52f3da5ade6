import numpy as np
import pytest

from tests.gpu.harness import (
    assert_same,
    dtype_of,
    every_dtype,
    filled,
    put,
    sample,
    small_integers,
)
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM
from trepl.core.strides import replaced

# Around the sizes of a team, a warp, a block and a chunk, with rows dense and not.
SHAPES = [
    *((length,) for length in (1, 8, 9, 257, 4096, 4097, 70_001)),
    *((1000, 3), (300, 33), (5, 4100), (3, 20_000), (20_000, 2), (67, 515), (70_000, 3)),
    (3, 130, 5),
]
ALONG_EACH_DIM = [(shape, dim) for shape in SHAPES for dim in range(len(shape))]


def reduced(gpu, combine, array, dims, stored=None):
    shape = tuple(1 if dim in dims else size for dim, size in enumerate(array.shape))
    out = gpu.allocate(shape, stored or dtype_of(array))
    gpu.reduce(combine, out, put(gpu, array))
    return out


def check_arg_reduce(gpu, combine, array, dim):
    shape = replaced(array.shape, dim, 1)
    values, indices = gpu.allocate(shape, dtype_of(array)), gpu.allocate(shape, dtypes.int64)
    gpu.arg_reduce(combine, values, indices, put(gpu, array), dim)
    expected = (np.argmax if combine is MAXIMUM else np.argmin)(array, dim, keepdims=True)
    assert_same(gpu, indices, expected)
    assert_same(gpu, values, np.take_along_axis(array, expected, dim))


def scanned(gpu, combine, array, dim, stored=None):
    out = gpu.allocate(array.shape, stored or dtype_of(array))
    gpu.scan(combine, out, put(gpu, array), dim)
    return out


@pytest.mark.parametrize(("shape", "dim"), ALONG_EACH_DIM, ids=str)
def test_every_shape_of_team(gpu, shape, dim):
    integers = sample(shape, dtypes.int32)
    assert_same(gpu, reduced(gpu, SUM, integers, [dim]), integers.sum(dim, np.int32, keepdims=True))
    assert_same(gpu, scanned(gpu, SUM, integers, dim), integers.cumsum(dim, np.int32))
    check_arg_reduce(gpu, MAXIMUM, sample(shape), dim)
    check_arg_reduce(gpu, MAXIMUM, small_integers(shape), dim)


@pytest.mark.parametrize("dims", [(), (0, 2), (1, 3), (0, 1, 3), (0, 1, 2, 3)], ids=str)
@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x,
        lambda x: x.transpose(2, 0, 3, 1),
        lambda x: x[:, 1:, ::2, 1:],
        lambda x: x[..., 4:],
        lambda x: np.broadcast_to(x[:, :1, :, :1], x.shape),
    ],
)
def test_reduces_any_dimensions_of_any_layout(gpu, dims, arrange):
    array = arrange(sample((6, 9, 14, 32), dtypes.int32))
    assert_same(gpu, reduced(gpu, SUM, array, dims), array.sum(dims, np.int32, keepdims=True))


def test_reduces_and_scans_many_dimensions_that_do_not_merge(gpu):
    array = sample((2,) * 12, dtypes.int32).T
    dims = tuple(range(0, 12, 2))
    assert_same(gpu, reduced(gpu, SUM, array, dims), array.sum(dims, np.int32, keepdims=True))
    assert_same(gpu, scanned(gpu, SUM, array, 5), array.cumsum(5, np.int32))


@every_dtype
def test_every_dtype(gpu, dtype):
    array = sample((3, 300), dtype)
    check_arg_reduce(gpu, MINIMUM, array, 1)
    assert_same(gpu, scanned(gpu, MAXIMUM, array, 1), np.maximum.accumulate(array, 1))

    counts = small_integers(20_001, dtype)
    stored = dtype if dtype.is_floating_point else dtypes.int64
    total = counts.astype(np.int64).sum(keepdims=True).astype(stored._numpy)
    assert_same(gpu, reduced(gpu, SUM, counts, [0], stored), total)


def test_products_wrap(gpu):
    odd = sample(5000, dtypes.int64) | 1
    assert_same(gpu, reduced(gpu, PRODUCT, odd, [0]), odd.prod(keepdims=True))
    assert_same(gpu, scanned(gpu, PRODUCT, odd, 0), odd.cumprod())


def test_elements_are_converted_before_they_are_joined(gpu):
    array = np.array([[0, -0.5, 0], [0, 0, 0], [0.25, -1, 0.5]], np.float32)
    assert_same(gpu, reduced(gpu, MAXIMUM, array, [1], dtypes.bool), array.any(1, keepdims=True))
    assert_same(gpu, reduced(gpu, MINIMUM, array, [1], dtypes.bool), array.all(1, keepdims=True))
    doubles = np.array([1 + 2**-30, -1])
    assert_same(gpu, scanned(gpu, SUM, doubles, 0, dtypes.float32), np.float32([1, 0]))


@pytest.mark.parametrize("combine", [MAXIMUM, MINIMUM], ids=lambda each: each.name)
def test_the_first_nan_wins_and_infinities_have_positions(gpu, combine):
    array = sample((4, 5000))
    array[0, [4500, 4999]] = array[1, [3, 4200]] = np.nan
    array[2], array[3] = np.inf, -np.inf
    check_arg_reduce(gpu, combine, array, 1)
    assert_same(
        gpu, reduced(gpu, combine, array, [1]), combine.numpy.reduce(array, 1, keepdims=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(20_000_000,), (10_000_000, 2)], ids=str)
def test_a_long_float_sum_stays_accurate(gpu, shape):
    out = gpu.allocate(replaced(shape, 0, 1), dtypes.float32)
    gpu.reduce(SUM, out, filled(gpu, shape, dtypes.float32, 0.1))
    np.testing.assert_allclose(gpu.download(out), shape[0] * float(np.float32(0.1)), rtol=1e-6)


def test_a_float_scan_runs_in_float64(gpu):
    array = np.ones(9000, np.float32)
    array[0] = 2**24
    expected = array.cumsum(dtype=np.float64).astype(np.float32)
    assert_same(gpu, scanned(gpu, SUM, array, 0), expected)


def test_scans_a_strided_source(gpu):
    array = sample((40, 6, 300), dtypes.int32).transpose(2, 0, 1)[::2, :, 1:]
    for dim in range(3):
        assert_same(gpu, scanned(gpu, SUM, array, dim), array.cumsum(dim, np.int32))


@pytest.mark.parametrize("length", [1, 17, 4096, 4097, 50_000])
@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_nonzero(gpu, length, share):
    mask = (np.random.default_rng(0).random(length + 1) < share)[1:]
    mask[-1] = True
    out = gpu.allocate((int(mask.sum()),), dtypes.int64)
    gpu.nonzero(out, put(gpu, mask))
    assert_same(gpu, out, np.flatnonzero(mask))
