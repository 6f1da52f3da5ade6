"""The kernels for gather and scatter, against the NumPy back end."""

import itertools

import numpy as np
import pytest

from tests.cpu.sample_views import (
    LAYOUTS,
    NUMPY,
    assert_same_bits,
    assert_same_values,
    each_dtype,
    laid_out,
    needs_kernels,
    random_values,
)
from trepl.core import dtypes
from trepl.core.codegen.formula import MAXIMUM, MINIMUM, PRODUCT, SUM
from trepl.core.strides import replaced
from trepl.cpu.arrays import array_of
from trepl.engine.tensor.backends import CPU

pytestmark = needs_kernels

SHAPES = [(1,), (15,), (17,), (16385,), (5, 3), (3, 8), (2, 33), (4, 1, 7), (6, 48, 65)]
CASES = [(shape, dim) for shape in SHAPES for dim in range(len(shape))]
TABLE_LENGTH = 11


def indices_of(shape, dim):
    """An index for each element, in two layouts, and one for each slice."""
    each = np.random.default_rng(1).integers(0, TABLE_LENGTH, shape)
    yield laid_out(each, dtypes.int64)
    yield laid_out(each, dtypes.int64, "reversed")
    line = replaced((1,) * len(shape), dim, shape[dim])
    yield laid_out(each, dtypes.int64).restride(line, (1,) * len(shape)).broadcast_to(shape)


@each_dtype
def test_gather(dtype):
    for (shape, dim), layout in itertools.product(CASES, LAYOUTS):
        table = random_values(replaced(shape, dim, TABLE_LENGTH), dtype, "special")
        source = laid_out(table, dtype, layout)
        for index in indices_of(shape, dim):
            ours, expected = CPU.allocate(shape, dtype), CPU.allocate(shape, dtype)
            CPU.gather(ours, source, dim, index)
            NUMPY.gather(expected, source, dim, index)
            assert_same_bits(ours, expected)


def scatters(dtype, kind):
    """Two equal outputs, and the other arguments."""
    for (shape, dim), (turn, layout) in itertools.product(CASES, enumerate(LAYOUTS)):
        table = random_values(replaced(shape, dim, TABLE_LENGTH), dtype, kind)
        source = laid_out(random_values(shape, dtype, kind, seed=2), dtype, layout)
        for index in indices_of(shape, dim):
            outs = (laid_out(table, dtype, LAYOUTS[turn * 2 % 3]) for _ in range(2))
            yield *outs, dim, index, source


@pytest.mark.parametrize(
    "dtype", [dtypes.bool, dtypes.int16, dtypes.float32, dtypes.int64], ids=str
)
def test_the_last_of_repeated_indices_wins(dtype):
    for ours, expected, dim, index, source in scatters(dtype, "spread"):
        CPU.scatter(None, ours, dim, index, source)
        table, positions, values = (array_of(v.move_last(dim)) for v in (expected, index, source))
        for turn in range(positions.shape[-1])[-400:]:  # Enough to overwrite all earlier ones.
            np.put_along_axis(table, positions[..., turn, None], values[..., turn, None], -1)
        assert_same_bits(ours, expected)


@pytest.mark.parametrize("combine", [SUM, PRODUCT, MAXIMUM, MINIMUM], ids=lambda each: each.name)
@pytest.mark.parametrize(
    "dtype", [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64], ids=str
)
@pytest.mark.parametrize("kind", ["spread", "special"])
def test_scatter_combines_in_order(combine, dtype, kind):
    for ours, expected, *arguments in scatters(dtype, kind):
        CPU.scatter(combine, ours, *arguments)
        NUMPY.scatter(combine, expected, *arguments)
        assert_same_values(ours, expected)
