import numpy as np
import pytest

from tests.gpu.harness import assert_same, every_dtype, put, sample, small_integers
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM
from trepl.core.strides import replaced


def indices(shape, extent):
    return np.random.default_rng(2).integers(0, extent, shape)


def targets(index, dim):
    return replaced(tuple(np.indices(index.shape)), dim, index)


def check_gather(gpu, source, dim, index):
    view = put(gpu, source)
    out = gpu.allocate(index.shape, view.dtype)
    gpu.gather(out, view, dim, put(gpu, index))
    assert_same(gpu, out, source[targets(index, dim)])


def check_scatter(gpu, combine, array, dim, index, source):
    out = put(gpu, array)
    gpu.scatter(combine, out, dim, put(gpu, index), put(gpu, source))
    expected = array.copy()
    if combine:
        combine.numpy.at(expected, targets(index, dim), source)
    else:
        for position in range(index.shape[dim]):
            one = [position]
            np.put_along_axis(expected, index.take(one, dim), source.take(one, dim), dim)
    assert_same(gpu, out, expected)


@every_dtype
def test_every_dtype(gpu, dtype):
    array, index = sample(50, dtype), indices(1025, 50)
    check_gather(gpu, array, 0, index)
    check_scatter(gpu, None, array, 0, index, sample(1025, dtype, seed=1))


@pytest.mark.parametrize("dim", range(3))
@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("varies_along", [(0, 1, 2), (0,), (1,), (2,), ()], ids=str)
def test_any_dimension_with_any_broadcast_of_the_index(gpu, dim, count, varies_along):
    array = small_integers((9, 14, 8)).transpose(2, 0, 1)[:, 1:, ::2]
    shape = replaced(array.shape, dim, count)
    distinct = [size if each in varies_along else 1 for each, size in enumerate(shape)]
    index = np.broadcast_to(indices(distinct, array.shape[dim]), shape)
    check_gather(gpu, array, dim, index)
    check_scatter(gpu, None, array, dim, index, sample(shape[::-1]).T)
    check_scatter(gpu, SUM, array, dim, index, small_integers(shape, seed=1))


def test_a_few_writes_to_a_large_tensor_need_little_memory(gpu):
    array, index = sample((3, 200_000), dtypes.uint8), indices((3, 700), 400) * 499
    gpu.memory.reset_peaks()
    before = gpu.memory.allocated
    check_scatter(gpu, None, array, 1, index, sample((3, 700), dtypes.uint8, seed=1))
    assert gpu.memory.peak_allocated - before < 2 * array.nbytes


def test_scatters_into_a_view_that_seems_to_repeat_elements(gpu):
    whole = put(gpu, np.zeros(12, np.int64))
    starts = np.broadcast_to(np.array([8, 0, 8])[:, None], (3, 4))
    source = np.arange(12).reshape(3, 4)
    gpu.scatter(None, whole.restride((9, 4), (1, 1)), 0, put(gpu, starts), put(gpu, source))
    assert_same(gpu, whole, np.array([4, 5, 6, 7, 0, 0, 0, 0, 8, 9, 10, 11]))


@pytest.mark.parametrize("combine", [SUM, PRODUCT, MAXIMUM, MINIMUM], ids=lambda each: each.name)
@pytest.mark.parametrize("dtype", [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64])
def test_joins_every_repeat(gpu, combine, dtype):
    if dtype.is_floating_point:
        array, source = small_integers(300, dtype) + 1, 2 ** small_integers(1500, dtype, seed=1) / 4
        source[5] = array[7] = np.nan
    else:
        array, source = sample(300, dtype), sample(1500, dtype, seed=1)
    with np.errstate(invalid="ignore"):
        check_scatter(gpu, combine, array, 0, indices(1500, 300), source)


def test_adding_keeps_subnormals(gpu):
    array, source = np.float32([1e-40, 0, 1e-40]), np.float32([1e-40, 1e-42, 1e-42, 0])
    check_scatter(gpu, SUM, array, 0, np.array([0, 1, 1, 2]), source)
