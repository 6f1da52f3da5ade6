"""Moving NumPy arrays to and from a back end, in chosen layouts."""

import os

import numpy as np
import pytest

from trepl.core import dtypes
from trepl.core.codegen.formula import COPY

ON_CARD = os.environ.get("TREPL_GPU") == "cuda"
FLOATS = [each for each in dtypes.ALL if each.is_floating_point]
every_dtype = pytest.mark.parametrize("dtype", dtypes.ALL, ids=lambda each: each._name)
every_float = pytest.mark.parametrize("dtype", FLOATS, ids=lambda each: each._name)


def dtype_of(array):
    return dtypes.BY_NAME[array.dtype.name]


def put(gpu, array):
    """The array on the device, with its strides and offset, in a copy of what it is cut from."""
    owner = array if array.base is None else array.base
    memory = np.ravel(owner, order="K").view(array.dtype)
    whole = gpu.allocate(memory.shape, dtype_of(array))
    gpu.upload(whole, memory)
    strides = tuple(stride // array.itemsize for stride in array.strides)
    offset = (array.ctypes.data - owner.ctypes.data) // array.itemsize
    return whole.restride(array.shape, strides, offset)


def filled(gpu, shape, dtype, value):
    view = gpu.allocate(shape, dtype)
    gpu.map(COPY, dtypes.arithmetic_type(dtype), view, [value])
    return view


def sample(shape, dtype=dtypes.float32, seed=0):
    """Values over the whole range of an integer dtype, or floats of both signs."""
    generator = np.random.default_rng(seed)
    if dtype.is_floating_point:
        return (4 * generator.standard_normal(shape)).astype(dtype._numpy)
    low, high = dtypes.integer_range(dtype)
    return generator.integers(low, high, shape, endpoint=True).astype(dtype._numpy)


def small_integers(shape, dtype=dtypes.float32, seed=0):
    """Values from 0 to 3: many ties, and sums that are exact in any order."""
    return np.random.default_rng(seed).integers(0, 4, shape).astype(dtype._numpy)


def assert_same(gpu, view, expected):
    """The same dtype, shape and values. NaN equals NaN, and zeros have the same sign."""
    found = gpu.download(view)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if view.dtype.is_floating_point:
        found, expected = found.astype(np.float64), expected.astype(np.float64)
        zeros = expected == 0
        np.testing.assert_array_equal(np.signbit(found[zeros]), np.signbit(expected[zeros]))
    np.testing.assert_array_equal(found, expected)
