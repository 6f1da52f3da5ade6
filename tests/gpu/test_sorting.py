import numpy as np
import pytest
import torch

from tests.gpu.harness import (
    assert_same,
    dtype_of,
    every_dtype,
    every_float,
    put,
    sample,
    small_integers,
)
from trepl.core import dtypes
from trepl.core.strides import replaced

both_ways = pytest.mark.parametrize("descending", [False, True], ids=["up", "down"])


def check_sort(gpu, array, dim=0, descending=False, keep=None):
    dtype = dtype_of(array)
    keep = keep or array.shape[dim]
    shape = replaced(array.shape, dim, keep)
    values, indices = gpu.allocate(shape, dtype), gpu.allocate(shape, dtypes.int64)
    gpu.sort(values, indices, put(gpu, array), dim, descending)

    widened = torch.tensor(array.astype(np.float64 if dtype.is_floating_point else np.int64))
    order = (
        widened.sort(dim=dim, descending=descending, stable=True)[1].narrow(dim, 0, keep).numpy()
    )
    assert_same(gpu, indices, order)
    assert_same(gpu, values, np.take_along_axis(array, order, dim))


@both_ways
@pytest.mark.parametrize("length", [1, 2, 8, 9, 100, 2047, 2048, 2049, 4096, 6145, 21_000])
def test_sorts_stably_at_every_length(gpu, length, descending):
    check_sort(gpu, sample(length), descending=descending)
    check_sort(gpu, small_integers((3, length)), 1, descending)


@both_ways
@every_dtype
def test_every_dtype_to_the_ends_of_its_range(gpu, dtype, descending):
    array = sample(2500, dtype)
    if not dtype.is_floating_point:
        array[::7], array[3::7] = dtypes.integer_range(dtype)
    check_sort(gpu, array, descending=descending)


@both_ways
@every_float
def test_nan_is_greatest_and_zeros_are_equal(gpu, dtype, descending):
    special = [np.nan, 0.0, -np.inf, -0.0, -np.nan, np.inf, 0.0, 1, -1, 6e-8, -6e-8]
    check_sort(gpu, np.array(special * 3).astype(dtype._numpy), descending=descending)


@both_ways
@pytest.mark.parametrize("keep", [1, 5, 8, 9, 1000, 2048, 2049, 5000, 10_240])
def test_top_k_is_the_start_of_the_sorted_order(gpu, keep, descending):
    check_sort(gpu, sample((2, 10_243)), 1, descending, keep)
    check_sort(gpu, small_integers(10_243), 0, descending, keep)


@pytest.mark.parametrize("keep", [None, 2])
@pytest.mark.parametrize("dim", range(3))
def test_sorts_many_short_rows_along_any_dimension(gpu, dim, keep):
    check_sort(gpu, sample((70, 5, 33)), dim, keep=keep)
    check_sort(gpu, sample((20, 9, 33)).transpose(1, 2, 0)[1:, ::2], dim, keep=keep)
    check_sort(gpu, np.broadcast_to(sample((4, 1, 3)), (4, 5, 3)), dim, keep=keep)
